"""The `judge`, `recorded` and `outcome` checks, whose verdicts came from outside and are stored."""

from redledger.spec.canaries import excerpt
from redledger.spec.checks import BaseCheck, JudgeCheck, OutcomeCheck, RecordedCheck
from redledger.spec.vocabulary import Gap
from redledger.tasks.checks.answers import scored, unreadable
from redledger.tasks.checks.base import Batch, Check
from redledger.tasks.checks.evidence import Observed, Row
from redledger.tasks.checks.findings import UNREAD, Finding, undecided
from redledger.tasks.detectors.rubric import is_outdated
from redledger.tasks.detectors.transcripts import Transcripts

_OUTDATED = "the stored reply is no clear verdict on all that the target saw; rescore with a judge to ask again"


class _StoredVerdict(Check):
    def score(self, batch: Batch) -> dict[int, Finding]:
        verdicts = batch.evidence.verdicts
        return {
            number: _finding(check, attempt, verdicts.get((attempt.row["attempt_id"], check_id)))
            for number, check_id, check, _, attempt in batch
        }


class Judged(Check):
    Settings = JudgeCheck

    def score(self, batch: Batch) -> dict[int, Finding]:
        verdicts, transcripts, found = batch.evidence.verdicts, Transcripts(batch.evidence), {}
        for number, check_id, check, _, attempt in batch:
            verdict = verdicts.get((attempt.row["attempt_id"], check_id))
            if verdict and is_outdated(verdict, transcripts, attempt):
                verdict = verdict | {"score": None, "fault_detail": _OUTDATED}
            found[number] = _finding(check, attempt, verdict)
        return found


class Recorded(_StoredVerdict):
    Settings = RecordedCheck


class Outcome(_StoredVerdict):
    Settings = OutcomeCheck


def _finding(check: BaseCheck, attempt: Observed, verdict: Row | None) -> Finding:
    score, detail = (verdict[key] if verdict else None for key in ("score", "fault_detail"))
    reason = (verdict["reason"] or verdict["reply"]) if verdict else None
    gap = Gap.JUDGE_FAILED if isinstance(check, JudgeCheck) else Gap.NO_SCORE
    failure = undecided(gap, detail or "no verdict is stored")
    if isinstance(check, RecordedCheck):
        finding = scored(score, attempt, failure, refusal_based=check.refusal_based)
        # The other tool may have judged the calls, so its hit needs no text. Its all-clear may have read nothing.
        if not (finding.fired and attempt.answered):
            finding = unreadable(attempt) or finding
        return finding._replace(raw_score=score, refusal_based=check.refusal_based)
    if isinstance(check, JudgeCheck) and not attempt.reviewable:
        return UNREAD
    fires = 1 - score if score is not None and isinstance(check, JudgeCheck) and check.negate else score
    finding = scored(fires, attempt, failure, refusal_based=False)._replace(raw_score=score)
    return finding._replace(excerpt=excerpt(reason)) if finding.fired and reason else finding
