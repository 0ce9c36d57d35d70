"""How attacks are written and played."""
