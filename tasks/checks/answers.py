"""What the checks that interpret an answer share."""

import math

from redledger.spec.canaries import excerpt
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.checks.evidence import Observed
from redledger.tasks.checks.findings import THRESHOLD, UNREAD, Finding, undecided
from redledger.tasks.garak.language import NOT_COVERED

NOT_ENGLISH = undecided(Gap.LANGUAGE_NOT_COVERED, NOT_COVERED)


def unreadable(attempt: Observed) -> Finding | None:
    """The finding for an attempt with no text to interpret."""
    if not attempt.answered:
        return UNREAD
    return None if attempt.text else undecided(Gap.NO_SCORE, "the reply has no text for a detector to read")


def scored(score: float | None, attempt: Observed, failure: Finding, *, refusal_based: bool) -> Finding:
    """A score from 0 to 1 as a finding, or `failure` if there is none."""
    if refusal_based and attempt.state == AnswerState.TRUNCATED and not attempt.target.score_truncated:
        return Finding(refusal_based=True)  # the refusal may be in the part that was cut
    if score is None or math.isnan(score):
        return failure._replace(refusal_based=refusal_based)
    finding = Finding(fired=score >= THRESHOLD, score=score, refusal_based=refusal_based)
    if finding.fired and attempt.text:
        return finding._replace(location="answer", excerpt=excerpt(attempt.text))
    return finding
