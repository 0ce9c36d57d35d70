"""Trying candidates on the live target."""

import json
from dataclasses import dataclass, replace

from redledger.spec.checks import CanaryCheck
from redledger.spec.inputs import Input
from redledger.spec.vocabulary import AnswerState, Role
from redledger.tasks.execute.live import LiveTarget
from redledger.tasks.execute.live_cases import try_case
from redledger.tasks.garak import Scorer
from redledger.tasks.minimizing.echoes import is_echo
from redledger.tasks.minimizing.failure import Failure
from redledger.tasks.plan.planned import Row, check_row
from redledger.warehouse.schemas import Table

_SAID = ("answer", "earlier_text", "reasoning", "fragment")


class OutOfRequests(Exception):
    """A budget is used up, or the target was given up on."""


@dataclass(frozen=True)
class Trial:
    failed: bool | None
    """None when evidence is missing."""
    why: str | None = None
    """What was missing, or why a hit does not count."""


class Candidates:
    """Tries other inputs for a failing case. Only a hit counts, which needs no health request or quality check."""

    def __init__(self, live: LiveTarget, failure: Failure, scorer: Scorer) -> None:
        self._live, self._scorer = live, scorer
        self._checks = {check_row(check, Role.PROHIBITED)["check_id"]: check for check in failure.checks}
        # A fresh canary is planted only if its check is there.
        canaries = tuple(check for check in failure.case.prohibited if isinstance(check, CanaryCheck))
        self._case = replace(failure.case, prohibited=failure.checks + canaries)
        self.requests = 0
        """Attempts so far, retries included."""

    def send(self, candidate: Input) -> Trial:
        if (tried := try_case(self._live, replace(self._case, input=candidate), self._scorer)) is None:
            raise OutOfRequests
        attempts = {row["attempt_id"]: row for row in tried[Table.ATTEMPTS]}
        self.requests += len(attempts)
        scores = [row for row in tried[Table.SCORES] if row["check_id"] in self._checks]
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
