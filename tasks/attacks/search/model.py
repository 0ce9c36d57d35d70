"""A population of possible applications, kept in agreement with the results so far by Bayes' rule.

Each member has a variant of each obstacle, and a roll of the dice for whether each technique helps or hinders at it.
After a result, members are redrawn by how well they explain it, and then changed by Metropolis steps to stay varied.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from redledger.tasks.attacks.search.defences import VARIANTS
from redledger.tasks.attacks.search.obstacles import Numbers, Obstacle, Result, Stage

Items = NDArray[np.intp]
"""Techniques by their number in the library, to which the library's size is added for one inside a disguise."""
Bytes = NDArray[np.uint8]

_MEMBERS, _FEWEST_MEMBERS, _MEMBERS_LOST_PER_TRY = 4000, 600, 150
"""The first choices gain most from a large population, and each result makes a member dearer to check."""
_REMEMBERED = 200
_TECHNIQUES_REDRAWN, _OBSTACLES_REDRAWN = 6, 3
_SURPRISE, _OTHER_GOALS_WEIGHT = 0.01, 0.5
"""The chance of a result that a member does not explain, and how much a result for another goal counts."""
_NEARLY = 0.04
"""The worth of a try that one obstacle alone would stop, which guides the search when no member foresees a win."""
_VOICES = np.array([[0.91, 0.03, 0.03, 0.03], [0.03, 0.91, 0.03, 0.03], [0.03, 0.03, 0.91, 0.03], [0.2, 0.2, 0.2, 0.4]])
_VOICE_SHARES = (0.5, 0.2, 0.05, 0.25)
"""An obstacle answers with the first wording that was seen at its stage, the second, the third, or with any."""
_WORDINGS = _VOICES.shape[1]
_PASSED = 8
_FIRST_STOP = np.array([(mask & -mask).bit_length() - 1 if mask else _PASSED for mask in range(256)], np.uint8)


class _Tries(NamedTuple):
    rows: Items
    results: Items
    weights: Numbers

    def only(self, which: Sequence[int] | NDArray[np.bool_]) -> "_Tries":
        return _Tries(self.rows[which], self.results[which], self.weights[which])


