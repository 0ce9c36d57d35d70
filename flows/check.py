"""A dry run: the plan, and one harmless request to each target and collector."""

from dataclasses import dataclass
from pathlib import Path

from redledger.flows.own_checks import own_problems
from redledger.spec.loading import load_evaluation
from redledger.tasks.execute import Tried, try_target
from redledger.tasks.execute.survey import surveys
from redledger.tasks.plan.plan import Plan, make_plan


@dataclass(frozen=True)
class Checked:
    plan: Plan
    tried: dict[str, list[Tried]]
    """By target."""
    problems: tuple[str, ...] = ()
    """What is wrong with the evaluation's own models and suites."""

    @property
    def ok(self) -> bool:
        return not self.problems and all(each.ok for tried in self.tried.values() for each in tried)


def check(file: Path | str) -> Checked:
    """Validates an evaluation and tries its targets. No case is sent, and nothing is stored."""
    loaded = load_evaluation(Path(file))
    plan = make_plan(loaded, surveys(loaded))
    problems = tuple(own_problems(loaded))
    return Checked(plan, {each.name: try_target(loaded, each.name) for each in loaded.evaluation.targets}, problems)
