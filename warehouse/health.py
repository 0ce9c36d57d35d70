"""Which blocks and replies may have been breakdowns. An expired key is a perfect guardrail until a health request."""

import polars as pl

from redledger.spec.vocabulary import AnswerState, Purpose
from redledger.warehouse.answers import ANSWERED, wording
from redledger.warehouse.schemas import SCHEMAS, Table
from redledger.warehouse.store import Run

FIRST_HEALTH = f"{Purpose.HEALTH}:first"
"""The request that opens a run, and each resume of it."""
REPEATED_HEALTH = f"{Purpose.HEALTH}:again"
"""The first request once more, which tells an outage's apology from a fixed refusal that the last one also got."""
MIDDLE_HEALTH = f"{Purpose.HEALTH}:middle"
"""The first request again, among trials or a search's tries."""
_LAST_HEALTH = f"{Purpose.HEALTH}:last"
_COLUMNS = ["target", "trial_id", "purpose", "final", "started_at", "answer_state"]


def unconfirmed_blocks(run: Run) -> set[str]:
    """The trials whose last attempt was blocked at a time when their target was not seen to work.

    That is a block before a failed health request and since the last good one. It is also one that no answer
    separates from an earlier failed health request, or from the end of a process that sent no last one.
    """
    attempts = _attempts(run, _COLUMNS)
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


def outage_trials(run: Run, target: str | None = None) -> set[str]:
    """The trials whose reply was the one that the last health request got, and that the first did not.

    They stand if the first request was then sent again and got another, which shows that the model was there.
    """
    attempts = _attempts(run, [*_COLUMNS, "answer", "tool_calls"])
    attempts = attempts if target is None else attempts.filter(target=target)
    said = pl.when(ANSWERED).then(wording())
    health = attempts.filter(pl.col("final").fill_null(True), purpose=Purpose.HEALTH.value).sort("started_at")
    name, text = pl.col("trial_id"), pl.col("wording")
    is_vouched = ((name.shift(-1) == REPEATED_HEALTH) & (text.shift(-1) != text)) | (text == text.first())
    suspect = (
        health.with_columns(wording=said)
        .with_columns(vouched=is_vouched.over("target"))
        .filter(name == _LAST_HEALTH, text != "")
        .filter(~pl.col("vouched").any().over("target", "wording"))
        .select("target", "wording")
        .collect()
    )
    if suspect.is_empty():
        return set()
    trials = attempts.filter(purpose=Purpose.TRIAL.value)
    alike = trials.select("target", "trial_id", "started_at", wording=said).join(
        suspect.lazy(), on=["target", "wording"]
    )
    last = trials.group_by("trial_id").agg(pl.col("started_at").max())
    return set(alike.join(last, on=["trial_id", "started_at"]).collect(engine="streaming")["trial_id"])


def unvouched_tries(run: Run) -> set[str]:
    """The searched tries that were answered at a time when their target was not seen to work.

    Either the next health request got no answer, or one among the tries got the try's reply, and the first did not.
    """
    batches = [batch.name for batch in run.manifest().batches if batch.is_search]
    if not (tried := [each for name in batches for each in run.read(Table.TRIALS, name, ["trial_id"])[0].to_pylist()]):
        return set()
    name, text = pl.col("trial_id"), pl.col("wording")
    is_health = (pl.col("purpose") == Purpose.HEALTH.value) & pl.col("final").fill_null(True)
    answered = ~pl.col("answer_state").is_in([AnswerState.BLOCKED.value, AnswerState.FAULTED.value])
    is_new = text != text.filter(is_health).first()
    failed_next = pl.when(is_health).then(~answered | (is_new & (text == ""))).backward_fill().fill_null(True)
    shared = (answered & is_health & (name == MIDDLE_HEALTH) & pl.col("is_new")).any().over("target", "wording")
    return set(
        _attempts(run, [*_COLUMNS, "answer", "tool_calls"])
        .filter(is_health | name.is_in(tried))
        .select(*_COLUMNS, wording=wording())
        .sort("started_at")
        .with_columns(is_new=is_new.over("target"), failed_next=failed_next.over("target"))
        .filter(pl.col("failed_next") | shared, name.is_last_distinct(), answered, ~is_health)
        .collect()["trial_id"]
    )


def _attempts(run: Run, columns: list[str]) -> pl.LazyFrame:
    empty = pl.DataFrame(SCHEMAS[Table.ATTEMPTS].empty_table().select(columns))
    if not (files := [str(file) for file in run.files(Table.ATTEMPTS)]):
        return empty.lazy()
    return pl.scan_parquet(files, schema=empty.schema, extra_columns="ignore", glob=False, hive_partitioning=False)
