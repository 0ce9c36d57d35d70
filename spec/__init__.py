"""The vocabulary, and the models of the evaluation and case files."""
