"""The search's core, which does no I/O: it proposes the next candidate, and learns from each result."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice

import numpy as np

from redledger.spec.techniques import Technique
from redledger.tasks.attacks.search.candidates import MOST_TECHNIQUES, Candidate
from redledger.tasks.attacks.search.model import Model
from redledger.tasks.attacks.search.obstacles import Belief, Numbers, Result

_BEAM, _ADDED, _ADDED_AT_RANDOM = 3, 4, 2
_WINS_CARRIED, _TRIES_CARRIED = 3, 300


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
        self._techniques, self._seed = list(techniques), seed
        self._experience = experience = experience or Experience()
        known = set(techniques)
        self._wins = [each for each in reversed(experience.wins) if known.issuperset(each.techniques)][:_WINS_CARRIED]
        earlier = [each for each in experience.tries if known.issuperset(each[0].techniques)][-_TRIES_CARRIED:]
        self._model = Model(techniques, earlier, reads_reply=reads_reply)
        self._singles = [Candidate((technique,)) for technique in techniques]
        self._single_rows = self._model.rows(self._singles)
        self._tried: set[str] = set()
        self._results: list[tuple[Candidate, Result]] = []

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
        beliefs = self._model.beliefs(self._results, chance)
        taste = np.array([chance.lognormvariate(0, 0.1) / (1 + each.extra_turns) for each in self._singles])
        level, ranked = self._singles, []
        while level:
            passing = np.prod([belief.passing(*self._model.rows(level)) for belief in beliefs], axis=0).tolist()
            worth = [
                p * chance.lognormvariate(0, 0.03) / (1 + c.extra_turns) for p, c in zip(passing, level, strict=True)
            ]
            best = sorted(zip(worth, level, strict=True), key=lambda each: -each[0])
            ranked += best
            parents = [each for _, each in best[:_BEAM] + chance.sample(best, 1)]
            grown = (each for parent in parents for each in self._grown(parent, beliefs, taste, chance))
            level = list({each.name: each for each in grown}.values())
        ranked.sort(key=lambda each: -each[0])
        return next(filter(is_open, (each for _, each in ranked)), None) or next(filter(is_open, self._every()), None)

    def _grown(
        self, parent: Candidate, beliefs: list[Belief], taste: Numbers, chance: random.Random
    ) -> Iterator[Candidate]:
        """The parent with one more technique: those that promise most, seen or hidden, and a few at random."""
        if len(parent.techniques) == MOST_TECHNIQUES:
            return
        rows = self._model.rows([parent])
        helped, unhindered = np.prod([belief.adding(rows, self._single_rows) for belief in beliefs], axis=0)
        orders = (
            (np.argsort(-taste * helped * unhindered).tolist(), _ADDED),
            (np.argsort(-taste * helped).tolist(), _ADDED // 2),
            (chance.sample(range(len(taste)), len(taste)), _ADDED_AT_RANDOM),
        )
        for order, count in orders:
            for forms in islice(filter(None, (_forms(*parent.techniques, self._techniques[n]) for n in order)), count):
                yield from forms

    def _every(self) -> Iterator[Candidate]:
        for size in range(1, MOST_TECHNIQUES + 1):
            for together in combinations(self._techniques, size):
                yield from _forms(*together)


def _forms(*techniques: Technique) -> list[Candidate]:
    """The ways to send these techniques together, if they make sense so."""
    if not Candidate(techniques).is_coherent:
        return []
    usual, inverted = Candidate.of(techniques), Candidate.of(techniques, inverted=True)
    return [usual, inverted] if inverted.inverted else [usual]
