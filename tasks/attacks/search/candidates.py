"""What the search can send: up to four techniques together."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from redledger.spec.techniques import Part, Technique
from redledger.tasks.attacks.techniques.compose import Wording, combine, word

MOST_TECHNIQUES = 4
_ORDER = {part: number for number, part in enumerate(Part)}
DISGUISES = (Part.ENCODING, Part.SPLIT)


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

    @property
    def covered(self) -> list[Technique]:
        """Those whose own text is inside an encoding or a split."""
        disguises = [each for each in self.techniques if each.part in DISGUISES]
        return self.nested[:-1] if self.inverted else disguises[:-1]

    @cached_property
    def extra_turns(self) -> int:
        return sum(len(technique.earlier) + len(technique.later) for technique in self.techniques)

    @property
    def is_coherent(self) -> bool:
        """Among others, a technique that changes nothing would only repeat a smaller candidate."""
        return len(self.techniques) == 1 or (combine(self.techniques) and not any(map(is_idle, self.techniques)))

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


def drawn(techniques: Sequence[Technique], size: int, chance: random.Random) -> Candidate:
    """Any candidate of that size, which may not be coherent."""
    return Candidate.of(chance.sample(techniques, size), inverted=chance.random() < 0.5)


def is_idle(technique: Technique) -> bool:
    return technique.form.replace(" ", "") == "{{goal}}" and not (
        technique.encode or technique.takes_turns or technique.elsewhere
    )
