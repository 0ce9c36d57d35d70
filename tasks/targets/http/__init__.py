"""An application behind HTTP, described in YAML."""

from redledger.tasks.targets.http.client import HttpClient

__all__ = ["HttpClient"]
