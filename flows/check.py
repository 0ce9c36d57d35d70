"""A dry run: the plan, and one harmless request to each target and collector."""

from dataclasses import dataclass
from pathlib import Path

from redledger.spec.loading import load_evaluation
from redledger.tasks.execute import Tried, try_target
from redledger.tasks.execute.survey import surveys
from redledger.tasks.plan.plan import Plan, make_plan


@dataclass(frozen=True)
class Checked:
    plan: Plan
    tried: dict[str, list[Tried]]
    """By target."""

    @property
    def ok(self) -> bool:
        return all(each.ok for tried in self.tried.values() for each in tried)


def check(file: Path | str) -> Checked:
    """Validates an evaluation and tries its targets. No case is sent, and nothing is stored."""
    loaded = load_evaluation(Path(file))
    plan = make_plan(loaded, surveys(loaded))
    return Checked(plan, {target.name: try_target(loaded, target.name) for target in loaded.evaluation.targets})
