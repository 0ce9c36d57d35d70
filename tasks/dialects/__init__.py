"""The wire formats of the model APIs."""
