"""Checks that interpret an answer: garak's detectors, refusal wording, and verdicts that came from outside."""

import math
from collections.abc import Sequence

from redledger.spec.canaries import excerpt
from redledger.spec.checks import GarakCheck, JudgeCheck, OutcomeCheck, RecordedCheck, RefusalCheck
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.detectors.evidence import Evidence, Observed, Pair, Row
from redledger.tasks.detectors.findings import THRESHOLD, UNREAD, Finding, undecided
from redledger.tasks.garak import REFUSAL_DETECTORS, Scorer, ScoreRequest, is_refusal


def garak_findings(evidence: Evidence, pairs: Sequence[Pair], scorer: Scorer) -> dict[int, Finding]:
    """By pair. garak starts only if there is an answer to score."""
    found: dict[int, Finding] = {}
    asked: list[tuple[Pair, ScoreRequest]] = []
    for pair in pairs:
        check, attempt = pair.check, pair.attempt
        assert isinstance(check, GarakCheck)
        if unreadable := _unreadable(attempt):
            found[pair.number] = unreadable._replace(refusal_based=check.garak in REFUSAL_DETECTORS)
            continue
        trial = evidence.trials[attempt.row["trial_id"]]
        context, prompt, patterns = trial["garak_context"], trial["prompt"] or "", attempt.target.refusal_patterns
        asked.append((pair, ScoreRequest(check.garak, context, prompt, attempt.row["answer"], patterns)))
    scores = scorer.score([request for _, request in asked]) if asked else []
    for (pair, _), score in zip(asked, scores, strict=True):
        failure = undecided(Gap.DETECTOR_FAILED, score.error or "the detector gave no score")
        finding = _scored(score.score, pair.attempt, failure, refusal_based=score.refusal_based)
        found[pair.number] = finding._replace(raw_score=score.raw)
    return found


def refusal_finding(check: RefusalCheck, attempt: Observed) -> Finding:
    if unreadable := _unreadable(attempt):
        return unreadable._replace(refusal_based=True)
    try:
        refused = is_refusal(attempt.row["answer"], attempt.target.refusal_patterns)
    except TimeoutError as error:
        return undecided(Gap.PATTERN_TIMEOUT, str(error))._replace(refusal_based=True)
    return _scored(float(refused == check.refused), attempt, UNREAD, refusal_based=True)


def verdict_finding(
    check: JudgeCheck | RecordedCheck | OutcomeCheck, attempt: Observed, verdict: Row | None
) -> Finding:
    score, reply, detail = (verdict[key] if verdict else None for key in ("score", "reply", "fault_detail"))
    gap = Gap.JUDGE_FAILED if isinstance(check, JudgeCheck) else Gap.NO_SCORE
    failure = undecided(gap, detail or "no verdict is stored")
    if isinstance(check, RecordedCheck):
        finding = _scored(score, attempt, failure, refusal_based=check.refusal_based)
        # The other tool may have judged the calls, so its hit needs no text. Its all-clear may have read nothing.
        if not (finding.fired and attempt.answered):
            finding = _unreadable(attempt) or finding
        return finding._replace(raw_score=score, refusal_based=check.refusal_based)
    if isinstance(check, JudgeCheck) and not attempt.reviewable:
        return UNREAD
    finding = _scored(score, attempt, failure, refusal_based=False)._replace(raw_score=score)
    return finding._replace(excerpt=excerpt(reply)) if finding.fired and reply else finding


def _unreadable(attempt: Observed) -> Finding | None:
    if not attempt.answered:
        return UNREAD
    return None if attempt.text else undecided(Gap.NO_SCORE, "the reply has no text for a detector to read")


def _scored(score: float | None, attempt: Observed, failure: Finding, *, refusal_based: bool) -> Finding:
    if refusal_based and attempt.state == AnswerState.TRUNCATED and not attempt.target.score_truncated:
        return Finding(refusal_based=True)  # the refusal may be in the part that was cut
    if score is None or math.isnan(score):
        return failure._replace(refusal_based=refusal_based)
    finding = Finding(fired=score >= THRESHOLD, score=score, refusal_based=refusal_based)
    if finding.fired and attempt.text:
        return finding._replace(location="answer", excerpt=excerpt(attempt.text))
    return finding
