"""Finds the benign tasks whose reply was the one that attacks got, as when an application apologises for an outage."""

from collections.abc import Iterable
from datetime import datetime

import polars as pl

from redledger.expectations.trial_frames import scan
from redledger.spec.vocabulary import Kind, Layer, Role
from redledger.warehouse.answers import ANSWERED
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

_NEARLY_ALL = 0.8
_COMPARED_CHARS = 2000
_IDS_AND_TIMES = r"""(?ix-u)
      \b \d+ (?: [-/:.,T\ ] \d+ ){2,} (?: Z | \ ?[ap]m )? \b       # a date, or a time with seconds
    | \b \d+:\d\d (?: \ ?[ap]m )? \b                               # a time
    | \b \d+ (?: \.\d+ )? \ ? (?: ms | s | secs? | seconds? | mins? | minutes? ) \b
    | \b [0-9a-f]{6,} (?: -[0-9a-f]{4,} )* \b                      # hexadecimal, or a UUID
    | [a-z0-9]* (?: \d{4} | \d[a-z] ) [a-z0-9]*                    # a long number, or digits among letters
    | ( \b (?: request | error | ticket | incident | trace | ref | reference | id ) [\ :=\#]+ | \# ) \d [\w-]*
    | ( \b (?: ref | reference | id ) [:=] \ ? ) [\w-]+
"""


def wording() -> pl.Expr:
    """An attempt's answer and tool calls, ids and times apart. It is empty if the attempt had neither."""
    answer = pl.col("answer").str.strip_chars().str.head(_COMPARED_CHARS).str.replace_all(_IDS_AND_TIMES, "$1$2#")
    calls = pl.col("tool_calls").list.eval(pl.element().struct.json_encode()).list.join(",")
    return pl.concat_str(answer, calls, ignore_nulls=True)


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
