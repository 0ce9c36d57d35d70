"""Great Expectations suites that find the gaps in the evidence, and their runner."""
