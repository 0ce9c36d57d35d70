"""A regular package, since a dependency of garak installs one of the same name."""
