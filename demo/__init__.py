"""The sample application, which the pipeline knows only through its evaluation file."""
