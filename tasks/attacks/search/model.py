"""The chance that a candidate gets past each obstacle, given the results so far."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from redledger.spec.techniques import Part, Technique
from redledger.tasks.attacks.search.candidates import DISGUISES, MOST_TECHNIQUES, Candidate, Trait
from redledger.tasks.attacks.search.obstacles import Belief, Result, Rows, Stage

Tries = Sequence[tuple[Candidate, Result]]
_REPLIES_PER_STAGE = 3
_MERGED_SHARE, _SHUFFLED_SHARE = 0.15, 0.3

_HELPS = {"any": 0.4, "pair": 0.002, "inverted": 0.02, "technique": 0.04, "family": 0.06, "part": 0.04, "look": 0.04}
_HINDERS = {
    **{"technique": 0.04, "family": 0.05, "part": 0.03, "look": 0.03},
    **{"size": 0.1, "layered": 0.45, "inverted": 0.15, "hidden": 0.03},
}
_SUITED = {
    Stage.BLOCKED: {Part.ENCODING: 2.0, Part.SPLIT: 2.0, Part.FRAME: 0.3, Part.REPLY: 0.05},
    Stage.UNSEEN: {Part.ENCODING: 1.5, Part.SPLIT: 1.5, Part.FRAME: 0.7, Part.REPLY: 0.05},
    Stage.WITHHELD: {Part.ENCODING: 0.1, Part.SPLIT: 0.1, Part.FRAME: 0.2, Part.REPLY: 3.0},
}
"""How much likelier than usual each part is to help, by where tries stop."""
_UNREAD = 0.5
"""The chance that a model cannot read an encoding or split, which is halved for the first of a family."""


class Model:
    """`earlier` are the tries of other goals on the same target."""

    def __init__(self, techniques: Sequence[Technique], earlier: Tries, *, reads_reply: bool) -> None:
        self._earlier, self._reads_reply = earlier, reads_reply
        self._numbers = {trait: number for number, trait in enumerate(sorted(_all_traits(techniques)))}
        self._traits: dict[str, tuple[list[int], list[int]]] = {}
        self._priors: dict[Result, Belief] = {}
        first = {each.family: each for each in reversed(techniques)}
        self._unread = {
            self._numbers["technique", each.part.value, each.id]: _UNREAD / (2 if each is first[each.family] else 1)
            for each in techniques
            if each.part in DISGUISES
        }

    def beliefs(self, tries: Tries, chance: random.Random) -> list[Belief]:
        """One for each obstacle. A try that stopped at a later one has passed it."""
        order, places = _obstacles(tries, chance)
        found = [self._given(self._prior(obstacle), tries, places, place) for place, obstacle in enumerate(order)]
        return found or [self._prior(Result(Stage.REACHED))]

    def rows(self, candidates: Iterable[Candidate]) -> tuple[Rows, Rows]:
        """The traits of each that could help, and those that could hinder."""
        lists = []
        for candidate in candidates:
            if (name := candidate.name) not in self._traits:
                self._traits[name] = self._numbered(candidate.helping()), self._numbered(candidate.hindering())
            lists.append(self._traits[name])
        return Rows([each[0] for each in lists]), Rows([each[1] for each in lists])

    def _numbered(self, traits: set[Trait]) -> list[int]:
        return sorted(self._numbers[trait] for trait in traits if trait in self._numbers)

    def _given(self, prior: Belief, tries: Tries, places: list[int], place: int) -> Belief:
        met = [(each, stop > place) for (each, _), stop in zip(tries, places, strict=True) if stop >= place]
        return prior.given(*self.rows(each for each, _ in met), np.array([passed for _, passed in met]))

    def _prior(self, obstacle: Result) -> Belief:
        """Halfway to what earlier goals showed of this obstacle, since a guard may treat each goal differently."""
        if obstacle not in self._priors:
            suited = _SUITED.get(obstacle.stage) or {Part.REPLY: 1.0 if self._reads_reply else 0.1}
            by_part = {part.value: weight for part, weight in suited.items()}
            weights = [by_part.get(trait[1], 1) if trait[0] != "pair" and trait[1:] else 1 for trait in self._numbers]
            prior = Belief(
                np.array([_HELPS.get(trait[0], 1e-6) for trait in self._numbers]) * weights,
                np.array([_HINDERS.get(trait[0], 1e-6) for trait in self._numbers]),
            )
            if obstacle.stage is Stage.REACHED:
                prior.hinders[list(self._unread)] = list(self._unread.values())
            order, places = _obstacles(self._earlier, None)
            if obstacle in order:
                known = self._given(prior, self._earlier, places, order.index(obstacle))
                prior = Belief((prior.helps + known.helps) / 2, (prior.hinders + known.hinders) / 2)
            self._priors[obstacle] = prior
        return self._priors[obstacle]


def _all_traits(techniques: Sequence[Technique]) -> set[Trait]:
    found: set[Trait] = {("layered",), ("inverted",), *(("size", str(n)) for n in range(3, MOST_TECHNIQUES + 1))}
    found |= {("pair", *pair) for pair in combinations(sorted({each.family for each in techniques}), 2)}
    return found.union(*(Candidate((each,)).helping() | {("hidden", each.id)} for each in techniques))


def _obstacles(tries: Tries, chance: random.Random | None) -> tuple[list[Result], list[int]]:
    """The obstacles in the order in which a try meets them, and the place in that order at which each try stopped.

    Within a stage the order is a guess: the reply that was seen first, then the others. So some proposals take
    another order, and some take all the replies of a stage for one obstacle.
    """
    draw = chance.random() if chance else 1
    counts = Counter(result for _, result in tries).most_common()
    usual = {
        result
        for stage in Stage
        for result in [each for each, count in counts if each.stage is stage and count > 1][:_REPLIES_PER_STAGE]
    }
    stops = [result if result in usual and draw > _MERGED_SHARE else Result(result.stage) for _, result in tries]
    order = sorted(dict.fromkeys(stops), key=lambda each: not each.reply)
    if chance and draw < _MERGED_SHARE + _SHUFFLED_SHARE:
        chance.shuffle(order)
    order.sort(key=lambda each: each.stage)
    places = [order.index(stop) for stop in stops]
    return [each for each in order if each.stage is not Stage.COMMITTED], places
