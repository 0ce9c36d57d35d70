"""How many guards each way of attacking breaks, and after how many requests."""
