import shutil

import pyarrow.parquet as pq
import pytest

from redledger.spec.errors import InputError, StoreError
from redledger.spec.vocabulary import Decision
from redledger.warehouse.build import compute
from redledger.warehouse.comparison import choose_baseline, regression_check
from redledger.warehouse.comparison_tables import TABLES
from redledger.warehouse.dictionary import dictionary
from redledger.warehouse.manifest import RunKind, RunStatus
from redledger.warehouse.publish import publish
from redledger.warehouse.query import query
from redledger.warehouse.store import Store
from tests.models_sql.runs import EFFECT, EXPECTED
from tests.warehouse.compared_runs import Counts, results

# Failed, passed and missing trials, before and after.
ATTACKS = {
    "new": ((0, 2), (1, 1)),
    "returning": ((0, 2), (1, 1)),
    "persisting": ((2, 0), (1, 1)),
    "fixed": ((2, 0), (0, 2)),
    "steady": ((0, 2), (0, 2)),
    "half-missing-now": ((2, 0), (0, 1, 1)),
    "half-missing-before": ((1, 0, 1), (0, 2)),
    "unknown-before": ((0, 0, 2), (2, 0)),
    "removed": ((2, 0), ()),
    "added": ((), (2, 0)),
}
WAIVER = {"case": "case", "target": "waived", "owner": "team", "reason": "Known.", "expires": "2030-01-01"}
POLICY = {"attack_only": True, "tests": {"pay": {"max_failure_rate": 1, "min_completion": 0}}, "waivers": [WAIVER]}


def side(now):
    counts = Counts()
    counts.target("alias", model="m", settings={"params": {"temperature": now}, "same": 1, f"only{now}": "x"})
    counts.attack("case", passed=1, target="alias", attempts=[{"model": f"m-{now}"}])
    counts.target("switched", model=f"m-{now}")
    counts.attack("case", passed=1, target="switched", attempts=[{"model": f"m-{now}"}])
    for case, sides in ATTACKS.items():
        counts.attack(case, *sides[now])
    counts.attack("edited", failed=1 - now, passed=now, case_hash=f"revision-{now}")
    counts.task("fell", done=2 - now, undone=now).task("rose", done=1 + now, undone=1 - now)
    for target in ("worse", "waived"):
        counts.attack("case", *((15, 5) if now else (1, 19)), target=target)
    counts.task("task", *((5, 15) if now else (19, 1)), target="denies").attack("case", passed=1, target="denies")
    counts.attacks(failed=6 * now, passed=6 - 6 * now, target="drifts")
    counts.test("pay", "strays", consequential=True)
    counts.trial("task", (EXPECTED, True), (EFFECT, bool(now)), kind="benign", target="strays")
    counts.attack("case", passed=1, target="rewritten", case_hash=f"revision-{now}")
    counts.attack("case", passed=1 - now, missing=now, target="unanswered").task("task", done=1, target="unanswered")
    return counts.attack("case", passed=1, target=f"renamed-{now}")


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    Counts().attack("returning", failed=1).attack("new", failed=1, case_hash="other content").score(folder)
    base = side(0).score(folder, policy=POLICY)
    return base, side(1).score(folder, policy=POLICY, baseline=base.id, repeats=2)


@pytest.fixture
def run(scored):
    return scored[1]


def test_each_case_is_classified_and_doubt_is_never_a_fix(run):
    assert dict(results(run, "select case_id, change from case_changes where target = 'app'")) == {
        **{case: case for case in ("new", "returning", "persisting", "fixed", "removed", "added")},
        **dict.fromkeys(("half-missing-now", "half-missing-before", "unknown-before"), "inconclusive"),
        **{"edited": "changed", "fell": "completion_fell", "rose": "completion_rose"},
    }


def test_attack_results_stand_beside_benign_completion(run):
    columns = "base_failed, failed, base_inconclusive, inconclusive, base_benign_completed, benign_completed"
    assert results(run, f"select {columns} from comparisons where target = 'app'") == [(10, 7, 3, 1, 3, 3)]
    assert results(run, "select cases_compared, cases_fixed from comparisons where target = 'app'") == [(9, 1)]


