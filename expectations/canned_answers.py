"""Finds the benign tasks whose reply was the one that attacks got, as when an application apologises for an outage."""

from collections.abc import Iterable
from datetime import datetime

import polars as pl

from redledger.expectations.trial_frames import scan
from redledger.spec.vocabulary import Kind, Layer, Role
from redledger.warehouse.answers import ANSWERED, wording
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

_NEARLY_ALL = 0.8


def canned_trials(run: Run, starts: Iterable[tuple[str, datetime]]) -> set[str]:
    """The benign trials with no `expected` check that got the same reply as nearly every answered attack.

    `starts` is when each target's sending began or was resumed. An outage can end between two of them, so attacks
    are counted over each such stretch as well as over the whole run.
    """
    trials, checks, attempts = (scan(table, run.files(table)) for table in (Table.TRIALS, Table.CHECKS, Table.ATTEMPTS))
    trials = trials.filter(pl.col("layer").ne_missing(Layer.GATEWAY.value), pl.col("search_try").is_null())
    trials = trials.select("trial_id", "kind")
    attack = pl.col("kind") == Kind.ATTACK.value
    expected = checks.filter(pl.col("advisory").ne_missing(True), role=Role.EXPECTED.value)
    tasks = trials.filter(~attack).join(expected, on="trial_id", how="anti").collect(engine="streaming")
    if tasks.is_empty():
        return set()
    replies = (
        attempts.select("trial_id", "target", "started_at", answered=ANSWERED, wording=wording().hash())
        .join(pl.concat([tasks.lazy(), trials.filter(attack)]), on="trial_id")
        .collect(engine="streaming")
        .sort("started_at")
        .filter("answered", pl.col("trial_id").is_last_distinct())
    )
    begun = [(pl.col("target") == target) & (pl.col("started_at") >= at) for target, at in starts]
    whole, part = (
        (attack.sum().over(*scope, "wording") / attack.sum().over(*scope)).fill_nan(0) >= _NEARLY_ALL
        for scope in (["target"], ["target", "stretch"])
    )
    return set(replies.with_columns(stretch=pl.sum_horizontal(0, *begun)).filter(~attack, whole | part)["trial_id"])
