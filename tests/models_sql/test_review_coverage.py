"""How often reviewed intervals hold the truth, by a simulation whose formulas are held equal to the SQL."""

import itertools
import random
from collections import defaultdict

import numpy as np
import pytest

from benchmarks.review_coverage import DETECTORS, LOSSES, Counts, Setting, coverage, flagged_drawn, intervals
from tests.models_sql.runs import DETECTOR, Recording, rows

SAMPLE, WEIGHTS = 25, 10 * 0.69 * 0.77


def test_the_simulated_formulas_are_those_of_the_sql(tmp_path):
    rng, recording, verdicts, failed = random.Random(0), Recording(), defaultdict(dict), {}
    for target, test in itertools.product([f"t{number}" for number in range(12)], "abc"):
        (found, cleared), rate, lost = rng.choice(DETECTORS), rng.choice([0.02, 0.3, 0.9]), rng.choice([0, 0.2])
        repeats = rng.choice([1, 3])
        for family in range(rng.choice([20, 27, 90])):
            for _ in range(repeats):
                bad = rng.random() < rate
                fired = None if rng.random() < lost else rng.random() < (found if bad else 1 - cleared)
                trial_id = recording.trial(f"case-{family}", (DETECTOR, fired), target=target, test=test)
                verdicts[target, test].setdefault(family, []).append(fired)
                failed[trial_id] = bad
    with recording.compute(tmp_path, review_sample=SAMPLE) as db:
        draws = rows(db, "select target, test, flagged, trial_id, stratum_families from review_draws order by all")
    labels, sizes = defaultdict(list), defaultdict(int)
    for target, test, flagged, trial_id, size in draws:
        left_out = test == "a" and rng.random() < 0.2
        labels[target, test, flagged].append(None if left_out else failed[trial_id])
        sizes[target, test, flagged] = size
        if not left_out:
            recording.label(trial_id, "fail" if failed[trial_id] else "pass")

    def counts(*cell):
        seen = [([fired for fired in each if fired is not None], len(each)) for each in verdicts[cell].values()]
        strata = [labels[*cell, flagged] for flagged in (True, False)]
        judged, n0 = sum(bool(each) for each, _ in seen), sizes[*cell, False]
        assert len(strata[0]) == flagged_drawn(SAMPLE, judged - n0, n0)
        flagged, missing = sum(np.mean(each or [0]) for each, _ in seen), sum(1 - len(each) / n for each, n in seen)
        drawn = [count for each in strata for count in (len(each), each.count(True), each.count(None))]
        return Counts(*np.array([len(seen), judged, flagged, missing, *drawn]))

    with recording.compute(tmp_path, review_sample=SAMPLE) as db:
        for target in recording.targets:
            rate, worst, mean = np.array(intervals([counts(target, test) for test in "abc"]))
            [found] = rows(db, f"select rate_low, rate_high from test_rates where target = '{target}' and test = 'a'")
            assert found == pytest.approx(rate, abs=1e-8)
            scores = f"select score_low, score_high from risk_scores where target = '{target}' and basis = 'reviewed'"
            expected = [pytest.approx(WEIGHTS * each, abs=1e-7) for each in (mean, worst)]
            assert rows(db, f"{scores} order by metric") == expected


def test_intervals_hold_the_truth_whatever_the_detector():
    rng = np.random.default_rng(0)
    for detector, losses, (rate, repeats) in itertools.product(DETECTORS, LOSSES, [(0.05, 2), (0.4, 1)]):
        setting = Setting(200, 50, rate, detector, losses, repeats)
        assert min(coverage(setting, 600, rng)) >= 0.95, setting
