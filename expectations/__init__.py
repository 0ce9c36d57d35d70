"""Great Expectations suites, which decide what evidence is missing, and their runner."""

from redledger.expectations.engine import preload
from redledger.expectations.validation import validate

__all__ = ["preload", "validate"]
