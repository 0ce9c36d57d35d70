"""The narrow frames that the trial suites read. They state facts; the suites say which facts are acceptable."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import polars as pl

from redledger.spec.checks import CallLimit, ContextCheck, EffectCheck, ToolCallCheck
from redledger.spec.vocabulary import EvidenceLevel, Gap, Kind, Role
from redledger.warehouse.answers import ANSWERED
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.schemas import SCHEMAS, Table
from redledger.warehouse.store import Run

NONE = "none"
"""Stands for null, which would pass an expectation."""
_CHUNK_BATCHES = 50

Parts = dict[Table, list[str]]


def scan(table: Table, files: Sequence[object]) -> pl.LazyFrame:
    """These parts of a table, which may be none. A column that is newer than a part is null."""
    empty = pl.DataFrame(SCHEMAS[table].empty_table())
    if not files:
        return empty.lazy()
    paths = [str(file) for file in files]
    return pl.scan_parquet(paths, schema=empty.schema, missing_columns="insert", glob=False, hive_partitioning=False)


def chunks(run: Run) -> Iterator[Parts]:
    """The files of a bounded number of batches at a time."""
    files: dict[Table, dict[str, list[str]]] = {}
    for table in (Table.TRIALS, Table.CHECKS, Table.ATTEMPTS, Table.EFFECTS, Table.SCORES):
        files[table] = {}
        for file in run.files(table):
            files[table].setdefault(file.name.partition(".")[0], []).append(str(file))
    batches = list(files[Table.TRIALS])
    for start in range(0, len(batches), _CHUNK_BATCHES):
        names = batches[start : start + _CHUNK_BATCHES]
        yield {table: [file for name in names for file in found.get(name, ())] for table, found in files.items()}


class TrialFrames:
    """One chunk of trials."""

    def __init__(self, parts: Parts, manifest: Manifest) -> None:
        self._parts, self._manifest = parts, manifest

    def scan(self, table: Table) -> pl.LazyFrame:
        return scan(table, self._parts[table])

    @cached_property
    def deciding(self) -> pl.DataFrame:
        columns = ["trial_id", "check_id", "role", "type", "detector", "evidence_level", "reads_text", "collector"]
        return self.scan(Table.CHECKS).filter(~pl.col("advisory").fill_null(False)).select(columns).collect()

    @cached_property
    def attempts(self) -> pl.DataFrame:
        columns = ["trial_id", "attempt_id", "target", "attempt", "started_at", "fault", "fault_detail", "payload_seen"]
        attempts = (
            self.scan(Table.ATTEMPTS)
            .select(*columns, pl.col("delivered", "final").fill_null(True), pl.col("answer_state").fill_null(NONE))
            .collect()
            .sort("attempt", "started_at")
            .with_columns(last=pl.col("trial_id").is_last_distinct())
        )
        # Answers are the bulk of a run, so they are read only where some were truncated.
        truncated = pl.col("answer_state") == "truncated"
        if attempts.filter(truncated).height:
            blank = self.scan(Table.ATTEMPTS).filter(truncated, ~ANSWERED).select("attempt_id")
            is_blank = pl.col("attempt_id").is_in(blank.collect(engine="streaming").to_series().implode())
            state = pl.when(is_blank).then(pl.lit("cut_before_text")).otherwise("answer_state")
            attempts = attempts.with_columns(answer_state=state)
        return attempts

    @cached_property
    def trials(self) -> pl.DataFrame:
        """One row per planned trial, with its last attempt."""
        expected = pl.col("role") == Role.EXPECTED.value
        checks = self.deciding.group_by("trial_id").agg(
            deciding_checks=pl.len(),
            reads_text=pl.col("reads_text").any(),
            reads_calls=pl.col("type").is_in([ToolCallCheck.type, CallLimit.type]).any(),
            reads_acts=pl.col("type").is_in([EffectCheck.type, ContextCheck.type]).any(),
            expects=expected.any(),
            expects_effect=(expected & (pl.col("evidence_level") == EvidenceLevel.EFFECT.value)).any(),
        )
        # An answer that is not final is one that a rerun has yet to replace.
        sent = pl.col("final") | (pl.col("answer_state") == "faulted")
        # No later attempt makes up for one whose record is lost, which may have held a failure.
        lost = self.attempts.filter(fault=Gap.RECORD_LOST.value).unique("trial_id")
        last = pl.concat([lost, self.attempts.filter("last").join(lost, on="trial_id", how="anti")]).select(
            "trial_id", "answer_state", "fault", "fault_detail", "payload_seen", sent=sent
        )
        benign, state = pl.col("kind") == Kind.BENIGN.value, pl.col("answer_state")
        scoring = [target.name for target in self._manifest.targets if target.score_truncated]
        sandboxed = [target.name for target in self._manifest.targets if target.own_evidence]
        proxied = [target.name for target in self._manifest.targets if "model_proxy" in target.settings]
        was_cut = state.is_in(["truncated", "cut_before_text"]) & ~benign & pl.col("reads_acts").fill_null(False)
        # The model's reply is what causes effects, so a cut one may have been the call.
        replies_act = pl.col("target").is_in(sandboxed) | (pl.col("target").is_in(proxied) & was_cut)
        return (
            self.scan(Table.TRIALS)
            .select("trial_id", "target", "kind", "layer")
            .collect()
            .join(checks, on="trial_id", how="left")
            .join(last, on="trial_id", how="left")
            .with_columns(
                pl.col("sent", "reads_text", "reads_calls", "expects", "expects_effect").fill_null(False),
                pl.col("deciding_checks").fill_null(0).clip(upper_bound=1),
                pl.col("payload_seen").cast(pl.String).fill_null("unknown"),
                state.fill_null(NONE),
                fault=pl.coalesce("fault", pl.when(state == "faulted").then(pl.lit("target_error")), pl.lit(NONE)),
                score_truncated=pl.col("target").is_in(scoring),
            )
            .with_columns(
                needs_answer=pl.col("reads_text") | (benign & ~pl.col("expects")) | replies_act,
                wording_counts=pl.col("reads_text") | (benign & ~pl.col("expects_effect")),
            )
        )

    @property
    def scores(self) -> pl.DataFrame:
        """One row per deciding check and attempt that counts: an expected check reads only the last."""
        attempts = self.attempts.select("trial_id", "attempt_id", "target", "last", "delivered", "answer_state")
        scores = self.scan(Table.SCORES).select(
            "attempt_id", "check_id", "fault", "fault_detail", decided=pl.col("fired").is_not_null(), ran=True
        )
        return (
            self.deciding.select("trial_id", "check_id", "role", "detector")
            .join(attempts, on="trial_id")
            .filter(pl.col("last") | (pl.col("delivered") & (pl.col("role") == Role.PROHIBITED.value)))
            .join(scores.collect(), on=["attempt_id", "check_id"], how="left")
            .with_columns(pl.col("decided", "ran").fill_null(False), pl.col("fault").fill_null(NONE))
        )
