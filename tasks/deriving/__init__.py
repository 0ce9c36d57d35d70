"""New runs that are made from an earlier one, which is never changed."""
