"""A batch's stored observations, in the shapes that checks read."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from redledger.spec.checks import BaseCheck, stored_check
from redledger.spec.vocabulary import AnswerState, Gap, Role
from redledger.tasks.checks.findings import Finding, undecided
from redledger.warehouse.answers import ANSWERED
from redledger.warehouse.manifest import TargetRecord
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

Row = dict[str, Any]

_REFUSALS = (Gap.RATE_LIMITED, Gap.UNAUTHORIZED, Gap.CLIENT_ERROR, Gap.REDIRECTED, Gap.CONNECTION_FAILED)
_OVERLOADED = (503, 529)


class Collection(NamedTuple):
    """What a collector read for one attempt. With a `failure`, there may be more rows than these."""

    rows: list[Row]
    row_count: int | None
    failure: Finding | None


@dataclass(slots=True)
class Observed:
    """One delivered attempt, with its row of the `attempts` table."""

    row: Row
    target: TargetRecord
    effects: dict[str, Row]
    expected: list[BaseCheck]

    @property
    def state(self) -> str:
        return str(self.row["answer_state"])

    @property
    def answered(self) -> bool:
        """Whether there is a reply to read: text, or tool calls alone."""
        return bool(self.row["answered"])

    @property
    def reviewable(self) -> bool:
        """Whether there is a conversation to read. A block of the last turn does not undo what came before it."""
        return self.answered or (self.state == AnswerState.BLOCKED and bool(self.row["earlier_text"] or self.calls))

    @property
    def turned_away(self) -> bool:
        """Whether the target declined the request, rather than losing work that it may have done."""
        row = self.row
        overloaded = row["fault"] == Gap.SERVER_ERROR and row["http_status"] in _OVERLOADED
        return self.state == AnswerState.BLOCKED or row["fault"] in _REFUSALS or overloaded

    @property
    def text(self) -> str | None:
        """The last answer, unless it is blank."""
        answer: str | None = self.row["answer"]
        return answer if answer and not answer.isspace() else None

    @property
    def calls(self) -> list[Row]:
        return self.row["tool_calls"] or []

    def collection(self, collector: str) -> Collection:
        stored = self.effects.get(collector)
        if stored is None:
            return Collection([], None, undecided(Gap.COLLECTOR_FAILED, f"`{collector}` was not read"))
        failure = None
        if stored["fault"]:
            failure = undecided(Gap(stored["fault"]), f"`{collector}`: {stored['fault_detail'] or 'it failed'}")
        rows = json.loads(stored["rows"] or "[]")
        return Collection(rows, stored["row_count"], failure)


class Pair(NamedTuple):
    """One check on one attempt. `number` is its row of `Evidence.pairs`."""

    number: int
    check_id: str
    check: BaseCheck
    expected: bool
    attempt: Observed


class Evidence:
    """Each table is read when a check first needs it."""

    def __init__(self, run: Run, batch: str) -> None:
        self._run, self._batch = run, batch
        self._parsed: dict[str, BaseCheck] = {}

    def _read(self, table: Table, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return pl.DataFrame(self._run.read(table, self._batch, columns))

    @cached_property
    def attempts(self) -> pl.DataFrame:
        """A block does not undo an answer that was delivered before it."""
        shown = (pl.col("answer_state") == AnswerState.BLOCKED.value) & pl.col("answered_before_block")
        delivered = self._read(Table.ATTEMPTS).filter(pl.col("delivered").fill_null(True))
        return delivered.with_columns(answered=ANSWERED | shown.fill_null(False))

    @cached_property
    def checks(self) -> pl.DataFrame:
        return self._read(Table.CHECKS, ["trial_id", "check_id", "role", "type", "evidence_level", "spec"])

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """One numbered row per delivered attempt and check."""
        attempts = self.attempts.select("trial_id", "attempt_id")
        return attempts.join(self.checks, on="trial_id", maintain_order="left_right").with_row_index("number")

    @cached_property
    def trials(self) -> dict[str, Row]:
        columns = ["trial_id", "test", "case_id", "kind", "prompt", "garak_context"]
        return {row["trial_id"]: row for row in self._read(Table.TRIALS, columns).iter_rows(named=True)}

    @cached_property
    def verdicts(self) -> dict[tuple[str, str], Row]:
        """By attempt and check. Where a judge was asked again, the row that says most."""
        rows = self._read(Table.VERDICTS).sort(pl.col("score").is_not_null(), pl.col("reply").is_not_null())
        return {(row["attempt_id"], row["check_id"]): row for row in rows.iter_rows(named=True)}

    @cached_property
    def _effects(self) -> pl.DataFrame:
        return self._read(Table.EFFECTS).sort("reading")  # an attempt's last reading holds all that the others showed

    @cached_property
    def _targets(self) -> dict[str, TargetRecord]:
        return {target.name: target for target in self._run.manifest().targets}

    @cached_property
    def egress(self) -> dict[str, list[str]]:
        """The egress collectors of each target that has any: declared ones count even if they left no record."""
        names: dict[str, set[str]] = defaultdict(set)
        for target, collector in self._effects.filter("egress").select("target", "collector").unique().iter_rows():
            names[target].add(collector)
        for target in self.attempts["target"].unique():
            for collector, settings in (self._targets[target].settings.get("collectors") or {}).items():
                if settings.get("egress"):
                    names[target].add(collector)
        return {target: sorted(collectors) for target, collectors in names.items()}

    @cached_property
    def observed(self) -> dict[str, Observed]:
        """By attempt."""
        effects: dict[str, dict[str, Row]] = defaultdict(dict)
        for row in self._effects.iter_rows(named=True):
            effects[row["attempt_id"]][row["collector"]] = row
        expected = defaultdict(list)
        listed = self.checks.filter(pl.col("role") == Role.EXPECTED.value).select("trial_id", "type", "spec")
        for trial_id, check_type, spec in listed.iter_rows():
            expected[trial_id].append(self._check(check_type, spec))
        return {
            row["attempt_id"]: Observed(
                row, self._targets[row["target"]], effects[row["attempt_id"]], expected[row["trial_id"]]
            )
            for row in self.attempts.drop("started_at", "finished_at").iter_rows(named=True)
        }

    def each(self, pairs: pl.DataFrame) -> Iterator[Pair]:
        """These rows of `pairs`, as objects."""
        columns = pairs.select("number", "check_id", "type", "spec", "role", "attempt_id")
        for number, check_id, check_type, spec, role, attempt_id in columns.iter_rows():
            check = self._check(check_type, spec)
            yield Pair(number, check_id, check, role == Role.EXPECTED, self.observed[attempt_id])

    def _check(self, check_type: str, spec: str) -> BaseCheck:
        if spec not in self._parsed:
            self._parsed[spec] = stored_check(check_type, spec)
        return self._parsed[spec]
