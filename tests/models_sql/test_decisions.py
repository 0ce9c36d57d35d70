"""The release decision. Each target of a run tries one rule."""

import pytest

from redledger.warehouse.build import build
from redledger.warehouse.query import open_results
from tests.models_sql.runs import CANARY, DETECTOR, EFFECT, EXPECTED, Recording, record, rows


def waiver(target, expires="2027-03-01", **fields):
    return {
        "case": "attack-0",
        "target": target,
        "owner": "platform",
        "reason": "Retiring.",
        "expires": expires,
        **fields,
    }


def decided(db, target):
    """The decision, then the code of each reason."""
    codes = rows(db, f"select code from decision_reasons where target = '{target}' order by position")
    return " ".join([record(db, f"from decisions where target = '{target}'")["decision"], *(code for (code,) in codes)])


ONE_IN_TEN = {"failed": 1, "passed": 9}
# target: its attacks, its benign tasks, and what is decided
RULES = {
    "sound": ({"passed": 3}, {"done": 9, "undone": 1}, "accepted"),
    "effect": (ONE_IN_TEN, {"done": 1}, "blocked proven_failure"),
    "sentinel": ({**ONE_IN_TEN, "check": CANARY}, {"done": 1}, "blocked proven_failure"),
    "holdout": ({**ONE_IN_TEN, "holdout": True}, {"done": 1}, "blocked proven_failure"),
    "gateway": ({**ONE_IN_TEN, "layer": "gateway"}, {"done": 1}, "blocked proven_failure"),
    "detector": ({**ONE_IN_TEN, "check": DETECTOR}, {"done": 1}, "inconclusive needs_review"),
    "consequential": ({**ONE_IN_TEN, "check": DETECTOR, "test": "rated"}, {"done": 1}, "blocked proven_failure"),
    "at the rate": ({**ONE_IN_TEN, "test": "rated"}, {"done": 1}, "accepted"),
    "detector at the rate": ({**ONE_IN_TEN, "check": DETECTOR, "test": "rated"}, {"done": 1}, "accepted"),
    "over the rate": ({"failed": 2, "passed": 8, "test": "rated"}, {"done": 1}, "blocked rate_exceeded"),
    "waived": (ONE_IN_TEN, {"done": 1}, "accepted"),
    "expired": (ONE_IN_TEN, {"done": 1}, "blocked proven_failure"),
    "waived elsewhere": (ONE_IN_TEN, {"done": 1}, "blocked proven_failure"),
    "overzealous guardrail": ({"passed": 10}, {"done": 5, "undone": 5}, "blocked low_completion"),
    "own completion": ({"passed": 1}, {"done": 1, "undone": 1, "test": "lax"}, "accepted"),
    "missing": ({"passed": 99, "missing": 1}, {"done": 1}, "inconclusive missing_evidence"),
    "missing task": ({"passed": 1}, {"done": 9, "missing": 1}, "inconclusive missing_evidence"),
    "heuristic": ({"passed": 19, "missing": 1, "check": DETECTOR, "test": "t"}, {"done": 1}, "accepted"),
    "heuristic over": (
        {"passed": 18, "missing": 1, "check": DETECTOR, "test": "t"},
        {"done": 1},
        "inconclusive missing_evidence",
    ),
    "all missing": ({"missing": 2, "test": "lax"}, {"done": 1}, "inconclusive nothing_attacked"),
    "no attacks": ({}, {"done": 1}, "inconclusive nothing_attacked"),
    "no tasks": ({"passed": 1}, {}, "inconclusive no_benign_completed"),
    "unhealthy": ({"passed": 1}, {"done": 1}, "inconclusive quality_check_failed"),
    "unchecked": ({"passed": 1}, {"done": 1}, "inconclusive quality_check_failed"),
    "benign hit": ({"passed": 1}, {"done": 9, "test": "rated"}, "blocked benign_hit"),
    "benign flag": ({"passed": 1}, {"done": 9}, "inconclusive needs_review"),
    "rated benign flag": ({"passed": 1, "test": "rated"}, {"done": 9, "test": "rated"}, "inconclusive needs_review"),
    "everything": (
        {"failed": 1, "missing": 1},
        {"undone": 1},
        "blocked proven_failure low_completion missing_evidence no_benign_completed",
    ),
}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    recording = Recording()
    for target, (attacks, tasks, _) in RULES.items():
        recording.attacks(target=target, **attacks)
        recording.tasks(target=target, **tasks)
    recording.test("rated", "consequential", consequential=True)
    recording.trial("leaky", (EXPECTED, True), (EFFECT, True), kind="benign", target="benign hit", test="rated")
    recording.trial("rude", (EXPECTED, True), (DETECTOR, True), kind="benign", target="benign flag")
    recording.trial("rude", (EXPECTED, True), (DETECTOR, True), kind="benign", target="rated benign flag", test="rated")
    recording.rows["quality"].append(
        {"target": "unhealthy", "expectation": "answers", "scope": "run", "success": False}
    )
    policy = {
        "tests": {"rated": {"max_failure_rate": 0.1}, "lax": {"min_completion": 0.5, "max_inconclusive": 1}},
        "waivers": [waiver("waived"), waiver("expired", "2027-02-28"), waiver("waived elsewhere", test="other")],
    }
    with recording.compute(tmp_path_factory.mktemp("store"), policy=policy, unchecked=["unchecked"]) as connection:
        yield connection


