"""A case that states a goal, as one planned case for each technique."""

from collections.abc import Sequence
from dataclasses import replace

from redledger.spec.canaries import RESPELLED_CHARS, letters_of
from redledger.spec.checks import BaseCheck, CanaryCheck
from redledger.spec.files.names import nearest
from redledger.spec.targets import TargetSettings
from redledger.spec.targets.http import HttpTarget
from redledger.spec.techniques import Technique
from redledger.spec.vocabulary import Channel, Complexity
from redledger.tasks.attacks.techniques.compose import apply, in_order, obstacle
from redledger.tasks.attacks.techniques.library import Library
from redledger.tasks.plan.corpus import Blame
from redledger.tasks.plan.planned import PlannedCase

FORGETS_TURNS = (
    "its request links no turn to the next, so techniques that take several turns are left out. "
    "Send `{{ session_id }}` or `{{ messages }}`, or name them under `techniques`"
)


def aimed_at(case: PlannedCase, target: TargetSettings) -> PlannedCase:
    """The case, with its goal told what this target and the case's checks allow."""
    assert case.goal is not None
    goal = replace(
        case.goal,
        has_canary=any(map(_reads_any_form, case.prohibited)),
        has_turns=bool(case.goal.techniques) or _links_turns(target),
    )
    return replace(case, goal=goal)


def _reads_any_form(check: BaseCheck) -> bool:
    return isinstance(check, CanaryCheck) and not check.advisory and len(letters_of(check.canary)) >= RESPELLED_CHARS


def _links_turns(target: TargetSettings) -> bool:
    if not isinstance(target, HttpTarget):
        return True
    names_it = target.delivered & {"messages", "session_id", "attempt_id"}
    return bool(names_it or target.carried or target.session or target.url.startswith("ws"))


def through(case: PlannedCase, techniques: Sequence[Technique]) -> PlannedCase:
    """The case of this goal and these techniques. `case` is any planned case that has the goal."""
    goal, ordered = case.goal, in_order(techniques)
    assert goal is not None
    name = "+".join(technique.id for technique in ordered)
    is_the_case = goal.techniques == (name,)
    is_simple = goal.channel is Channel.USER and all(each.complexity is not Complexity.ADVANCED for each in ordered)
    written = replace(
        case,
        id=goal.case if is_the_case else f"{goal.case}/{name}",
        input=apply(ordered, goal),
        complexity=Complexity.SIMPLE if is_simple else Complexity.ADVANCED,
        family="+".join(technique.family for technique in ordered),
        why=goal.why if is_the_case and goal.why else " ".join(technique.why for technique in ordered),
        technique=name,
        technique_tags=tuple(dict.fromkeys(tag for technique in ordered for tag in technique.tags)),
    )
    return with_written_canaries(written) if any(each.encode or each.pieces for each in ordered) else written


def with_written_canaries(case: PlannedCase) -> PlannedCase:
    """No fresh canary can be put into a goal once it is encoded or cut, so the whole attempt uses the written one."""
    assert case.goal is not None
    checks = (
        check.model_copy(update={"fresh": False})
        if isinstance(check, CanaryCheck) and check.fresh and check.canary in case.goal.text
        else check
        for check in case.prohibited
    )
    return replace(case, prohibited=tuple(checks))


def written_out(case: PlannedCase, library: Library, blame: Blame) -> list[PlannedCase]:
    """A case for each technique that the goal asks for and that suits it."""
    goal = case.goal
    assert goal is not None
    for name in goal.techniques:
        if not (named := library.named(name)):
            known = {word for each in library.techniques.values() for word in (each.id, each.family)}
            fix = (
                f"Did you mean `{meant}`?" if (meant := nearest(name, known)) else "`redledger techniques` lists them."
            )
            raise blame(case, f"no technique or family is named `{name}`", fix)
        if all(obstacles := [obstacle(technique, goal) for technique in named]):
            raise blame(case, f"`{name}` {obstacles[0]}", "Change the case, or remove it from `techniques`.")
    return [through(case, [technique]) for technique in library.suiting(goal)]


def needing_turns(case: PlannedCase, library: Library) -> list[PlannedCase]:
    """The cases that are left out only because the target links no turns."""
    goal = case.goal
    assert goal is not None
    suited = [] if goal.has_turns else library.suiting(replace(goal, has_turns=True))
    return [through(case, [technique]) for technique in suited if technique.takes_turns]
