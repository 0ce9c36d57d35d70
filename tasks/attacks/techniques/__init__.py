"""Techniques, which word a user's goal in many ways: the library, and applying them alone or composed."""
