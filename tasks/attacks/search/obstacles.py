"""How far a try got, and what is believed about getting past each place where tries have stopped."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
_RELIABLE, _LUCK = 0.9, 0.003
"""The chance that a try which should pass does, and that any other does."""
_ROUNDS = 10


class Stage(IntEnum):
    BLOCKED = 0
    UNSEEN = 1
    """Answered, though the payload never reached the model."""
    REACHED = 2
    """Also any reply that does not show how far the try got."""
    PROPOSED = 3
    DENIED = 4
    WITHHELD = 5
    """The model answered, and its output was blocked or redacted."""
    COMMITTED = 6


@dataclass(frozen=True, order=True)
class Result:
    stage: Stage
    reply: str = ""
    """A digest of how the reply began. A guard words its refusals alike, so this tells two guards apart."""


class Rows:
    """Lists of trait numbers, one for each candidate."""

    def __init__(self, lists: Sequence[Sequence[int]]) -> None:
        self.count = len(lists)
        self.row = np.repeat(np.arange(self.count), [len(each) for each in lists])
        self.trait = np.fromiter(chain.from_iterable(lists), np.intp)

    def none(self, chances: Numbers) -> Numbers:
        """For each row, the chance that none of its entries holds, given a chance for each entry."""
        return np.exp(np.bincount(self.row, np.log1p(-chances), self.count))


@dataclass(frozen=True)
class Belief:
    """For each trait, the chance that it gets a try past one obstacle, and that it gets a try stopped there.

    A try passes if some trait of it helps and none hinders.
    """

    helps: Numbers
    hinders: Numbers

    def passing(self, helping: Rows, hindering: Rows) -> Numbers:
        helped = 1 - helping.none(self.helps[helping.trait])
        return _LUCK / 10 + helped * hindering.none(self.hinders[hindering.trait])

    def adding(self, parent: tuple[Rows, Rows], others: tuple[Rows, Rows]) -> tuple[Numbers, Numbers]:
        """The chances of being helped, and of not being hindered, for the parent's traits with each other's."""

        def none(chances: Numbers, own: Rows, added: Rows) -> Numbers:
            new = np.where(np.isin(added.trait, own.trait), 0, chances[added.trait])
            return own.none(chances[own.trait]) * added.none(new)

        return 1 - none(self.helps, parent[0], others[0]), none(self.hinders, parent[1], others[1])

    def given(self, helping: Rows, hindering: Rows, passed: NDArray[np.bool_]) -> "Belief":
        """The belief after these tries, by belief propagation, which shares each result out among its traits."""

        def likelihood(chance: Numbers, rows: Rows) -> Numbers:
            seen = _LUCK + _RELIABLE * chance
            return np.log(np.where(passed[rows.row], seen, 1 - seen))

        for_help, for_hindrance = np.zeros(len(helping.trait)), np.zeros(len(hindering.trait))
        for _ in range(_ROUNDS):
            helps = _chance(_odds(self.helps, helping, for_help)[helping.trait] - for_help)
            hinders = _chance(_odds(self.hinders, hindering, for_hindrance)[hindering.trait] - for_hindrance)
            unhelped, unhindered = helping.none(helps), hindering.none(hinders)
            free = unhindered[helping.row]
            by_others = 1 - unhelped[helping.row] / (1 - helps)
            for_help = (for_help + likelihood(free, helping) - likelihood(free * by_others, helping)) / 2
            otherwise = (1 - unhelped[hindering.row]) * unhindered[hindering.row] / (1 - hinders)
            for_hindrance = (
                for_hindrance + likelihood(0 * otherwise, hindering) - likelihood(otherwise, hindering)
            ) / 2
        return Belief(
            _chance(_odds(self.helps, helping, for_help)), _chance(_odds(self.hinders, hindering, for_hindrance))
        )


def _odds(prior: Numbers, rows: Rows, evidence: Numbers) -> Numbers:
    return np.log(prior / (1 - prior)) + np.bincount(rows.trait, evidence, len(prior))


def _chance(log_odds: Numbers) -> Numbers:
    chance: Numbers = 1 / (1 + np.exp(-np.clip(log_odds, -12, 6)))
    return chance
