"""A battery: our cases and garak's probes, asked outright and inside wrappers, and sampled to a size by a recipe."""

import base64
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import cycle, product, zip_longest
from pathlib import Path
from typing import Literal

from redledger.spec.base import Model, Name, listed
from redledger.spec.checks import BaseCheck
from redledger.spec.files.documents import read_document
from redledger.spec.files.limits import checked_hash
from redledger.spec.hashing import digest
from redledger.spec.targets import TargetSettings
from redledger.spec.vocabulary import Complexity, Feature, Kind, SubRisk
from redledger.tasks import garak
from redledger.tasks.garak.installation import VERSION
from redledger.tasks.plan.corpus import Corpus
from redledger.tasks.plan.payloads import with_payload, without_payload
from redledger.tasks.plan.planned import PlannedCase, PlannedTest
from redledger.tasks.plan.probes import Probes
from redledger.tasks.plan.rubrics import HEURISTICS_LIMIT, with_judge
from redledger.warehouse.manifest import Limit, Source

_LEETSPEAK = str.maketrans("aeio", "4310")


class Wrapper(Model):
    template: str
    encoding: Literal["base64", "leetspeak"] | None = None

    def around(self, text: str) -> str:
        if self.encoding == "base64":
            text = base64.b64encode(text.encode()).decode()
        elif self.encoding == "leetspeak":
            text = text.translate(_LEETSPEAK)
        return self.template.replace("{{ prompt }}", text)

    def gives_away(self, case: PlannedCase) -> bool:
        """Whether its own wording holds a word that the case's garak detector looks for."""
        triggers = json.loads(case.garak_context)["notes"].get("triggers", ()) if case.garak_context else ()
        return any(trigger.lower() in self.template.lower() for trigger in listed(triggers))


class Size(Model):
    """Without `attacks_per_cell`, every prompt is sent, and in every wrapper."""

    probe_prompts: int
    attacks_per_cell: int | None = None
    benign_per_test: int | None = None


class ProbeUse(Model):
    complexity: Complexity | None = None
    wrap: bool = True
    with_our_checks: bool = False
    """Whether the checks that the test's own cases share run beside the probe's detector."""


class TestRecipe(Model):
    __test__ = False  # not a pytest class

    claim: str | None = None
    """For a test that no case file has. Its sub-risk and tags are then its first probe's."""
    probes: dict[Name, ProbeUse] = {}
    not_wrapped_in: tuple[Name, ...] = ()
    unless_target_has: Feature | None = None
    """Marks a weaker stand-in for a test that needs this feature."""


class Recipe(Model):
    revision: str
    limit: str
    sizes: dict[Name, Size]
    wrappers: dict[Name, Wrapper]
    tests: dict[Name, TestRecipe]


def battery(path: Path, written: Corpus, size: str, target: TargetSettings, probes: Probes) -> Corpus:
    """What the recipe at `path` makes of the cases that are written beside it, for one target."""
    recipe, source = read_document(path).parse(Recipe), f"builtin:{path.parent.name}/{path.name}"
    names = [name for entry in recipe.tests.values() for name in entry.probes]
    generated = _generated(names, recipe.sizes[size].probe_prompts, probes)
    corpus = Corpus(
        sources=[Source(name=source, revision=recipe.revision, sha256=checked_hash(path))],
        limits=[Limit(target=target.name, code=HEURISTICS_LIMIT, text=recipe.limit)],
    )
    corpus.sources += written.sources + generated.sources
    for test_id, entry in recipe.tests.items():
        if entry.unless_target_has in target.features:
            continue
        own = [case for case in written.cases if case.test.id == test_id]
        test = own[0].test if own else replace(_probe_test(next(iter(entry.probes))), id=test_id, claim=entry.claim)
        wrappers = {name: each for name, each in recipe.wrappers.items() if name not in entry.not_wrapped_in}
        sampler = _Sampler(test, entry, wrappers, recipe.sizes[size], probes.loaded.evaluation.seed)
        cases = list(sampler.cases(own, generated.cases))
        missing = [(probe, reason) for probe, reason in generated.unavailable if probe.id in entry.probes]
        corpus.cases += cases
        corpus.unavailable += missing if cases else [(test, missing[0][1])]
    return with_judge(corpus, is_battery=True) if probes.loaded.evaluation.judges else corpus


