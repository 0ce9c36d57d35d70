"""Shrinking a failing case against its live target, and keeping the result as a regression case."""