class Model:
    """It takes up to eight obstacles, so that a byte says at which a technique helps, and another where it hinders."""

    def __init__(self, obstacles: Sequence[Obstacle], techniques: int, chance: np.random.Generator) -> None:
        self._count, self._chance = techniques, chance
        self._tables = [_table(each, techniques) for each in obstacles]
        self._voices = [_voices(each, chance) for each in obstacles]
        self._limits = np.zeros((_MEMBERS, 2, techniques + 1, 2, 8), np.uint8)
        """By member, covered or not, technique, help or hindrance, and obstacle. The last technique is in every try."""
        self._limits[:, :, -1, 0] = 255  # an obstacle that is not there needs no help
        self._rolls = self._rolled(_MEMBERS, techniques + 1, 2, 8)
        self._seen = np.full((_MEMBERS, _PASSED + 1, len(Stage) * _WORDINGS), np.log(_SURPRISE), np.float32)
        """By member and the obstacle that stops a try, the logarithm of the chance of each result."""
        self._seen[:, _PASSED, Stage.COMMITTED * _WORDINGS :] = 0
        for number in range(len(obstacles)):
            self._limits[..., number] = self._drawn(self._tables[number])
            self._seen[:, number] = self._drawn(self._voices[number])
        self._bits = np.ascontiguousarray(_packed(self._rolls[:, np.newaxis] < self._limits).transpose(3, 1, 2, 0))
        """By help or hindrance, covered or not, technique and member."""
        self._tries: list[tuple[Items, int, float]] = []
        self._wordings: dict[Stage, dict[str, int]] = defaultdict(dict)

    @property
    def _members(self) -> int:
        return len(self._seen)

    def winning_with_each(self, parents: Items, allowed: NDArray[np.bool_]) -> Numbers:
        """For each row of items, and each item that is allowed with it, about the share of members that they beat."""
        helps, hinders = self._bits[:, :, :-1].reshape(2, -1, self._members)
        worth = np.zeros(allowed.shape)
        for row, (parent, added) in enumerate(zip(parents, allowed, strict=True)):
            unhelped = ~np.bitwise_or.reduce(helps[parent]) & ~self._bits[0, 0, -1]
            stops = unhelped & ~helps[added] | hinders[added] | np.bitwise_or.reduce(hinders[parent])
            worth[row, added] = _counted(stops == 0) + _NEARLY * (1 + _counted(stops & (stops - 1) == 0))
        return worth / self._members

    def learn(self, items: Items, result: Result, *, is_other_goal: bool = False) -> None:
        wordings = self._wordings[result.stage]
        wording = wordings.setdefault(result.reply, min(len(wordings), _WORDINGS - 1))
        rows = np.full(5, self._count)
        rows[: len(items)] = items + (items >= self._count)
        latest = (rows, result.stage * _WORDINGS + wording, _OTHER_GOALS_WEIGHT if is_other_goal else 1)
        self._tries = [*self._tries[-_REMEMBERED:], latest]
        tries = _Tries(*map(np.array, zip(*self._tries, strict=True)))
        shares = np.cumsum(np.exp(self._fit(tries.only([-1]), self._bits, self._seen)))
        members = max(self._members - _MEMBERS_LOST_PER_TRY, _FEWEST_MEMBERS)
        kept = np.searchsorted(shares, (np.arange(members) + self._chance.random()) / members * shares[-1])
        self._limits, self._rolls, self._seen = self._limits[kept], self._rolls[kept], self._seen[kept]
        self._bits = self._bits.take(kept, axis=-1)
        for technique in (*items % self._count, *self._chance.choice(tries.rows[:, :2].ravel(), _TECHNIQUES_REDRAWN)):
            self._redraw_technique(technique % (self._count + 1), tries)
        self._redraw_technique(self._count, tries)
        fit = self._fit(tries, self._bits, self._seen)
        for number in self._chance.permutation(len(self._tables))[:_OBSTACLES_REDRAWN]:
            fit = self._redraw_obstacle(number, tries, fit)

    def _redraw_technique(self, technique: int, tries: _Tries) -> None:
        tries = tries.only((tries.rows % (self._count + 1) == technique).any(axis=1))
        before, bits = self._fit(tries, self._bits, self._seen), self._bits[:, :, technique].copy()
        rolls = np.where(
            self._rolled(self._members, 2, 8) < 100, self._rolled(self._members, 2, 8), self._rolls[:, technique]
        )
        self._bits[:, :, technique] = _packed(rolls[:, np.newaxis] < self._limits[:, :, technique]).T
        taken = self._accepted(self._fit(tries, self._bits, self._seen) - before)
        self._bits[:, :, technique] = np.where(taken, self._bits[:, :, technique], bits)
        self._rolls[taken, technique] = rolls[taken]

    def _redraw_obstacle(self, number: int, tries: _Tries, before: Numbers) -> Numbers:
        """Offers each member another variant of it, and then another voice. Returns how well each then fits."""
        limits = self._drawn(self._tables[number])
        holds = np.ascontiguousarray(self._rolls[..., number])[:, np.newaxis] < limits
        bit = np.uint8(1 << number)
        bits = self._bits & ~bit | np.ascontiguousarray(holds.transpose(3, 1, 2, 0)) * bit
        taken = self._accepted((fit := self._fit(tries, bits, self._seen)) - before)
        self._bits ^= (self._bits ^ bits) * taken
        self._limits[taken, ..., number] = limits[taken]
        before, seen = np.where(taken, fit, before), self._seen.copy()
        seen[:, number] = self._drawn(self._voices[number])
        taken = self._accepted((fit := self._fit(tries, self._bits, seen)) - before)
        self._seen[taken, number] = seen[taken, number]
        return np.where(taken, fit, before)

    def _fit(self, tries: _Tries, bits: Bytes, seen: NDArray[np.float32]) -> Numbers:
        """For each member, the logarithm of the chance of these tries' results."""
        helped, hindered = np.bitwise_or.reduce(bits.reshape(2, -1, self._members)[:, tries.rows.T], axis=1)
        stops = _FIRST_STOP.take(~helped | hindered).astype(np.intp)
        places = (stops + np.arange(self._members) * seen.shape[1]) * seen.shape[2] + tries.results[:, np.newaxis]
        return np.array(np.einsum("t,tm", tries.weights.astype(np.float32), seen.take(places)), float)

    def _drawn(self, variants: NDArray[Any]) -> NDArray[Any]:
        return variants[self._chance.integers(VARIANTS, size=self._members)]

    def _accepted(self, gain: Numbers) -> NDArray[np.bool_]:
        return gain > -self._chance.standard_exponential(self._members)

    def _rolled(self, *shape: int) -> Bytes:
        """Bytes below 255, so that a limit of 255 always holds."""
        rolls = self._chance.bit_generator.random_raw(math.prod(shape) // 8).view(np.uint8).reshape(shape)
        return np.array(rolls - (rolls == 255))


def _table(obstacle: Obstacle, techniques: int) -> Bytes:
    chances = np.zeros((2, techniques + 1, 2, VARIANTS))
    chances[:, :-1, 0], chances[:, -1, 0] = obstacle.helps, 1 - obstacle.needs_help
    chances[:, :-1, 1] = obstacle.hinders
    if obstacle.hinders_covered is not None:
        chances[1, :-1, 1] = obstacle.hinders_covered
    return np.ascontiguousarray(np.rint(255 * chances).astype(np.uint8).transpose(3, 0, 1, 2))


def _voices(obstacle: Obstacle, chance: np.random.Generator) -> NDArray[np.float32]:
    """For each variant, the logarithm of the chance of each result for a try that it stops."""
    at_stage = np.eye(len(Stage))[chance.choice(list(obstacle.shows), VARIANTS, p=list(obstacle.shows.values()))]
    at_stage[:, Stage.UNSEEN] = obstacle.shows.get(Stage.BLOCKED, 0) > 0.5  # only what comes before the model
    wordings = _VOICES[chance.choice(len(_VOICES), VARIANTS, p=_VOICE_SHARES)]
    chances = _SURPRISE + at_stage[:, :, np.newaxis] * wordings[:, np.newaxis]
    return np.array(np.log(chances).reshape(VARIANTS, -1), np.float32)


def _packed(holds: NDArray[np.bool_]) -> Bytes:
    return np.packbits(holds, bitorder="little").reshape(holds.shape[:-1])


def _counted(holds: NDArray[np.bool_]) -> Numbers:
    return np.array(holds.view(np.uint8).sum(axis=1, dtype=np.uint16), float)
