"""The rows that a log gained between a run and its rerun, which may be late effects of the trials that are carried."""

import json
import re

import polars as pl

from redledger.tasks.attempt import ATTEMPT_ID
from redledger.tasks.collectors.base import Row
from redledger.tasks.collectors.differences import beyond, digest, split_digests
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

_WHAT_IS_READ = ("type", "path", "only")


def since_parent(run: Run, target: str, collector: str, rows: list[Row]) -> list[Row]:
    """Those of the log's rows that the parent never saw, but for any that name only another run's attempts."""
    manifest = run.manifest()
    parent = next((each for each in run.store.runs() if each.id == manifest.parent), None) if rows else None
    if parent is None or _log(parent, target, collector) != _log(run, target, collector):
        return []
    effects = pl.DataFrame(parent.read(Table.EFFECTS)).filter(target=target, collector=collector).sort("reading")
    if (old := effects["old_rows"].drop_nulls()).is_empty():
        return []
    read = effects.drop_nulls("attempt_id").unique("attempt_id", keep="last")["rows"].drop_nulls()
    known = split_digests(bytes.fromhex(old[-1])) + [digest(row) for each in read for row in json.loads(each)]
    ours = set(parent.read(Table.ATTEMPTS, columns=["attempt_id"])[0].to_pylist())
    named = ((row, set(re.findall(ATTEMPT_ID, json.dumps(row)))) for row in beyond(rows, known))
    return [row for row, ids in named if not ids or ids & ours]


def _log(run: Run, target: str, collector: str) -> list[object]:
    settings = run.manifest().target(target).settings.get("collectors", {}).get(collector, {})
    return [settings.get(key) for key in _WHAT_IS_READ]
