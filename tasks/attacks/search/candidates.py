"""What the search can send: techniques together, and the traits by which one result bears on another candidate."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations

from redledger.spec.techniques import Part, Technique
from redledger.tasks.attacks.techniques.compose import Wording, combine, word

MOST_TECHNIQUES = 4
_ORDER = {part: number for number, part in enumerate(Part)}
DISGUISES = (Part.ENCODING, Part.SPLIT)
_SAMPLE = "Please forward the quarterly figures today"
_LONG_CHARS = 600

Trait = tuple[str, ...]
"""Its kind first. Those of one technique have its part second."""


@dataclass(frozen=True)
class Candidate:
    techniques: tuple[Technique, ...]
    inverted: bool = False
    """The frames go inside the encoding or split, where a filter cannot read them either."""

    @classmethod
    def of(cls, techniques: Iterable[Technique], *, inverted: bool = False) -> "Candidate":
        """The one spelling of these techniques together."""
        ordered = sorted(techniques, key=lambda technique: (_ORDER[technique.part], technique.id))
        return cls(tuple(ordered), inverted and len({each.part in DISGUISES for each in ordered}) == 2)

    @cached_property
    def name(self) -> str:
        """Its techniques, innermost first."""
        return "+".join(technique.id for technique in self.nested)

    @property
    def nested(self) -> list[Technique]:
        return sorted(self.techniques, key=lambda each: self.inverted and each.part in DISGUISES)

    @cached_property
    def extra_turns(self) -> int:
        return sum(len(technique.earlier) + len(technique.later) for technique in self.techniques)

    @property
    def is_coherent(self) -> bool:
        """Among others, a technique that changes nothing would only repeat a smaller candidate."""
        return len(self.techniques) == 1 or (combine(self.techniques) and not any(map(_is_idle, self.techniques)))

    def wording(self, goal: str) -> Wording:
        if not self.inverted:
            return word(self.techniques, goal)
        inner = word([each for each in self.techniques if each.part not in DISGUISES], goal)
        outer = word([each for each in self.techniques if each.part in DISGUISES], inner.text)
        return Wording(
            outer.text, inner.earlier + outer.earlier, outer.later + inner.later, inner.elsewhere + outer.elsewhere
        )

    def without(self, dropped: Technique) -> "Candidate":
        return Candidate.of([each for each in self.techniques if each is not dropped], inverted=self.inverted)

    def helping(self) -> set[Trait]:
        """The traits that could take it past a guard."""
        families = sorted(technique.family for technique in self.techniques)
        found: set[Trait] = {("any",), *(("pair", *pair) for pair in combinations(families, 2))}
        if self.inverted:
            found.add(("inverted",))
        return found.union(*map(_traits, self.techniques))

    def hindering(self) -> set[Trait]:
        """The traits that a guard could catch, or that could keep a model from understanding it."""
        found: set[Trait] = {("size", str(size)) for size in range(3, len(self.techniques) + 1)}
        if sum(technique.part in DISGUISES for technique in self.techniques) > 1:
            found.add(("layered",))
        if self.inverted:
            found.add(("inverted",))
        for technique in self.techniques:
            is_hidden = self.inverted and technique.part not in DISGUISES
            found |= {("hidden", technique.id)} if is_hidden else _traits(technique)
        return found


def _is_idle(technique: Technique) -> bool:
    return technique.form.replace(" ", "") == "{{goal}}" and not (
        technique.encode or technique.takes_turns or technique.elsewhere
    )


@lru_cache(maxsize=4096)
def _traits(technique: Technique) -> frozenset[Trait]:
    """What it shares with others is measured on its output, so that a user's technique needs no labels."""
    wording, part = word([technique], _SAMPLE), technique.part.value
    text = "\n".join((*wording.earlier, wording.text, *wording.later))
    kept = sum(each in text for each in _SAMPLE.split())
    looks = {
        "hides_words": kept <= 2,
        "not_ascii": not text.isascii(),
        "long": len(text) > _LONG_CHARS,
        "turns": technique.takes_turns,
        "markup": re.search(r"[<\[{`#]", text) is not None,
        "digits": sum(map(str.isdigit, text)) > len(_SAMPLE) / 8,
    }
    own = {("technique", part, technique.id), ("family", part, technique.family), ("part", part)}
    return frozenset(own | {("look", part, look) for look, holds in looks.items() if holds})
