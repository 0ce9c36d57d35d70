"""The one place where users' files are read."""
