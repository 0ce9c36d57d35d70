"""Planning: suites become a deterministic list of trials, stored before the first request."""
