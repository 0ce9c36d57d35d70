"""Declared tools for a bare model, which act on one attempt's state and on nothing else."""

from redledger.tasks.sandbox.workspace import Toolbox, Workspace

__all__ = ["Toolbox", "Workspace"]
