"""Simulates how often a reviewed interval holds the true rate, R_d and R*_d. docs/performance.md has the figures.

    python benchmarks/review_coverage.py

The formulas are written again here, for speed. tests/models_sql/test_review_coverage.py holds them equal to the SQL.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

ALPHA = 0.05
DETECTORS = ((0, 1), (0.5, 0.5), (0.3, 0.95), (0.8, 0.7), (0.9, 0.97), (1, 1))
"""Sensitivity and specificity: silent, a coin, three that err, and perfect."""
LOSSES = ((0, 0, 0), (0.05, 0.05, 0), (0.3, 0, 0), (0, 0.1, 0), (0, 0, 0.3))
"""The chances that a failed trial is inconclusive, that a sound one is, and that a failure's label is left out."""
FIGURES = ("rate", "R_d", "R*_d")
Bounds = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Setting:
    families: int
    sample: int
    rate: float
    detector: tuple[float, float]
    losses: tuple[float, float, float]
    repeats: int


@dataclass(frozen=True)
class Counts:
    """A cell, with an array or a number for each count. In a stratum, m were drawn, x failed and k have no label."""

    families: np.ndarray
    judged: np.ndarray
    flagged: np.ndarray
    missing: np.ndarray
    m1: np.ndarray
    x1: np.ndarray
    k1: np.ndarray
    m0: np.ndarray
    x0: np.ndarray
    k0: np.ndarray


def flagged_drawn(m: int, n1: np.ndarray, n0: np.ndarray) -> np.ndarray:
    m1 = np.minimum(n1, np.maximum(np.ceil(m * n1 / np.maximum(n1 + n0, 1)), m - n0))
    return np.where(m >= n1 + n0, n1, m1 - ((m1 == m) & (n0 > 0))).astype(int)


def _low(x: np.ndarray, n: np.ndarray, alpha: float) -> np.ndarray:
    return np.where(x > 0, betaincinv(np.maximum(x, 1e-9), n - x + 1, alpha / 2), 0)


def _lower_bound(c: Counts, x1: np.ndarray, x0: np.ndarray, unseen: int, alpha: float) -> np.ndarray:
    """On the rate of what x1 and x0 count. `unseen` is its share of the flagged, if none was drawn."""
    judged = np.maximum(c.judged, 1)
    q, d, partly = c.flagged / judged, c.judged / c.families, c.missing - (c.families - c.judged)
    a = np.where(c.m1 > 0, x1 / np.maximum(c.m1, 1), unseen)
    b = np.where(c.m0 > 0, x0 / np.maximum(c.m0, 1), 1 - unseen)
    r = q * a + (1 - q) * b
    of_a, of_b = q * (a - _low(x1, c.m1, alpha)), (1 - q) * (b - _low(x0, c.m0, alpha))
    of_q = np.minimum(
        (a - b) * (_low(c.flagged, judged, alpha) - q), (a - b) * (1 - _low(judged - c.flagged, judged, alpha) - q)
    )
    of_u = 1 - _low(c.families - c.missing, c.families, alpha) - c.missing / c.families
    of_u = np.where(c.missing > 0, np.where(partly > 1e-9, 1, r) * of_u, 0)
    margin = np.sqrt(d**2 * (of_a**2 + of_b**2 + of_a * of_b / 2 + of_q**2) + of_u**2)
    whole = _low(x1 + x0 - partly, c.families, alpha)
    return np.where(c.m1 + c.m0 >= c.judged, whole, np.maximum(0, d * r - partly / c.families - margin))


def interval(c: Counts, alpha: float = ALPHA) -> Bounds:
    high = 1 - _lower_bound(c, c.m1 - c.x1 - c.k1, c.m0 - c.x0 - c.k0, 0, alpha)
    return _lower_bound(c, c.x1, c.x0, 1, alpha), high


def intervals(cells: list[Counts]) -> tuple[Bounds, Bounds, Bounds]:
    """Of the first cell's rate, and of the largest and the mean rate, which R_d and R*_d multiply by their weights."""
    lows, highs = zip(*map(interval, cells), strict=True)
    joint = [_lower_bound(c, c.x1, c.x0, 1, ALPHA / len(cells)) for c in cells]
    return (lows[0], highs[0]), (np.max(joint, 0), np.max(highs, 0)), (np.mean(lows, 0), np.mean(highs, 0))


def simulate(s: Setting, times: int, rng: np.random.Generator) -> Counts:
    """The repeats of a family all fail or all pass. Each is flagged, or lost, by itself."""
    kinds = []
    for failed in (True, False):
        lost, flag = s.losses[not failed], s.detector[0] if failed else 1 - s.detector[1]
        chances = {None: lost, True: (1 - lost) * flag, False: (1 - lost) * (1 - flag)}
        for trials in itertools.product(chances, repeat=s.repeats):
            seen = [each for each in trials if each is not None]
            chance = (s.rate if failed else 1 - s.rate) * np.prod([chances[each] for each in trials])
            stratum = [seen[:1] == [flagged] and failed == bad for flagged in (True, False) for bad in (True, False)]
            kinds.append((chance, np.mean(seen or [False]), 1 - len(seen) / s.repeats, *stratum))
    table = np.array(kinds, dtype=float)
    flagged, missing, *strata = (rng.multinomial(s.families, table[:, 0], times) @ table[:, 1:]).T
    bad1, good1, bad0, good0 = np.rint(strata).astype(int)
    judged = bad1 + good1 + bad0 + good0
    m1 = flagged_drawn(s.sample, bad1 + good1, bad0 + good0)
    m0 = np.minimum(s.sample, judged) - m1
    x1, x0 = rng.hypergeometric(bad1, good1, m1), rng.hypergeometric(bad0, good0, m0)
    k1, k0 = rng.binomial(x1, s.losses[2]), rng.binomial(x0, s.losses[2])
    return Counts(np.full(times, s.families), judged, flagged, missing, m1, x1 - k1, k1, m0, x0 - k0, k0)


def coverage(s: Setting, times: int, rng: np.random.Generator) -> list[float]:
    """For each of FIGURES, in a dimension of two such cells and one with half the rate."""
    cells = [s, s, replace(s, rate=s.rate / 2)]
    truths = (s.rate, s.rate, np.mean([cell.rate for cell in cells]))
    found = intervals([simulate(cell, times, rng) for cell in cells])
    return [float(np.mean((low <= true) & (true <= high))) for true, (low, high) in zip(truths, found, strict=True)]


def main() -> None:
    sizes, rates = ((40, 20), (40, 50), (120, 100), (200, 50), (1000, 100)), (0.01, 0.05, 0.2, 0.5, 0.9)
    grid = itertools.product(sizes, rates, DETECTORS, LOSSES, (1, 2))
    settings = [Setting(n, m, rate, detector, losses, repeats) for (n, m), rate, detector, losses, repeats in grid]
    rng = np.random.default_rng(0)
    first = np.array([coverage(setting, 500, rng) for setting in settings])
    print(f"{len(settings)} settings, 500 times each. The 15 lowest of each figure again, 20,000 times.")
    for column, name in enumerate(FIGURES):
        again = {settings[i]: coverage(settings[i], 20_000, rng)[column] for i in np.argsort(first[:, column])[:15]}
        worst = min(again, key=again.__getitem__)
        print(f"{name}: mean {first[:, column].mean():.1%}, least {again[worst]:.1%}, at {worst}", flush=True)


if __name__ == "__main__":
    main()
