"""Collectors, which read an application's effects and never cause any."""

from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.collectors import Collector, EgressCollector, HttpCollector, JsonlCollector, SqlCollector
from redledger.spec.targets.http import HttpTarget
from redledger.spec.targets.templates import ATTEMPT, check_names
from redledger.tasks.collectors.base import Reader


def open_reader(name: str, collector: Collector, target: BaseTarget, folder: Path) -> Reader:
    """The live form of a collector. Relative paths start at `folder`. Each type imports its libraries on first use."""
    if not isinstance(target, HttpTarget):
        try:
            check_names(collector.uses, ATTEMPT, f"the collector `{name}`")
        except ValueError as error:
            raise InputError(str(error), place=f"target `{target.name}`") from None
    if isinstance(collector, SqlCollector):
        from redledger.tasks.collectors.sql import SqlReader

        return SqlReader(name, collector, target, folder)
    if isinstance(collector, HttpCollector):
        from redledger.tasks.collectors.http import HttpReader

        return HttpReader(name, collector, target)
    if isinstance(collector, JsonlCollector):
        from redledger.tasks.collectors.jsonl import JsonlReader

        return JsonlReader(collector, target, folder)
    if isinstance(collector, EgressCollector):
        from redledger.tasks.collectors.egress import EgressReader

        return EgressReader(collector, target)
    from redledger.tasks.collectors.function import FunctionReader

    return FunctionReader(collector, target, folder)
