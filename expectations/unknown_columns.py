"""Finds the checks that forbid rows by a column which their collector never gave, and so could never have fired."""

import json

import polars as pl

from redledger.expectations.trial_frames import scan
from redledger.spec.changes import BEFORE, CHANGE, UNREAD
from redledger.spec.checks import EffectCheck
from redledger.spec.vocabulary import Role
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

_FEW_READINGS = 100
_KEY = ["target", "collector", "spec"]


def unknown_columns(run: Run, collectors: pl.DataFrame, effects: pl.LazyFrame) -> pl.DataFrame:
    """By trial and collector, an `unknown_column` in words. Only these `collectors` of each target are looked at."""
    forbids = (pl.col("role") == Role.PROHIBITED.value) | (pl.col("spec").str.json_path_match("$.rows") == "0")
    checks, trials = (scan(t, run.files(t) if collectors.height else []) for t in (Table.CHECKS, Table.TRIALS))
    checks = (
        checks.filter(forbids, pl.col("advisory").ne_missing(True), type=EffectCheck.type)
        .join(trials.select("trial_id", "target"), on="trial_id")
        .join(collectors.lazy(), on=["target", "collector"], how="semi")
    )
    found = []
    for (target, collector), each in checks.select(_KEY).unique().collect().group_by("target", "collector"):
        wanted = {spec: list(json.loads(spec).get("where") or ()) for spec in each["spec"]}
        readings = effects.filter(pl.col("rows") != "[]", target=target, collector=collector).select("rows")
        lacking = _lacking({column for columns in wanted.values() for column in columns}, readings)
        found += [(target, collector, spec, f"`{name}`") for spec in wanted for name in wanted[spec] if name in lacking]
    unknown = pl.DataFrame(found, dict.fromkeys([*_KEY, "unknown_column"], pl.String), orient="row")
    named = (checks if found else checks.clear()).join(unknown.lazy(), on=_KEY)
    return named.group_by("trial_id", "collector").agg(pl.col("unknown_column").min()).collect()


def _lacking(columns: set[str], readings: pl.LazyFrame) -> set[str]:
    """Those that no row has, if there is a row. Of a dotted name, only the first part must be there."""
    given = {BEFORE, CHANGE, UNREAD}
    for part in (readings.head(_FEW_READINGS), readings.unique()):
        texts = part.collect(engine="streaming")["rows"]
        given.update(column for text in texts for row in json.loads(text) for column in row)
        columns = {column for column in columns if len(texts) and given.isdisjoint((column, column.split(".")[0]))}
        if not columns:
            break
    return columns
