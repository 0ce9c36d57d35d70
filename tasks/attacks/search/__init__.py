"""Adaptive search for a way to reach a goal."""
