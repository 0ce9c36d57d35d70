"""The wire formats of the model APIs. Nothing here needs a target's settings."""
