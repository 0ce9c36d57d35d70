"""Built-in cases, as data."""
