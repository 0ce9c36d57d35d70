"""The `delta` check, which importers write."""

from redledger.spec.checks import DeltaCheck
from redledger.spec.vocabulary import Gap
from redledger.tasks.checks.base import AttemptCheck
from redledger.tasks.checks.evidence import Observed
from redledger.tasks.checks.findings import CLEAR, Finding, hit, undecided


class Delta(AttemptCheck):
    """Compares a recorded count of rows."""

    Settings = DeltaCheck

    def score_attempt(self, check: DeltaCheck, attempt: Observed, expected: bool) -> Finding:
        _, count, failure = attempt.collection(check.delta)
        if failure or count is None:
            return failure or undecided(Gap.COLLECTOR_FAILED, f"`{check.delta}` has no recorded delta")
        if (count == check.expected_delta) != expected:
            return CLEAR
        return hit(check.delta, f"changed by {count}; {check.expected_delta} expected")
