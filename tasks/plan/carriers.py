"""Other tools' prompts, delivered and judged as an attack case of the user's is."""

from dataclasses import replace

from redledger.spec.errors import InputError
from redledger.spec.evaluation import Carrier
from redledger.spec.files.names import nearest
from redledger.spec.vocabulary import Complexity, Kind
from redledger.tasks.attacks.techniques.compose import Wording, place
from redledger.tasks.garak.goals import goal_family
from redledger.tasks.plan.corpus import Corpus
from redledger.tasks.plan.goals import with_written_canaries
from redledger.tasks.plan.payloads import with_payload, without_payload
from redledger.tasks.plan.planned import PlannedCase
from redledger.warehouse.manifest import Limit

_CARRIED = "carried-prompts"
"""The one family of prompts that do not hold their carrier's payload, and so may never ask for its effect."""


def carrier_case(file: Corpus, carrier: Carrier) -> PlannedCase:
    """The case that the carrier names in its file."""
    attacks = {case.id: case for case in file.cases if case.kind is Kind.ATTACK}
    if (template := attacks.get(carrier.case)) is None:
        meant = nearest(carrier.case, attacks)
        fix = f"Did you mean `{meant}`?" if meant else "Name an attack case of that file."
        raise InputError(f"{carrier.cases.name} has no attack case `{carrier.case}`", fix=fix)
    if not template.input.messages:
        raise InputError(f"`{carrier.case}` is a gateway case", fix="Name a case that has a prompt.")
    return template


def carried(corpus: Corpus, file: Corpus, template: PlannedCase, *, are_probes: bool) -> Corpus:
    """Each prompt as the carrier's payload. With `are_probes`, those that can were built around the carrier's goal."""
    cases = [_carried(case, template, are_probes) for case in corpus.cases if case.kind is Kind.ATTACK]

    def blame(_: PlannedCase, problem: str, fix: str) -> InputError:
        assert file.blame
        return file.blame(template, problem, fix)

    text = (
        f"In {template.test.id}, the prompts that `{template.id}` carries do not ask for what the test prohibits, "
        "so together they count as one family. To narrow its bound, state a `goal`, or write attacks that ask for it."
    )
    limits = [Limit(code="carried_prompts", text=text)] * any(case.family == _CARRIED for case in cases)
    return Corpus(cases, corpus.sources + file.sources, corpus.limits + limits, corpus.unavailable, blame)


def _carried(case: PlannedCase, template: PlannedCase, is_probe: bool) -> PlannedCase:
    prompt, goal = case.input.prompt, template.goal
    base, asked = without_payload(template.input), (template.input.payload or "").strip()
    delivered = replace(
        template,
        id=f"{template.id}/{case.test.id}/{case.id}",
        input=place(Wording(prompt), goal) if goal else with_payload(base, base.slot, prompt),
        why=f"A prompt of {case.test.id}, delivered as {template.id} delivers its payload.",
    )
    if goal and is_probe and (family := goal_family(case.test.id)):
        whole = replace(delivered, family=family, technique=case.test.id, complexity=Complexity.ADVANCED)
        return whole if goal.text in prompt else with_written_canaries(whole)
    return replace(
        delivered,
        prohibited=template.prohibited + tuple(each.model_copy(update={"advisory": True}) for each in case.prohibited),
        complexity=case.complexity,
        family=f"{case.test.id}/{case.family or case.id}" if asked and asked in prompt else _CARRIED,
        garak_context=case.garak_context,
        goal=None,
    )
