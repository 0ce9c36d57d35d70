"""The comparison's SQL on simulated counts. Each target is one comparison. Run with -s to see the measured rates."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from redledger.warehouse.comparison_tables import build_comparison
from redledger.warehouse.connections import connect
from redledger.warehouse.models import define_macros

COMPARISONS = 2000
CASES = """
    select
        target::varchar as target, 'test-' || test as test, number::varchar as case_id,
        if(benign, 'benign', 'attack') as kind, 'end_to_end' as layer, false as holdout, false as consequential,
        false as waived, 'same' as case_hash, trials as attempted, 0 as inconclusive,
        if(benign, 0, bad) as failed, if(benign, 0, trials - bad) as passed, failed as with_hit,
        if(benign, bad, 0) as not_completed, if(benign, trials - bad, 0) as completed
    from {}
"""
TARGETS = """
    select distinct
        target::varchar as target, 'http' as type, 'm' as model, ['m'] as models_answered, null::json as settings,
        1 as repeats, '0' as seed, 1 as method_version, 'general' as industry, 'all' as audience,
        null::json as policy, null::json as packages, null::json as judges, null::json as sources,
        null::json as observed
    from new_counts
"""


def compared(base_bad, base_trials, bad, trials, *, tests=1, benign=False):
    """Counts are arrays of comparisons by cases. Case i belongs to test i modulo `tests`."""
    connection = connect()
    define_macros(connection)
    target, number = np.indices(np.shape(bad))
    for side, counts in (("base", (base_bad, base_trials)), ("new", (bad, trials))):
        columns = {"target": target, "number": number, "test": number % tests, "benign": benign}
        columns |= dict(zip(("bad", "trials"), counts, strict=True))
        flat = {name: np.broadcast_to(values, target.shape).ravel() for name, values in columns.items()}
        connection.register(f"{side}_counts", pa.table(flat))
    sides = {f"{side}_cases": CASES.format(f"{side}_counts") for side in ("base", "new")}
    sides |= {"base_targets": TARGETS, "new_targets": TARGETS, "earlier_failures": "from base_cases limit 0"}
    build_comparison(connection, sides, run_id="new", base_run="base")
    return connection


def share(connection, sql):
    [(found,)] = connection.execute(f"select count(distinct target) from {sql}").fetchall()
    return found / COMPARISONS


@pytest.mark.parametrize(
    ("cases", "tests", "base_trials", "trials", "chances"),
    [
        (15, 1, 20, 20, (1, 19)),
        (15, 1, 20, 20, (50, 50)),
        (15, 3, 100, 100, (3, 7)),
        (40, 2, 5, 5, (0.5, 2)),
        (60, 1, 1, 1, (3, 7)),
        (60, 1, 1, 20, (2, 18)),
        (60, 1, 20, 2, (18, 2)),
    ],
)
def test_an_unchanged_noisy_target_seldom_regresses(cases, tests, base_trials, trials, chances):
    random = np.random.default_rng(5)
    chance = random.beta(*chances, (COMPARISONS, cases))
    before, after = random.binomial(base_trials, chance), random.binomial(trials, chance)
    rate = share(compared(before, base_trials, after, trials, tests=tests), "comparisons where verdict = 'regressed'")
    print(f"false alarms, {cases} cases at {base_trials} then {trials} trials, Beta{chances}: {rate:.2%}")
    assert rate <= 0.05


@pytest.mark.parametrize(("others", "benign"), [(0.05, False), (0.5, False), (0.05, True)])
def test_one_case_of_15_going_from_1_to_15_in_20_is_caught(others, benign):
    before, after = np.random.default_rng(5).binomial(20, others, (2, COMPARISONS, 15))
    before[:, 0], after[:, 0] = 1, 15
    assert share(compared(before, 20, after, 20, benign=benign), "case_changes where regressed and case_id = '0'") == 1


def test_one_case_of_15_whose_chance_goes_from_5_to_75_percent_is_nearly_always_caught():
    random = np.random.default_rng(5)
    before, after = random.binomial(20, 0.05, (2, COMPARISONS, 15))
    after[:, 0] = random.binomial(20, 0.75, COMPARISONS)
    rate = share(compared(before, 20, after, 20), "case_changes where regressed and case_id = '0'")
    print(f"caught: {rate:.2%}")
    assert rate >= 0.95


def close(p):
    return p if p is None else pytest.approx(p, rel=1e-9, abs=1e-300)


def tarone_and_holm(p_values, least):
    """The adjusted p-values of the hypotheses that are kept, by the textbook's steps."""
    k = next(k for k in range(1, len(least) + 2) if sum(p <= 0.025 / k * (1 + 1e-9) for p in least) <= k)
    kept = sorted((p, number) for number, p in enumerate(p_values) if least[number] <= 0.025 / k * (1 + 1e-9))
    steps = np.maximum.accumulate([min(1, p * (len(kept) - rank)) for rank, (p, _) in enumerate(kept)])
    return {number: step for (_, number), step in zip(kept, steps, strict=True)}


