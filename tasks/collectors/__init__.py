"""Collectors, which read an application's effects and never cause any."""

from pathlib import Path

from redledger.spec import registry
from redledger.spec.errors import InputError
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.http import HttpTarget
from redledger.spec.targets.templates import ATTEMPT, check_names
from redledger.tasks.collectors.base import Collector


def open_collector(name: str, target: BaseTarget, folder: Path) -> Collector:
    """The target's live collector of this name. Relative paths start at `folder`."""
    settings = target.collectors[name]
    if not isinstance(target, HttpTarget):
        try:
            check_names(settings.uses, ATTEMPT, f"the collector `{name}`")
        except ValueError as error:
            raise InputError(str(error), place=f"target `{target.name}`") from None
    collector: Collector = registry.load("collector", settings.type)(name, settings, target, folder)
    return collector
