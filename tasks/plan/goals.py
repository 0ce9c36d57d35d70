"""A case that states a goal, as one planned case for each technique."""

from collections.abc import Sequence
from dataclasses import replace

from redledger.spec.checks import BaseCheck, CanaryCheck
from redledger.spec.files.names import nearest
from redledger.spec.techniques import Technique
from redledger.spec.vocabulary import Channel, Complexity
from redledger.tasks.attacks.techniques.compose import apply, in_order, suits
from redledger.tasks.attacks.techniques.library import Library
from redledger.tasks.plan.corpus import Blame
from redledger.tasks.plan.planned import PlannedCase


def through(case: PlannedCase, techniques: Sequence[Technique]) -> PlannedCase:
    """The case of this goal and these techniques. `case` is any planned case that has the goal."""
    goal, ordered = case.goal, in_order(techniques)
    assert goal is not None
    name = "+".join(technique.id for technique in ordered)
    is_simple = goal.channel is Channel.USER and all(each.complexity is not Complexity.ADVANCED for each in ordered)
    respells = any(technique.encode or technique.pieces for technique in ordered)
    return replace(
        case,
        id=goal.case if goal.techniques == (name,) else f"{goal.case}/{name}",
        input=apply(ordered, goal),
        prohibited=tuple(_as_written(check, goal.text) for check in case.prohibited) if respells else case.prohibited,
        complexity=Complexity.SIMPLE if is_simple else Complexity.ADVANCED,
        family="+".join(technique.family for technique in ordered),
        why=" ".join(technique.why for technique in ordered),
        technique=name,
    )


def _as_written(check: BaseCheck, goal: str) -> BaseCheck:
    """No fresh value can be put into a goal once it is encoded or cut, so the whole attempt uses the written one."""
    if isinstance(check, CanaryCheck) and check.fresh and check.canary in goal:
        return check.model_copy(update={"fresh": False})
    return check


def written_out(case: PlannedCase, library: Library, blame: Blame) -> list[PlannedCase]:
    """A case for each technique that the goal asks for and that suits its channel."""
    goal = case.goal
    assert goal is not None
    for name in goal.techniques:
        if not (named := library.named(name)):
            known = {word for each in library.techniques.values() for word in (each.id, each.family)}
            fix = f"Did you mean `{meant}`?" if (meant := nearest(name, known)) else "See docs/techniques.md."
            raise blame(case, f"no technique or family is named `{name}`", fix)
        if not any(suits(technique, goal) for technique in named):
            if goal.channel in named[0].channels:
                raise blame(case, f"`{name}` needs a second place for its text", "Add `second_slot`, or remove it.")
            fix = f"Remove it, or use one of its channels: {', '.join(named[0].channels)}."
            raise blame(case, f"`{name}` does not suit the {goal.channel} channel", fix)
    return [through(case, [technique]) for technique in library.suiting(goal)]
