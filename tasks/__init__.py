"""The steps of the pipeline, a subpackage each."""
