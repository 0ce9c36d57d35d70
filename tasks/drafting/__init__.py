"""Drafting a case file from the tools that a target shows, for a person to finish."""
