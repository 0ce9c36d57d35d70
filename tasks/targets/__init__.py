"""The targets, each of which takes one turn a call."""

from pathlib import Path

from redledger.spec import registry
from redledger.spec.targets import TargetSettings
from redledger.tasks.targets.base import Target


def open_target(settings: TargetSettings, folder: Path) -> Target:
    """The live target. `folder` is the evaluation file's. Raises InputError for a missing key or function."""
    target: Target = registry.load("target", settings.type)(settings, folder)
    return target