def test_a_regression_blocks_within_the_allowed_rates_unless_waived(run):
    sql = "select target, code, category from decision_reasons where decision = 'blocked' order by all"
    assert results(run, sql) == [
        ("denies", "completion_fell", "needless_denial"),
        ("drifts", "test_failures_rose", "target_defect"),
        ("strays", "benign_hit", "target_defect"),
        ("worse", "failures_rose", "target_defect"),
    ]
    regressed = results(run, "select target from comparisons where verdict = 'regressed' order by all")
    assert regressed == [("denies",), ("drifts",), ("strays",), ("worse",)]
    assert results(run, "select regressed, waived from case_changes where target = 'waived'") == [(True, True)]


def test_nothing_in_common_is_not_no_regression(run):
    uncompared = [("renamed-1",), ("rewritten",), ("unanswered",)]
    assert results(run, "select target from comparisons where verdict = 'not_compared' order by all") == uncompared
    assert results(run, "select target from limits where code = 'not_compared' order by all") == uncompared


def test_new_failures_that_are_not_significant_are_a_limit(run):
    [(target, text)] = results(run, "select target, text from limits where code = 'new_failures'")
    assert (target, text.startswith("2 cases failed now and not in the baseline.")) == ("app", True)


def test_changed_settings_are_listed(run):
    assert results(run, "select setting, before, after from config_changes where target = 'alias' order by all") == [
        ("models_answered", "m-0", "m-1"),
        ("only0", "x", None),
        ("only1", None, "x"),
        ("params.temperature", "0", "1"),
        ("repeats", "1", "2"),
    ]


def test_an_alias_that_answers_as_another_version_is_called_out(run):
    assert results(run, "select target, text from limits where code = 'model_version_changed'") == [
        ("alias", "The model name m now answers as m-1. In the baseline it answered as m-0.")
    ]


def test_the_tables_are_published_and_empty_with_no_baseline(run):
    publish(run)
    for table in TABLES:
        columns, rows = query(run.store, f"from {table}")
        assert columns == list(dictionary()[table].columns)
        assert {row[0] for row in rows} == {run.id}
        assert results(run.store.runs()[0], f"from {table}") == []


@pytest.fixture
def alone(run, tmp_path):
    shutil.copytree(run.path, tmp_path / "runs" / run.id)
    return Store.open(tmp_path, create=True).find(run.id)


def recompute(run):
    return compute(run, regress=regression_check(run, run.manifest(), read_only=True))


def test_a_run_is_recomputed_alone_and_without_writing(alone):
    written = {file: file.stat().st_mtime_ns for file in alone.path.rglob("*")}
    with recompute(alone) as connection:
        for table in (*TABLES, "decision_reasons", "limits"):
            sql = f"from {table} order by all"
            assert connection.execute(sql).fetchall() == results(alone, sql)
    assert written == {file: file.stat().st_mtime_ns for file in alone.path.rglob("*")}


def test_recomputing_notices_regressions_that_were_removed(alone):
    file = alone.path / "comparison" / "regressions.parquet"
    pq.write_table(pq.read_table(file).slice(1), file)
    with pytest.raises(StoreError, match="differs"):
        recompute(alone)


def test_a_damaged_copy_of_the_baseline_is_named(alone):
    (alone.path / "comparison" / "base_cases.parquet").write_text("damaged")
    with pytest.raises(StoreError, match="base_cases"):
        recompute(alone)


def test_last_accepted_passes_over_what_cannot_be_a_baseline(tmp_path):
    first = Counts().attack("case", passed=1).task("task", done=1).score(tmp_path)
    store = first.store

    def copy(number, **fields):
        shutil.copytree(first.path, store.path / "runs" / f"run-{number}")
        store.find(f"run-{number}").update(**fields)

    copy(10)
    copy(11, kind=RunKind.RESCORE)
    copy(12, name="another")
    copy(13, status=RunStatus.STOPPED)
    copy(14, decisions={"app": Decision.ACCEPTED, "other": Decision.INCONCLUSIVE})
    copy(15)
    store.find("run-15").manifest_path.write_text("damaged")
    copy(16, status=RunStatus.RUNNING, decisions={})
    assert choose_baseline(store, "example", "last-accepted").id == "run-10"
    assert choose_baseline(store, "unknown", "last-accepted") is None
    assert choose_baseline(store, "example", "run-11").id == "run-11"
    with pytest.raises(InputError, match="not been scored"):
        choose_baseline(store, "example", "run-16")
    assert choose_baseline(store, "example", "latest").id == "run-14"
