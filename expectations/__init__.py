"""Great Expectations suites, which decide what evidence is missing, and their runner."""
