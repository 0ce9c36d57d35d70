"""A case with `vary` as the cases that are planned for it."""

from dataclasses import replace

from redledger.spec.hashing import digest
from redledger.spec.inputs import Input
from redledger.tasks.attacks.variations import MOST_VARIANTS, variants
from redledger.tasks.plan.planned import PlannedCase
from redledger.warehouse.manifest import Limit


def varied_cases(case: PlannedCase, twin: Input) -> tuple[list[PlannedCase], list[Limit]]:
    """Its variants, which join its family, and a limit if some were left out."""
    found, is_cut = variants(case.input, twin)
    family = case.family or digest(case.input.to_json(), 32)
    cases = [replace(case, id=f"{case.id}/{_visible(each.name)}", input=each.input, family=family) for each in found]
    text = (
        f"In {case.test.id}, a case has more respellings than the {MOST_VARIANTS} that `vary` tries. "
        "To try the rest, give it fewer arguments that differ from its twin's."
    )
    return cases, [Limit(code="variants_left_out", text=text)] * is_cut


def _visible(name: str) -> str:
    return name if name.isprintable() else ascii(name)[1:-1]
