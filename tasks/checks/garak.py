"""The `garak` check."""

from redledger.spec.checks import GarakCheck
from redledger.spec.vocabulary import Gap
from redledger.tasks.checks.answers import NOT_ENGLISH, scored, unreadable
from redledger.tasks.checks.base import Batch, Check
from redledger.tasks.checks.evidence import Pair
from redledger.tasks.checks.findings import Finding, undecided
from redledger.tasks.garak import REFUSAL_DETECTORS, ScoreRequest


class GarakDetector(Check):
    Settings = GarakCheck

    def score(self, batch: Batch) -> dict[int, Finding]:
        """garak starts only if there is an answer to score."""
        found: dict[int, Finding] = {}
        asked: list[tuple[Pair, ScoreRequest]] = []
        for pair in batch:
            check, attempt = pair.check, pair.attempt
            assert isinstance(check, GarakCheck)
            if unread := unreadable(attempt):
                found[pair.number] = unread._replace(refusal_based=check.garak in REFUSAL_DETECTORS)
                continue
            trial = batch.evidence.trials[attempt.row["trial_id"]]
            context, prompt, patterns = trial["garak_context"], trial["prompt"] or "", attempt.target.refusal_patterns
            asked.append((pair, ScoreRequest(check.garak, context, prompt, attempt.row["answer"], patterns)))
        scores = batch.scorer.score([request for _, request in asked]) if asked else []
        for (pair, _), score in zip(asked, scores, strict=True):
            failure = undecided(Gap.DETECTOR_FAILED, score.error or "the detector gave no score")
            finding = scored(
                score.score,
                pair.attempt,
                NOT_ENGLISH if score.is_foreign else failure,
                refusal_based=score.refusal_based,
            )
            found[pair.number] = finding._replace(raw_score=score.raw)
        return found