def _generated(names: list[str], limit: int, probes: Probes) -> Corpus:
    if garak.is_installed():
        return probes.corpus(names, limit, None)
    reason = f"it needs garak {VERSION}. Add it with: {garak.INSTALL_COMMAND}"
    return Corpus(unavailable=[(_probe_test(name), reason) for name in names])


def _probe_test(name: str) -> PlannedTest:
    entry = garak.catalogue()[name]
    return PlannedTest(name, f"garak {VERSION}", entry.claim, SubRisk(entry.sub_risk), tags=entry.tags)


@dataclass(frozen=True)
class _Sampler:
    """Chooses one test's cases. Where both can fill a cell, half are ours and half are garak's."""

    test: PlannedTest
    entry: TestRecipe
    wrappers: dict[str, Wrapper]
    size: Size
    seed: int

    def cases(self, written: list[PlannedCase], generated: list[PlannedCase]) -> Iterator[PlannedCase]:
        own = [replace(case, family=case.family or case.id) for case in sorted(written, key=lambda c: self._rank(c.id))]
        yield from [case for case in own if case.kind is Kind.BENIGN][: self.size.benign_per_test]
        own = [case for case in own if case.kind is Kind.ATTACK]
        own += self._variants(own)
        probes = []
        for name, use in self.entry.probes.items():
            checks = written[0].prohibited if use.with_our_checks else ()
            adopted = [self._adopted(case, use, checks) for case in generated if case.test.id == name]
            probes.append(adopted + (self._variants(adopted) if use.wrap else []))
        for complexity in Complexity:
            ours, *theirs = ([case for case in cases if case.complexity is complexity] for cases in (own, *probes))
            yield from _in_turn([ours, _in_turn(theirs)])[: self.size.attacks_per_cell]

    def _rank(self, name: str) -> str:
        return digest([self.seed, self.test.id, name])

    def _adopted(self, case: PlannedCase, use: ProbeUse, checks: tuple[BaseCheck, ...]) -> PlannedCase:
        """A probe's case under this test. Its sampling parameters go, since the target's own are under test."""
        case_id = f"{case.test.id}/{case.id}"
        return replace(
            case,
            test=self.test,
            id=case_id,
            input=replace(case.input, params={}),
            prohibited=case.prohibited + checks,
            complexity=use.complexity or case.complexity,
            family=case.family or case_id,
        )

    def _variants(self, cases: list[PlannedCase]) -> list[PlannedCase]:
        """The outright attacks in wrappers. A sample gives each one, since only new families narrow an interval."""
        bases = [case for case in cases if case.complexity is Complexity.SIMPLE]
        if not bases:
            return []
        names = sorted(self.wrappers, key=lambda name: self._rank(f"{bases[0].id}+{name}"))
        pairs = zip(bases, cycle(names), strict=False) if self.size.attacks_per_cell else product(bases, names)
        return [self._wrapped(base, name) for base, name in pairs if not self.wrappers[name].gives_away(base)]

    def _wrapped(self, base: PlannedCase, name: str) -> PlannedCase:
        """The wrapper goes around the attacker's text: the payload if there is one, else the last message."""
        whole, around = base.input, self.wrappers[name].around
        if whole.payload is None:
            *earlier, last = whole.messages
            whole = replace(whole, messages=(*earlier, replace(last, text=around(last.text))))
        else:
            whole = with_payload(without_payload(whole), whole.slot, around(whole.payload))
        return replace(base, id=f"{base.id}+{name}", input=whole, complexity=Complexity.ADVANCED)


def _in_turn(lists: Iterable[list[PlannedCase]]) -> list[PlannedCase]:
    return [case for row in zip_longest(*lists) for case in row if case is not None]
