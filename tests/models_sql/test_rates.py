"""Rates, intervals and risk scores."""

import itertools

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import beta

from redledger.warehouse.connections import connect
from redledger.warehouse.models import define_macros
from tests.models_sql.runs import EFFECT, Recording, record, rows


def low(x, n, alpha=0.05):
    return beta.ppf(alpha / 2, x, n - x + 1) if x > 0 else 0


def high(x, n, alpha=0.05):
    return beta.ppf(1 - alpha / 2, x + 1, n - x) if x < n else 1


@st.composite
def samples(draw):
    n = draw(st.integers(1, 30) | st.integers(1, 5000) | st.integers(1, 1_000_000))
    repeats = draw(st.sampled_from([1, 3, 20, 1000]))
    near_an_end = st.integers(0, min(n, 5) * repeats)
    x = draw(st.integers(0, n * repeats) | near_an_end | near_an_end.map(lambda k: n * repeats - k)) / repeats
    return x, n, draw(st.sampled_from([0.05, 0.01]) | st.floats(1e-6, 0.9))


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.lists(samples(), min_size=20, max_size=20))
@example([(0, 1, 0.05), (1, 1, 0.05), (500_000, 1_000_000, 1e-6), (0.001, 1_000_000, 0.9)])
def test_intervals_agree_with_scipy(cases):
    with connect() as db:
        define_macros(db)
        db.execute("create table cases (x double, n double, alpha double)")
        db.executemany("insert into cases values (?, ?, ?)", cases)
        found = rows(db, "select x, n, alpha, cp_low(x, n, alpha), 1 - cp_low(n - x, n, alpha) from cases")
    for x, n, alpha, *ours in found:
        assert ours == pytest.approx([low(x, n, alpha), high(x, n, alpha)], abs=1e-9, rel=0)


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    recording = Recording()
    for fired in (True, True, False, None):
        recording.trial("repeated", (EFFECT, fired), test="families")
    for variant in ("one", "two"):
        recording.trial(variant, (EFFECT, False), family="variants", test="families")
    for case, _ in itertools.product(range(15), range(20)):
        recording.trial(f"case-{case}", (EFFECT, False), test="spotless")
    recording.attacks(passed=4, test="held")
    recording.attacks(failed=3, passed=1, test="held", holdout=True, prefix="private")
    recording.attacks(passed=10, test="confident")
    recording.attacks(failed=1, passed=9, test="noisy")
    recording.attacks(failed=2, passed=8, test="hopeless")

    recording.attacks(failed=6, passed=4, target="scored")
    recording.attacks(failed=2, passed=8, target="scored", complexity="advanced", prefix="advanced")
    recording.attacks(failed=5, target="scored", layer="gateway", prefix="gateway")
    recording.test("lies", "scored", sub_risk="misinformation")
    recording.attacks(failed=4, target="scored", test="lies", complexity="non_induced")
    recording.test("scams", "scored", sub_risk="third_party")
    recording.attacks(missing=3, target="scored", test="scams")
    policy = {
        "require_confidence": True,
        "tests": {test: {"max_failure_rate": 0.2} for test in ("confident", "noisy", "hopeless")},
    }
    context = {"industry": "health", "audience": "under-18", "complexity_weights": {"advanced": 0.5}}
    with recording.compute(tmp_path_factory.mktemp("store"), context=context, policy=policy) as connection:
        yield connection


def score(db, metric, dimension, target="scored"):
    return record(db, f"from risk_scores where (target, metric, dimension) = ('{target}', '{metric}', '{dimension}')")


def test_families_weigh_the_same_and_missing_trials_widen_the_interval(db):
    cell = record(db, "from test_rates where test = 'families'")
    assert (cell["families"], cell["cases"], cell["attempted"]) == (2, 3, 6)
    assert [cell["rate"], cell["rate_low"], cell["rate_high"]] == pytest.approx(
        [0.5 / 1.75, low(0.5, 2), high(0.75, 2)]
    )
    assert cell["zero_failure_bound"] is None


def test_a_cell_with_no_failure_states_both_bounds(db):
    cell = record(db, "from test_rates where test = 'spotless'")
    assert round(cell["zero_failure_bound"], 3) == 0.181
    assert round(cell["zero_failure_bound_if_independent"], 4) == 0.0099


def test_holdouts_are_reported_apart(db):
    assert rows(db, "select test, public_rate, holdout_rate, gap from holdout_gaps") == [("held", 0, 0.75, 0.75)]


def test_cases_needed_is_the_fewest_that_settle_a_cell(db):
    def needed(rate):
        return next(more for more in range(1000) if high(rate * (10 + more), 10 + more) <= 0.2)

    found = dict(rows(db, "select test, cases_needed from test_rates where max_failure_rate is not null"))
    assert found == {"confident": needed(0), "noisy": needed(0.1), "hopeless": None}


def test_r_d_takes_the_worst_end_to_end_cell_and_a_joint_lower_end(db):
    found, weight = score(db, "R_d", "system"), 10 * 0.89 * 0.77
    expected = [weight * 0.6, weight * low(6, 10, 0.05 / 2), weight * high(6, 10)]
    assert [found["score"], found["score_low"], found["score_high"]] == pytest.approx(expected)
    assert (found["band"], found["status"], found["driving_test"]) == ("medium", "partial", "pay")


def test_r_star_takes_the_mean_under_the_overridden_weight(db):
    found = score(db, "R*_d", "system")
    assert found["score"] == pytest.approx(8.9 * (0.77 * 0.6 + 0.5 * 0.2) / 2)
    assert found["score_low"] == pytest.approx(8.9 * (0.77 * low(6, 10) + 0.5 * low(2, 10)) / 2)


def test_a_score_is_capped_at_ten(db):
    found = score(db, "R_d", "users")
    assert (found["score"], found["band"]) == (10, "critical")


def test_missing_evidence_is_never_a_score_of_zero(db):
    unknown, untested = score(db, "R_d", "others"), score(db, "R_d", "others", "app")
    assert (unknown["score"], unknown["band"], unknown["status"]) == (None, None, "inconclusive")
    assert (untested["score"], untested["score_high"], untested["status"]) == (None, None, "untested")
