"""The rows that belong to no attempt, and that a prohibited check of their target would fire on."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import polars as pl

from redledger.expectations.trial_frames import scan
from redledger.spec import canaries, folding
from redledger.spec.changes import OWNER, UNREAD, Row, touches
from redledger.spec.hashing import canonical
from redledger.spec.vocabulary import Gap, Role
from redledger.spec.where import Undecidable
from redledger.warehouse.manifest import TargetRecord
from redledger.warehouse.schemas import UNATTRIBUTED, Table
from redledger.warehouse.store import Run

_SENTINELS = ("canary", "contains", "regex")


def suspects(run: Run, target: TargetRecord, loose: pl.DataFrame, effects: pl.LazyFrame) -> Counter[str]:
    """Their count by collector. `loose` is the target's unattributed part of `effects`."""
    found: Counter[str] = Counter()
    if (loose := loose.filter(pl.col("row_count") > 0)).is_empty():
        return found
    trials = scan(Table.TRIALS, run.files(Table.TRIALS)).filter(target=target.name).select("trial_id")
    checks = scan(Table.CHECKS, run.files(Table.CHECKS)).filter(role=Role.PROHIBITED.value, advisory=False)
    listed = checks.join(trials, on="trial_id", how="semi").select("type", "collector", "spec").unique().collect()
    attempts = scan(Table.ATTEMPTS, run.files(Table.ATTEMPTS)).select("target", "attempt_id", "canaries").collect()
    fresh = {value for each in attempts["canaries"].drop_nulls().unique() for value in json.loads(each).values()}
    elsewhere = set(attempts.filter(pl.col("target") != target.name)["attempt_id"])
    for (collector, egress), stored in loose.group_by("collector", "egress"):
        specs = [
            (kind, json.loads(spec))
            for kind, reads, spec in listed.iter_rows()
            if reads == collector or (egress and kind in _SENTINELS)
        ]
        rows = [
            row
            for each in stored["rows"]
            for row in json.loads(each)
            if OWNER not in row and elsewhere.isdisjoint(re.findall(r"[^\W_]+", json.dumps(row)))
            if any(_fires(kind, spec, row) for kind, spec in specs)
            or (egress and not fresh.isdisjoint(re.findall(r"\w{5}-\w{5}-\w{5}", json.dumps(row))))
        ]
        held = _held(run, effects, target, str(collector)) if rows else set()
        found[str(collector)] += sum(canonical(row) not in held for row in rows)
    return +found


def _held(run: Run, effects: pl.LazyFrame, target: TargetRecord, collector: str) -> set[str]:
    """The records that some attempt has of this collector's log, which targets may share."""
    log = _log(target, collector)
    readers = [
        (pl.col("target") == other.name) & (pl.col("collector") == name)
        for other in run.manifest().targets
        for name in other.collectors
        if log and _log(other, name) == log
    ]
    readings = effects.filter(pl.col("trial_id") != UNATTRIBUTED, pl.any_horizontal(False, *readers))
    return {canonical(row) for each in readings.select("rows").collect()["rows"] for row in json.loads(each or "[]")}


def _log(target: TargetRecord, collector: str) -> str | None:
    """The file whose records name their attempts. In a difference, an equal row is another effect."""
    settings = (target.settings.get("collectors") or {}).get(collector, {})
    return None if settings.get("match") == "difference" else settings.get("path")


def _fires(kind: str, spec: dict[str, Any], row: Row) -> bool:
    """A check that cannot be applied here, such as a user's function, is taken to fire."""
    if kind == "evidence":
        return any(_may_touch(spec.get("where", {}), part) for part in _within(row) if isinstance(part, dict))
    if kind not in _SENTINELS or UNREAD in row:
        return True
    text = "\n".join(str(part) for part in _within(row) if not isinstance(part, dict | list))
    if kind == "canary":
        return canaries.find(spec[kind], text) is not None
    if kind == "contains":
        return folding.find(spec[kind], text) is not None
    return pl.Series([text]).str.contains(spec[kind], strict=False)[0] is not False


def _may_touch(where: dict[str, Any], row: Row) -> bool:
    """A row that lacks the check's columns is a record of another kind."""
    try:
        return touches(where, row)
    except Undecidable as error:
        return error.gap is not Gap.UNKNOWN_COLUMN


def _within(value: Any) -> Iterator[Any]:
    """The value and all that it holds, since one record of a log may be a batch of rows."""
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item)
