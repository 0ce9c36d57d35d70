"""Review by people: drawing a sample of a run's trials, and making a run that holds their labels."""
