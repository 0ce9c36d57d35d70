"""An application behind HTTP, described in YAML."""
