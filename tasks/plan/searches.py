"""The goals that a run will search for."""

from collections.abc import Iterator

from redledger.spec.checks import BaseCheck
from redledger.spec.loading import Loaded
from redledger.spec.vocabulary import EvidenceLevel
from redledger.tasks.plan.planned import PlannedCase, Row
from redledger.tasks.plan.target_plan import TargetPlan
from redledger.warehouse.manifest import SEARCH_MARK

PROOF = (EvidenceLevel.EFFECT, EvidenceLevel.SENTINEL)


def proving(case: PlannedCase) -> tuple[BaseCheck, ...]:
    """The checks that a search may aim at. Aimed at a heuristic, it would find the heuristic's errors."""
    return tuple(check for check in case.prohibited if check.evidence_level in PROOF and not check.advisory)


def require_goals(loaded: Loaded, targets: list[TargetPlan]) -> None:
    """A `search` with nothing to search for would look like one that found nothing."""
    with_goals = {number for planned in targets for _, number in planned.goals}
    for number, suite in enumerate(loaded.evaluation.suites):
        if suite.search and number not in with_goals:
            problem = "no case of this suite that a target can take states a `goal`, so there is nothing to search for"
            raise loaded.document.error(("suites", number, "search"), problem, "Give a case a `goal`, or remove this.")


def search_rows(loaded: Loaded, planned: TargetPlan, target_number: int) -> Iterator[Row]:
    """The target's rows of `searches`, before any try."""
    for number, (case, suite) in enumerate(planned.goals):
        if (search := loaded.evaluation.suites[suite].search) and case.goal:
            yield {
                "target": planned.target.name,
                "test": case.test.id,
                "goal": case.id,
                "batch": f"t{target_number}{SEARCH_MARK}{number:05}",
                "channel": case.channel,
                "holdout": case.holdout,
                "allowed_requests": search.requests,
                "attacker": search.attacker,
                "attacker_requests": 0,
                "attacker_failures": 0,
                "ending": None if proving(case) else "unprovable",
            }
