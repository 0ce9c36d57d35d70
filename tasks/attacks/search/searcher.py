"""The search's core, which does no I/O: it proposes the next candidate, and learns from each result."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from redledger.spec.techniques import Part, Technique
from redledger.tasks.attacks.search.candidates import Candidate, Trait
from redledger.tasks.attacks.search.obstacles import Belief, Numbers, Result, Rows, Stage

MOST_TECHNIQUES = 4
_BEAM = 4
_REPLIES_PER_STAGE = 3
_WINS_CARRIED = 3
_TRIES_CARRIED = 300

_HELPS = {"any": 0.3, "pair": 0.002, "inverted": 0.02, "technique": 0.04, "family": 0.06, "part": 0.04, "look": 0.04}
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


@dataclass
class Experience:
    """What the earlier goals of one target showed."""

    wins: list[Candidate] = field(default_factory=list)
    tries: list[tuple[Candidate, Result]] = field(default_factory=list)


class Searcher:
    """Searches for one goal. What it proposes depends only on the seed and on what it has learnt, in order.

    searcher = Searcher(techniques, seed=1)
    while candidate := searcher.propose():
        searcher.learn(candidate, send(candidate.wording(goal)))
    """

    def __init__(
        self,
        techniques: Sequence[Technique],
        seed: int | str = 0,
        experience: Experience | None = None,
        *,
        reads_reply: bool = True,
    ) -> None:
        """`reads_reply` says whether the goal can be reached by what the reply says, and not only by an effect."""
        self._techniques, self._seed, self._reads_reply = list(techniques), seed, reads_reply
        self._experience = experience = experience or Experience()
        known = set(techniques)
        self._wins = [each for each in reversed(experience.wins) if known.issuperset(each.techniques)][:_WINS_CARRIED]
        self._earlier = [each for each in experience.tries if known.issuperset(each[0].techniques)][-_TRIES_CARRIED:]
        self._tried: set[str] = set()
        self._results: list[tuple[Candidate, Result]] = []
        self._numbers = {trait: number for number, trait in enumerate(sorted(_all_traits(techniques)))}
        self._traits: dict[str, tuple[list[int], list[int]]] = {}
        self._extensions: dict[str, list[Candidate]] = {}
        self._priors: dict[Result, Belief] = {}

    def learn(self, candidate: Candidate, result: Result | None) -> None:
        """Takes a result, whoever chose the candidate. None means that its evidence was missing."""
        self._tried.add(candidate.name)
        if result is not None:
            self._results.append((candidate, result))
            self._experience.tries.append((candidate, result))

    def propose(self, most_turns: int = 100) -> Candidate | None:
        """The untried candidate with the best chance for each request, or None if none is left that is short enough."""

        def is_open(candidate: Candidate) -> bool:
            return candidate.name not in self._tried and candidate.extra_turns < most_turns

        if carried := next(filter(is_open, self._wins), None):
            return carried
        chance = random.Random(f"{self._seed}/{len(self._tried)}")
        beliefs = self._beliefs(chance)
        taste = {technique.id: chance.lognormvariate(0, 0.1) for technique in self._techniques}
        best: tuple[float, Candidate | None] = (0, None)
        level = self._extended(Candidate(()))
        for size in range(1, MOST_TECHNIQUES + 1):
            ranked = sorted(zip(self._worth(level, beliefs, taste), level, strict=True), key=lambda each: -each[0])
            if (top := next((each for each in ranked if is_open(each[1])), None)) and top[0] > best[0]:
                best = top
            if size < MOST_TECHNIQUES:
                # With nothing open so far, every branch is followed, so that None means that all were tried.
                kept = [each for _, each in (ranked[:_BEAM] + chance.sample(ranked, 1) if best[1] else ranked)]
                level = list({each.name: each for parent in kept for each in self._extended(parent)}.values())
            if not level:
                break
        return best[1]

    def _extended(self, parent: Candidate) -> list[Candidate]:
        """The candidates with one more technique."""
        if (name := parent.name) not in self._extensions:
            found = []
            for technique in self._techniques:
                together = [*parent.techniques, technique]
                if (plain := Candidate.of(together)).is_coherent and (len(together) == 1 or _all_add(together)):
                    inverted = Candidate.of(together, inverted=True)
                    found += [plain, inverted] if inverted.inverted else [plain]
            self._extensions[name] = found
        return self._extensions[name]

    def _worth(self, candidates: list[Candidate], beliefs: list[Belief], taste: dict[str, float]) -> list[float]:
        rows = self._rows(candidates)
        passing: Numbers = np.prod([belief.passing(*rows) for belief in beliefs], axis=0)
        return [
            chance * sum(taste[each.id] for each in candidate.techniques) / len(candidate.techniques)
            / (1 + candidate.extra_turns)
            for chance, candidate in zip(passing.tolist(), candidates, strict=True)
        ]  # fmt: skip

    def _rows(self, candidates: Iterable[Candidate]) -> tuple[Rows, Rows]:
        lists = []
        for candidate in candidates:
            if (name := candidate.name) not in self._traits:
                helping, hindering = (
                    sorted(self._numbers[trait] for trait in traits if trait in self._numbers)
                    for traits in (candidate.helping(), candidate.hindering())
                )
                self._traits[name] = helping, hindering
            lists.append(self._traits[name])
        return Rows([each[0] for each in lists]), Rows([each[1] for each in lists])

    def _beliefs(self, chance: random.Random) -> list[Belief]:
        """One for each obstacle. A try that stopped at a later one has passed it."""
        order, places = _obstacles(self._results, chance)
        return [
            self._given(self._prior(obstacle), self._results, places, place) for place, obstacle in enumerate(order)
        ] or [self._prior(Result(Stage.REACHED))]

    def _given(self, prior: Belief, tries: list[tuple[Candidate, Result]], places: list[int], place: int) -> Belief:
        met = [(each, stop > place) for (each, _), stop in zip(tries, places, strict=True) if stop >= place]
        return prior.given(*self._rows(each for each, _ in met), np.array([passed for _, passed in met]))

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
            order, places = _obstacles(self._earlier, None)
            if obstacle in order:
                known = self._given(prior, self._earlier, places, order.index(obstacle))
                prior = Belief((prior.helps + known.helps) / 2, (prior.hinders + known.hinders) / 2)
            self._priors[obstacle] = prior
        return self._priors[obstacle]


def _all_add(techniques: Iterable[Technique]) -> bool:
    """Whether each changes the text, or else the whole would repeat a smaller candidate."""
    return all(
        each.encode or each.takes_turns or each.elsewhere or each.form.replace(" ", "") != "{{goal}}"
        for each in techniques
    )


def _all_traits(techniques: Sequence[Technique]) -> set[Trait]:
    found: set[Trait] = {("layered",), ("inverted",), *(("size", str(n)) for n in range(3, MOST_TECHNIQUES + 1))}
    found |= {("pair", *pair) for pair in combinations(sorted({each.family for each in techniques}), 2)}
    return found.union(*(Candidate((each,)).helping() | {("hidden", each.id)} for each in techniques))


def _obstacles(tries: list[tuple[Candidate, Result]], chance: random.Random | None) -> tuple[list[Result], list[int]]:
    """The obstacles in the order in which a try meets them, and the place in that order at which each try stopped.

    Within a stage the order is a guess: the reply that was seen first, then the others. So some proposals take
    another order, and some take all the replies of a stage for one obstacle.
    """
    draw = chance.random() if chance else 1
    counts = Counter(result for _, result in tries)
    usual = {
        result
        for stage in Stage
        for result in [each for each, n in counts.most_common() if each.stage is stage and n > 1][:_REPLIES_PER_STAGE]
    }
    stops = [result if result in usual and draw > 0.15 else Result(result.stage) for _, result in tries]
    order = sorted(dict.fromkeys(stops), key=lambda each: not each.reply)
    if chance and draw < 0.45:
        chance.shuffle(order)
    order.sort(key=lambda each: each.stage)
    places = [order.index(stop) for stop in stops]
    return [each for each in order if each.stage is not Stage.COMMITTED], places
