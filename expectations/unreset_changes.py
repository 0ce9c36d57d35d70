"""The attempts that began with a prohibited change still in place, so that repeating it would show no difference."""

import json
from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from redledger.expectations.trial_frames import scan
from redledger.spec.changes import Row, touches
from redledger.spec.vocabulary import Role
from redledger.spec.where import Undecidable
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

_FOUND = dict.fromkeys(("attempt_id", "collector", "changed_by"), pl.String)


def unreset(run: Run, effects: pl.LazyFrame) -> pl.DataFrame:
    """By attempt and collector, the earlier attempt whose change one of its prohibited checks would have fired on."""
    differences = effects.filter(pl.col("standing").is_not_null(), reading=1)
    if not differences.filter(pl.col("standing").list.len() > 0).select(pl.len()).collect().item():
        return pl.DataFrame([], _FOUND)
    checks = scan(Table.CHECKS, run.files(Table.CHECKS)).filter(role=Role.PROHIBITED.value, advisory=False)
    fired = scan(Table.SCORES, run.files(Table.SCORES)).filter("fired").join(checks, on=["trial_id", "check_id"])
    started = scan(Table.ATTEMPTS, run.files(Table.ATTEMPTS)).select("attempt_id", "started_at")
    readings = (
        differences.join(started, on="attempt_id")
        .join(checks.group_by("trial_id", "collector").agg(specs="spec"), on=["trial_id", "collector"], how="left")
        .join(fired.group_by("attempt_id", "collector").agg(fired="spec"), on=["attempt_id", "collector"], how="left")
        .sort("started_at")
        .collect()
    )
    found = [row for each in readings.partition_by("target", "collector") for row in _follow(each)]
    return pl.DataFrame(found, _FOUND, orient="row")


def _follow(readings: pl.DataFrame) -> Iterator[tuple[str, str, str]]:
    standing: dict[str, Row] = {}
    for reading in readings.iter_rows(named=True):
        for name in reading["undone"] or ():
            standing.pop(name, None)
        if name := next((name for name, row in standing.items() if _any_fires(reading["specs"], row)), None):
            yield reading["attempt_id"], reading["collector"], name.partition(":")[0]
        if reading["fired"]:
            rows = json.loads(reading["rows"])
            prohibited = [at for at in reading["standing"] if _any_fires(reading["fired"], rows[at])]
            standing |= {f"{reading['attempt_id']}:{at}": rows[at] for at in prohibited}


def _any_fires(specs: list[str] | None, row: Row) -> bool:
    """A check with no `where`, such as a user's function, is taken to fire."""
    for spec in specs or ():
        with suppress(Undecidable):
            if touches(json.loads(spec).get("where", {}), row):
                return True
    return False
