"""The part of a plan that is for one target."""

from dataclasses import dataclass, field

from redledger.spec.targets import TargetSettings
from redledger.tasks.plan.planned import PlannedCase, PlannedTest, Row
from redledger.tasks.targets.mcp.survey import Survey


@dataclass
class TargetPlan:
    target: TargetSettings
    survey: Survey | None = None
    """What its server offers, if it is one that was asked."""
    tests: dict[str, PlannedTest] = field(default_factory=dict)
    cases: dict[tuple[str, str], tuple[PlannedCase, int]] = field(default_factory=dict)
    """Each case and its number of repeats, by test and id."""
    goals: list[tuple[PlannedCase, int]] = field(default_factory=list)
    """Each case that states a goal, before any technique, and the index of its suite."""
    skipped: list[Row] = field(default_factory=list)

    @property
    def trials(self) -> int:
        return sum(repeats for _, repeats in self.cases.values())

    def skip(self, test: PlannedTest, case: PlannedCase | None, reason: str) -> None:
        """Records that a case, or with None a whole test, is not run."""
        self.tests.setdefault(test.id, test)
        row = {"target": self.target.name, "test": test.id, "reason": reason}
        self.skipped.append(row | ({"case_id": case.id, "kind": case.kind, "channel": case.channel} if case else {}))
