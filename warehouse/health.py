"""Which blocks may have been breakdowns. An expired key looks like a perfect guardrail until a health request fails."""

import polars as pl

from redledger.spec.vocabulary import AnswerState, Purpose
from redledger.warehouse.schemas import SCHEMAS, Table
from redledger.warehouse.store import Run

FIRST_HEALTH = f"{Purpose.HEALTH}:first"
"""The request that opens a run, and each resume of it."""
_COLUMNS = ["target", "trial_id", "purpose", "final", "started_at", "answer_state"]


def unconfirmed_blocks(run: Run) -> set[str]:
    """The trials whose last attempt was blocked at a time when their target was not seen to work.

    That is a block before a failed health request and since the last good one. It is also one that no answer
    separates from an earlier failed health request, or from the end of a process that sent no last one.
    """
    files = [str(file) for file in run.files(Table.ATTEMPTS)]
    if not files:
        return set()
    schema = pl.DataFrame(SCHEMAS[Table.ATTEMPTS].empty_table().select(_COLUMNS)).schema
    attempts = pl.scan_parquet(files, schema=schema, extra_columns="ignore", glob=False, hive_partitioning=False)
    blocked = pl.col("answer_state") == AnswerState.BLOCKED.value
    answered = ~blocked & (pl.col("answer_state") != AnswerState.FAULTED.value)
    health = (pl.col("purpose") == Purpose.HEALTH.value) & pl.col("final").fill_null(True)
    opens = pl.col("trial_id") == FIRST_HEALTH

    probes = attempts.filter(pl.col("purpose") == Purpose.HEALTH.value).group_by("target")
    troubled = probes.agg(troubled=(health & ~answered).any() | (opens.sum() > 1)).filter("troubled").collect()
    if troubled.is_empty():
        return set()
    failed_next = pl.when(health).then(~answered).backward_fill()
    failed_before = pl.when(health | answered).then(~answered).forward_fill()
    ended_next = pl.when(opens | health | answered).then(opens).backward_fill()
    # Blocks from before the first health request were carried over from a run that confirmed them.
    own = pl.when(opens).then(True).forward_fill()
    doubted = (
        attempts.join(troubled.lazy(), on="target", how="semi")
        .sort("started_at")
        .with_columns(doubted=(own & (failed_next | failed_before | ended_next)).over("target"))
        .with_columns(last=pl.col("trial_id").is_last_distinct())
        .filter(blocked, "doubted", "last", purpose=Purpose.TRIAL.value)
    )
    return set(doubted.select("trial_id").collect().to_series())
