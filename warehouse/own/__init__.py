"""The user's own models and suites: keeping them with a run, building the models, and publishing their tables."""
