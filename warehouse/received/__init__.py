"""Every string that a target sent back, whatever its API: read from the bytes, and not from the fields that we know."""