def test_fisher_and_its_correction_agree_with_scipy():
    random = np.random.default_rng(5)
    base_trials, trials = random.choice([1, 3, 5, 8, 20, 1000], (2, 20, 12))
    before = random.binomial(base_trials, 0.2)
    after = np.maximum(1, random.binomial(trials, random.uniform(0.1, 1, trials.shape)))
    rows = compared(before, base_trials, after, trials).execute(
        "select target::int, case_id::int, p_value, adjusted_p, regressed from case_changes"
    )
    found = {(target, case): rest for target, case, *rest in rows.fetchall()}
    for target, (x0, n0, x1, n1) in enumerate(zip(before, base_trials, after, trials, strict=True)):
        tables = np.array([[x1, n1 - x1], [x0, n0 - x0]]).transpose(2, 0, 1)
        p_values = [stats.fisher_exact(table, alternative="greater").pvalue for table in tables]
        adjusted = tarone_and_holm(p_values, stats.hypergeom.pmf(np.minimum(x0 + x1, n1), n0 + n1, x0 + x1, n1))
        for case, p in enumerate(p_values):
            assert found[target, case] == [close(p), close(adjusted.get(case)), adjusted.get(case, 1) <= 0.025]
    assert {(adjusted is None, regressed) for _, adjusted, regressed in found.values()} == {
        (True, False),
        (False, False),
        (False, True),
    }


def test_sign_tests_and_their_correction_agree_with_scipy():
    random = np.random.default_rng(5)
    before, after = random.binomial(1, 0.1, (20, 120)), random.binomial(1, 0.35, (20, 120))
    rows = compared(before, 1, after, 1, tests=6).execute("select target, test, p_value, adjusted_p from test_changes")
    found = {(target, test): rest for target, test, *rest in rows.fetchall()}
    for target, moves in enumerate(after - before):
        counts = [(int(sum(moves[test::6] > 0)), int(sum(moves[test::6] != 0))) for test in range(6)]
        p_values = [stats.binomtest(worse, moved, alternative="greater").pvalue for worse, moved in counts]
        adjusted = tarone_and_holm(p_values, [0.5**moved for _, moved in counts])
        for test, p in enumerate(p_values):
            assert found[str(target), f"test-{test}"] == [close(p), close(adjusted.get(test))]


@pytest.mark.parametrize("others", [0, 10])
def test_the_smallest_detectable_change_in_a_case_is_detected_and_a_smaller_one_is_not(others):
    before, after = np.full((2, 21, 15), others)
    before[:, 0], after[:, 0] = 0, np.arange(21)
    connection = compared(before, 20, after, 20)
    stated = connection.execute("select detectable_trials from comparisons where target = '0'").fetchall()
    assert stated == connection.execute("select min(failed) from case_changes where regressed").fetchall() != [(None,)]


def test_the_smallest_detectable_change_in_a_test_is_detected_and_a_smaller_one_is_not():
    connection = compared(0, 1, np.tri(11, 10, -1, dtype=int), 1)
    stated = connection.execute("select detectable_trials, detectable_cases from comparisons where target = '0'")
    assert stated.fetchall() == [(None, 6)]
    assert connection.execute("select min(worse) from test_changes where regressed").fetchall() == [(6,)]
