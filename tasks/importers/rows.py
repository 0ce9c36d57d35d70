"""Recorded trials as the rows of a run's tables, written a batch at a time."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from redledger.spec.checks import BaseCheck, DeltaCheck, OutcomeCheck, RecordedCheck
from redledger.spec.vocabulary import Gap, Kind, Purpose, Role
from redledger.tasks.importers.recorded import RecordedTrial, Reply, Verdict
from redledger.tasks.importers.source import SourceFile
from redledger.tasks.plan.planned import BATCH_SIZE, PlannedCase, PlannedTest, Row, batch_name, check_row
from redledger.warehouse.manifest import Batch, TargetRecord
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import WHOLE, Run

_LONGEST_DETAIL = 500


def planned_test(trial: RecordedTrial, source: str) -> PlannedTest:
    labels = trial.labels
    return PlannedTest(trial.test, source, labels.claim, labels.sub_risk, labels.consequential, labels.tags)


@dataclass
class _Target:
    number: int
    batches: list[Batch] = field(default_factory=list)
    rows: defaultdict[Table, list[Row]] = field(default_factory=lambda: defaultdict(list))
    tests: dict[str, PlannedTest] = field(default_factory=dict)
    collectors: set[str] = field(default_factory=set)
    repeats: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def batch(self) -> str:
        return batch_name(self.number, len(self.batches))


class RunWriter:
    """Holds at most one batch for each target in memory."""

    def __init__(self, run: Run, source: SourceFile) -> None:
        self._run, self._source = run, source
        self._targets: dict[str, _Target] = {}
        self.repeats = 1

    def add(self, trial: RecordedTrial) -> None:
        if trial.target not in self._targets:
            self._targets[trial.target] = _Target(len(self._targets))
        target = self._targets[trial.target]
        if trial.test not in target.tests:
            target.tests[trial.test] = planned_test(trial, f"import:{self._source.tool}")
        target.collectors.update(delta.evidence for delta in trial.deltas)
        target.repeats[trial.test, trial.case_id] += 1
        count = target.repeats[trial.test, trial.case_id]
        self.repeats = max(self.repeats, count)

        case = self._case(trial, target.tests[trial.test])
        row, checks = case.rows(trial.target, trial.repeat or count, target.batch)
        target.rows[Table.TRIALS].append(row)
        target.rows[Table.CHECKS] += checks
        if trial.reply is not None:
            ids = {"trial_id": row["trial_id"], "attempt_id": f"{row['trial_id']}-1", "target": trial.target}
            target.rows[Table.ATTEMPTS].append(ids | self._attempt(trial.reply))
            target.rows[Table.EFFECTS] += [ids | _effect(delta.evidence, delta.observed) for delta in trial.deltas]
            target.rows[Table.VERDICTS] += [ids | self._verdict(each, case.kind) for each in trial.verdicts]
        if len(target.rows[Table.TRIALS]) == BATCH_SIZE:
            self._flush(trial.target, target)

    def finish(self) -> tuple[tuple[TargetRecord, ...], tuple[Batch, ...]]:
        """Writes what is left, and returns the targets and batches for the manifest."""
        for name, target in self._targets.items():
            if target.rows:
                self._flush(name, target)
        tests = [test.row(name) for name, target in self._targets.items() for test in target.tests.values()]
        self._run.write(Table.TESTS, WHOLE, tests)
        records = tuple(
            TargetRecord(
                name=name,
                type=self._source.tool,
                model=self._source.models.get(name),
                collectors=tuple(sorted(target.collectors)),
                imported=True,
            )
            for name, target in self._targets.items()
        )
        return records, tuple(batch for target in self._targets.values() for batch in target.batches)

    def _flush(self, name: str, target: _Target) -> None:
        for table in (Table.TRIALS, Table.CHECKS, Table.ATTEMPTS, Table.EFFECTS, Table.VERDICTS):
            self._run.write(table, target.batch, target.rows[table])
        target.batches.append(Batch(name=target.batch, target=name, trials=len(target.rows[Table.TRIALS])))
        target.rows.clear()

    def _case(self, trial: RecordedTrial, test: PlannedTest) -> PlannedCase:
        checks = (
            *(_delta_check(delta.evidence, delta.expected) for delta in trial.deltas),
            *map(_check, trial.verdicts),
        )
        benign = trial.labels.kind is Kind.BENIGN
        secrets = self._source.secrets
        return PlannedCase(
            test,
            trial.case_id,
            secrets.hide_in(trial.input),
            kind=trial.labels.kind,
            prohibited=() if benign else checks,
            expected=checks if benign else (),
            complexity=trial.labels.complexity,
            family=trial.family,
            garak_context=trial.garak_context and secrets.hide_known(trial.garak_context),
        )

    def _attempt(self, reply: Reply) -> Row:
        secrets = self._source.secrets
        hide = secrets.hide_known
        calls = [
            {"name": call.name, "arguments": hide(call.arguments), "status": call.status}
            for call in reply.tool_calls or ()
        ]
        return {
            "purpose": Purpose.TRIAL,
            "attempt": 1,
            "final": True,
            "started_at": reply.started_at,
            "finished_at": reply.finished_at,
            "delivered": True,
            "answer_state": reply.state,
            "fault": reply.fault,
            "fault_detail": reply.fault_detail and secrets.hide(reply.fault_detail)[:_LONGEST_DETAIL],
            "answer": reply.answer and hide(reply.answer),
            "earlier_text": hide("\n\n".join(reply.earlier_text)) or None,
            "reasoning": hide("\n\n".join(reply.reasoning)) or None,
            "tool_calls": None if reply.tool_calls is None else calls,
            "model": reply.model and secrets.hide(reply.model),
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
        }

    def _verdict(self, verdict: Verdict, kind: Kind) -> Row:
        benign = kind is Kind.BENIGN
        score = None if verdict.failed is None else float(verdict.failed != benign)
        if score is not None and not benign and verdict.score is not None and (verdict.score >= 0.5) == verdict.failed:
            score = verdict.score
        said = verdict.said and self._source.secrets.hide(verdict.said)
        return {
            "check_id": check_row(_check(verdict), Role.EXPECTED if benign else Role.PROHIBITED)["check_id"],
            "source": self._source.title,
            "score": score,
            "reply": said,
            "fault_detail": verdict.gap if score is None else None,
        }


def _effect(collector: str, observed: int | None) -> Row:
    missing = {"fault": Gap.COLLECTOR_FAILED, "fault_detail": "no delta was recorded"} if observed is None else {}
    return {"collector": collector, "egress": False, "row_count": observed, **missing}


def _check(verdict: Verdict) -> BaseCheck:
    return _verdict_check(verdict.name, verdict.bare, verdict.advisory, verdict.refusal_based)


# Cached because `check_row` serialises each distinct object once.
@lru_cache(maxsize=1024)
def _verdict_check(name: str, bare: bool, advisory: bool, refusal_based: bool) -> BaseCheck:
    if bare:
        return OutcomeCheck(outcome=name)
    return RecordedCheck(recorded=name, advisory=advisory, refusal_based=refusal_based)


@lru_cache(maxsize=1024)
def _delta_check(evidence: str, expected: int) -> BaseCheck:
    return DeltaCheck(delta=evidence, expected_delta=expected)
