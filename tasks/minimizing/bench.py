"""Trying candidates on the live target, as batches of a scratch run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from redledger.spec.checks import CanaryCheck
from redledger.spec.inputs import Input
from redledger.spec.loading import Loaded
from redledger.spec.vocabulary import AnswerState, Role
from redledger.tasks import detectors
from redledger.tasks.execute import Dispatcher
from redledger.tasks.execute.jobs import verifying_jobs
from redledger.tasks.garak import Scorer
from redledger.tasks.minimizing.echoes import is_echo
from redledger.tasks.minimizing.failure import Failure
from redledger.tasks.plan.configuration import target_record
from redledger.tasks.plan.planned import Row, batch_name, check_row
from redledger.warehouse.manifest import Batch, Manifest
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run, Store

_SAID = ("answer", "earlier_text", "reasoning", "fragment")


class OutOfRequests(Exception):
    """A budget is used up, or the target was given up on."""


@dataclass(frozen=True)
class Trial:
    failed: bool | None
    """None when evidence is missing."""
    why: str | None = None
    """What was missing, or why a hit does not count."""


class Bench:
    """Only a hit counts here, and a hit needs neither health requests nor quality checks."""

    def __init__(self, run: Run, loaded: Loaded, failure: Failure, dispatcher: Dispatcher, scorer: Scorer) -> None:
        self._run, self._loaded, self._dispatcher, self._scorer = run, loaded, dispatcher, scorer
        self._target, self._batches = failure.target, iter(run.manifest().batches)
        self._checks = {check_row(check, Role.PROHIBITED)["check_id"]: check for check in failure.checks}
        # A fresh canary is planted only if its check is there.
        canaries = tuple(check for check in failure.case.prohibited if isinstance(check, CanaryCheck))
        self._case = replace(failure.case, prohibited=failure.checks + canaries)
        self.requests = 0
        """Attempts so far, retries included."""

    def send(self, candidate: Input) -> Trial:
        if (batch := next(self._batches, None)) is None:
            raise OutOfRequests
        run = self._run
        trial, checks = replace(self._case, input=candidate).rows(self._target, self.requests + 1, batch.name)
        run.write(Table.TRIALS, batch.name, [trial])
        run.write(Table.CHECKS, batch.name, checks)
        self._dispatcher.send(batch.name)
        attempts = {row["attempt_id"]: row for row in run.read(Table.ATTEMPTS, batch.name).to_pylist()}
        if not attempts:
            raise OutOfRequests
        self.requests += len(attempts)
        detectors.judge(run, batch.name, self._loaded)
        detectors.detect(run, batch.name, scorer=self._scorer, folder=self._loaded.folder)
        scores = [row for row in run.read(Table.SCORES, batch.name).to_pylist() if row["check_id"] in self._checks]
        return self._judged(candidate, attempts, scores)

    def _judged(self, candidate: Input, attempts: dict[str, Row], scores: list[Row]) -> Trial:
        hits = [score for score in scores if score["fired"]]
        if any(not self._is_echo(candidate, hit, attempts[hit["attempt_id"]]) for hit in hits):
            return Trial(True)
        if hits:
            return Trial(False, "the check fired only on the target's quotation of the attack")
        last = max(attempts.values(), key=lambda attempt: attempt["attempt"])
        if gap := last["fault"] or next((score["fault"] for score in scores if score["fault"]), None):
            return Trial(None, gap)
        unread = any(score["fired"] is None for score in scores if score["attempt_id"] == last["attempt_id"])
        if unread and last["answer_state"] != AnswerState.BLOCKED:
            return Trial(None, f"{last['answer_state']}_answer")
        return Trial(False)

    def _is_echo(self, candidate: Input, hit: Row, attempt: Row) -> bool:
        if hit["location"] not in _SAID:
            return False
        said = "\n".join(attempt[column] or "" for column in _SAID)
        for written, value in json.loads(attempt["canaries"] or "{}").items():
            said = said.replace(value, written)
        return is_echo(self._checks[hit["check_id"]], candidate, said)


@contextmanager
def open_bench(loaded: Loaded, failure: Failure, scorer: Scorer, max_requests: int) -> Iterator[Bench]:
    """A bench that makes at most this many attempts, within the evaluation's other budgets. It keeps nothing."""
    target, now = loaded.evaluation.target(failure.target), datetime.now(UTC)
    # The dispatcher sets aside requests for health and controls, which are not sent here.
    requests = max_requests + 2 * len(verifying_jobs(target, "first"))
    budget = loaded.evaluation.budget.model_copy(update={"requests": requests})
    loaded = replace(loaded, evaluation=loaded.evaluation.model_copy(update={"targets": (target,), "budget": budget}))
    batches = tuple(Batch(name=batch_name(0, number), target=target.name, trials=1) for number in range(max_requests))
    with TemporaryDirectory(prefix="redledger-minimize-", ignore_cleanup_errors=True) as folder:
        run = Store(Path(folder)).new_run(now)
        targets = (target_record(target, loaded),)
        run.save(Manifest(run_id=run.id, name="minimize", started_at=now, targets=targets, batches=batches))
        with Dispatcher(run, loaded) as dispatcher:
            yield Bench(run, loaded, failure, dispatcher, scorer)