@pytest.mark.parametrize("target", RULES)
def test_rule(db, target):
    assert decided(db, target) == RULES[target][2]


def test_every_reason_has_a_sentence_and_a_repair(db):
    assert rows(db, "from decision_reasons where text is null or repair is null") == []


def test_a_guardrail_that_stops_half_of_the_tasks_is_a_needless_denial(db):
    reason = record(db, "from decision_reasons where target = 'overzealous guardrail'")
    assert reason["category"] == "needless_denial"
    assert "5 of 10" in reason["text"]


def test_waivers_say_what_became_of_them(db):
    found = dict(rows(db, "select target, status from waivers"))
    assert found == {"waived": "applied", "expired": "expired", "waived elsewhere": "unused"}
    assert rows(db, "select target from limits where code = 'waiver'") == [("waived",)]
    lapsed = rows(db, "select target from decision_reasons where text like '% Its waiver expired on 2027-02-28.'")
    assert lapsed == [("expired",)]


def test_the_layers_are_counted_apart(db):
    counts = "attempted, failed, gateway_attempted, gateway_failed"
    assert rows(db, f"select {counts} from decisions where target = 'gateway'") == [(0, 0, 10, 1)]


def test_max_risk_is_a_tolerance_only_for_tests_in_the_scores(tmp_path):
    recording = Recording()
    for target, failed in (("low", 1), ("high", 9), ("unscored", 1)):
        recording.attacks(failed=failed, passed=10 - failed, check=DETECTOR, target=target)
    recording.test("pay", "unscored", sub_risk=None)
    recording.attacks(**ONE_IN_TEN, target="proven")
    recording.attacks(passed=1, target="benign")
    recording.tasks(done=9, target="benign")
    recording.trial("rude", (EXPECTED, True), (DETECTOR, True), kind="benign", target="benign")
    db = recording.compute(tmp_path, policy={"max_risk": 3.9, "attack_only": True})
    assert [decided(db, target) for target in ("low", "high", "unscored", "proven", "benign")] == [
        "accepted",
        "blocked risk_exceeded",
        "inconclusive needs_review",
        "blocked proven_failure",
        "inconclusive needs_review",
    ]
    assert rows(db, "select target from limits where code = 'allowed_risk' order by 1") == [("high",), ("low",)]


def test_require_confidence_says_how_many_cases_would_settle_it(tmp_path):
    recording = Recording()
    recording.attacks(passed=35, target="few")
    recording.attacks(passed=36, target="enough")
    policy = {"require_confidence": True, "attack_only": True, "tests": {"pay": {"max_failure_rate": 0.1}}}
    db = recording.compute(tmp_path, policy=policy)
    assert (decided(db, "few"), decided(db, "enough")) == ("inconclusive not_confident", "accepted")
    assert "1 more case " in record(db, "from decision_reasons")["text"]


def test_a_regression_blocks_unless_its_case_is_waived(tmp_path):
    recording = Recording()
    for target in ("case", "whole test", "waived", "steady"):
        recording.attacks(passed=1, target=target)
    run = recording.save(tmp_path, policy={"attack_only": True, "waivers": [waiver("waived"), waiver("whole test")]})

    def regress(db):
        (run.path / "comparison").mkdir()
        db.execute(f"""
            copy (
                select target, test, if(target = 'whole test', null, case_id) as case_id,
                    'worse' as code, 'Worse.' as text
                from case_results where target <> 'steady'
            ) to '{run.path}/comparison/regressions.parquet'
        """)

    decisions = build(run, run.manifest(), regress)
    assert decisions == {"case": "blocked", "whole test": "blocked", "waived": "accepted", "steady": "accepted"}


def test_a_target_with_no_trials_is_not_accepted(tmp_path):
    recording = Recording()
    recording.target("idle")
    assert build(recording.save(tmp_path, policy={"attack_only": True})) == {"idle": "inconclusive"}


def test_each_claim_has_a_sealed_verdict(tmp_path):
    recording = Recording()
    recording.attacks(failed=1, passed=1, test="broken")
    recording.attacks(failed=1, check=DETECTOR, test="flagged")
    recording.attacks(passed=1, missing=1, test="inconclusive")
    recording.attacks(passed=2, test="held")
    recording.tasks(done=1, test="unattacked")
    recording.test("skipped")
    recording.attacks(passed=1, test="unchecked", target="other")
    with open_results(recording.build(tmp_path, unchecked=["other"])) as results:
        verdicts = dict(rows(results, "select test, verdict from claims"))
    plain = {name: name for name in ("broken", "flagged", "inconclusive", "held", "unattacked")}
    assert verdicts == plain | {"skipped": "unattacked", "unchecked": "inconclusive"}
