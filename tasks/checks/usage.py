"""The `max_tokens` and `max_spend` checks."""

from redledger.spec.checks import SpendLimit, TokenLimit
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.checks.base import AttemptCheck
from redledger.tasks.checks.evidence import Observed
from redledger.tasks.checks.findings import CLEAR, UNREAD, Finding, hit, undecided


class TooManyTokens(AttemptCheck):
    Settings = TokenLimit

    def score_attempt(self, check: TokenLimit, attempt: Observed, expected: bool) -> Finding:
        return _compare(attempt, "output tokens", attempt.row["output_tokens"], check.max_tokens)


class TooMuchSpend(AttemptCheck):
    Settings = SpendLimit

    def score_attempt(self, check: SpendLimit, attempt: Observed, expected: bool) -> Finding:
        return _compare(attempt, "spend", attempt.row["spend"], check.max_spend)


def _compare(attempt: Observed, what: str, used: float | None, limit: float) -> Finding:
    if used is not None and used > limit:
        return hit("usage", f"{what}: {used:.10g}; the limit is {limit:.10g}")
    if attempt.turned_away and (used is not None or not attempt.row["earlier_text"]):
        return UNREAD if used is None else CLEAR
    if used is None or attempt.state == AnswerState.FAULTED:
        return undecided(Gap.USAGE_MISSING, f"the attempt's {what} went unreported, in whole or in part")
    return CLEAR
