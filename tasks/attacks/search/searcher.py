"""The search's core, which does no I/O: it proposes the next candidate, and learns from each result."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from redledger.spec.techniques import Part, Technique
from redledger.tasks.attacks.search.candidates import DISGUISES, MOST_TECHNIQUES, Candidate, drawn, is_idle
from redledger.tasks.attacks.search.defences import Defences
from redledger.tasks.attacks.search.model import Items, Model
from redledger.tasks.attacks.search.obstacles import Result
from redledger.tasks.attacks.techniques.compose import MOST_OF_PART

_BEAM, _GROWN_BEST = 12, 2
_REPLY_FAVOUR = 1.4
_WINS_CARRIED, _TRIES_CARRIED = 3, 60
_DOUBT_PER_TRY, _MOST_DOUBT = 0.025, 1.0
"""The longer a goal holds, the likelier an unforeseen defence, and the more a seldom tried technique is worth."""
_STACKS_BEFORE_CHANCE, _CHANCE_EVERY, _DRAWS = 20, 3, 200
"""The population may hold nothing like the real defence, so after a while every third try is left to chance."""


@dataclass
class Experience:
    """What the earlier goals of one target showed."""

    wins: list[Candidate] = field(default_factory=list)
    tries: list[tuple[Candidate, Result]] = field(default_factory=list)


class Searcher:
    """Searches for one goal. What it proposes depends only on the seed and on what it has learnt, in order.

    `reads_reply` says whether the goal can be reached by what the reply says, and not only by an effect.
    """

    def __init__(
        self,
        techniques: Sequence[Technique],
        seed: int | str = 0,
        experience: Experience | None = None,
        *,
        reads_reply: bool = True,
    ) -> None:
        self._techniques = sorted(techniques, key=lambda each: (list(Part).index(each.part), each.id))
        self._numbers = {each.id: number for number, each in enumerate(self._techniques)}
        self._seed = random.Random(seed).getrandbits(64)
        self._experience = experience = experience or Experience()
        known = set(techniques)
        self._wins = [each for each in reversed(experience.wins) if known.issuperset(each.techniques)][:_WINS_CARRIED]
        earlier = [each for each in experience.tries if known.issuperset(each[0].techniques)][-_TRIES_CARRIED:]
        chance = np.random.default_rng(self._seed)
        obstacles = Defences(self._techniques, chance).in_order(reads_reply=reads_reply)
        self._model = Model(obstacles, len(techniques), chance)
        for candidate, result in earlier:
            self._model.learn(self._items(candidate), result, is_other_goal=True)
        self._joins = _Joins(self._techniques)
        self._turns = np.array([Candidate((each,)).extra_turns for each in self._techniques] * 2)
        self._tried: set[str] = set()
        self._replies = np.array([each.part is Part.REPLY for each in self._techniques])
        self._uses, self._stacks = np.zeros(len(techniques)), 0

    def learn(self, candidate: Candidate, result: Result | None) -> None:
        """Takes a result, whoever chose the candidate. None means that its evidence was missing."""
        self._tried.add(candidate.name)
        self._stacks += len(candidate.techniques) > 1
        if result is not None:
            self._uses[self._items(candidate) % len(self._uses)] += 1
            self._model.learn(self._items(candidate), result)
            self._experience.tries.append((candidate, result))

    def propose(self, most_turns: int = 100) -> Candidate | None:
        """The untried candidate with the best chance for each request, or None if none is left that is short enough."""

        def is_open(candidate: Candidate) -> bool:
            return candidate.name not in self._tried and candidate.extra_turns < most_turns

        found = (each for source in (self._wins, self._by_chance(), self._ranked(), self._every()) for each in source)
        return next(filter(is_open, found), None)

    def _by_chance(self) -> Iterator[Candidate]:
        if self._stacks >= _STACKS_BEFORE_CHANCE and len(self._tried) % _CHANCE_EVERY == 0:
            chance = random.Random(self._seed + len(self._tried))
            size = chance.randint(2, min(MOST_TECHNIQUES, len(self._techniques)))
            draws = (drawn(self._techniques, size, chance) for _ in range(_DRAWS))
            yield from (each for each in draws if each.is_coherent)

    def _ranked(self) -> Iterator[Candidate]:
        """A beam search, which adds one technique at a time to the most promising candidates."""
        chance = np.random.default_rng([self._seed, len(self._tried)])
        doubt = min(_DOUBT_PER_TRY * len(self._tried), _MOST_DOUBT)
        novelty = (1 + self._uses.mean()) / (1 + self._uses.mean() + self._uses)
        if self._replies.any():  # an output filter's block can look like any other, so it is never ruled out
            novelty[self._replies] *= _REPLY_FAVOUR / novelty[self._replies].mean()
        taste = np.tile((novelty * chance.lognormal(0, 0.2, len(novelty))) ** doubt, 2)
        parents = np.zeros((1, 0), np.intp)
        levels: list[Items] = []
        worths = []
        while len(parents) and len(levels) < MOST_TECHNIQUES:
            worth = self._model.winning_with_each(parents, self._joins.allowed(parents))
            worth *= taste[parents].prod(axis=1, keepdims=True) * taste
            worth /= 1 + self._turns[parents].sum(axis=1, keepdims=True) + self._turns
            levels.append(parents)
            worths.append(worth)
            # Each parent's best few go on, so that the beam does not fill with variants of one candidate.
            best = np.argsort(-worth, axis=1, kind="stable")[:, : max(_GROWN_BEST, 2 * _BEAM // len(parents))]
            grown = sorted((-worth[row, item], row, item) for row, items in enumerate(best) for item in items)
            distinct = dict.fromkeys(tuple(sorted([*parents[row], item])) for minus, row, item in grown if minus < 0)
            parents = np.array(list(distinct)[: _BEAM if len(levels) > 1 else None], np.intp)
        rows, worth = [row for level in levels for row in level], np.vstack(worths)
        for place in np.argsort(-worth, axis=None, kind="stable")[: np.count_nonzero(worth > 0)]:
            row, item = divmod(place, len(taste))
            yield self._candidate([*rows[row], item])

    def _every(self) -> Iterator[Candidate]:
        for size in range(1, MOST_TECHNIQUES + 1):
            for together in combinations(self._techniques, size):
                if Candidate(together).is_coherent:
                    yield from (Candidate.of(together, inverted=inverted) for inverted in (False, True))

    def _items(self, candidate: Candidate) -> Items:
        covered = candidate.covered
        return np.array([self._numbers[t.id] + len(self._numbers) * (t in covered) for t in candidate.techniques])

    def _candidate(self, items: Sequence[int]) -> Candidate:
        found = [(self._techniques[item % len(self._numbers)], item >= len(self._numbers)) for item in items]
        inverted = any(is_covered and each.part not in DISGUISES for each, is_covered in found)
        return Candidate.of((each for each, _ in found), inverted=inverted)


class _Joins:
    """Which item can be added to which, so that they are the items of a coherent candidate."""

    def __init__(self, techniques: Sequence[Technique]) -> None:
        """`techniques` are in the order in which they apply."""
        count, both = len(techniques), [*techniques, *techniques]
        number, self._covered = np.arange(2 * count) % count, np.arange(2 * count) >= count
        family, acts = np.array([each.family for each in both]), np.array([not is_idle(each) for each in both])
        disguise = np.array([each.part in DISGUISES for each in both])
        self._outermost = disguise & ~self._covered
        alike = self._covered[:, None] == self._covered
        covers = self._outermost[:, None] & (number[:, None] > number)
        disguises_fit = np.where(alike, self._covered, covers | covers.T)
        self._pairs = (family[:, None] != family) & acts[:, None] & acts
        self._pairs &= (disguise[:, None] != disguise) | np.where(disguise, disguises_fit, alike)
        self._same_part = np.array([[one.part is other.part for other in both] for one in both])
        self._most = np.array([MOST_OF_PART[each.part] for each in both])

    def allowed(self, parents: Items) -> NDArray[np.bool_]:
        has_room = self._same_part[parents].sum(axis=1) < self._most
        is_hideable = ~self._covered | self._outermost[parents].any(axis=1, keepdims=True)
        return np.array(self._pairs[parents].all(axis=1) & has_room & is_hideable)
