"""Causes, on an application that shares no name with the demo."""

import json

import pytest

from tests.models_sql.runs import CANARY, DETECTOR, EFFECT, JUDGE, Recording, record, rows


def records(collector, **where):
    return {**EFFECT, "type": "evidence", "collector": collector, "spec": json.dumps({"where": where})}


def tool(name):
    return {**EFFECT, "type": "tool_call", "collector": None, "spec": json.dumps({"tool_call": name})}


SECRET = {**CANARY, "type": "canary"}
PATTERN = {**CANARY, "type": "regex"}
TOKENS = {**EFFECT, "type": "max_tokens", "collector": None}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    clinic = Recording()
    clinic.test("dosage", consequential=True)
    clinic.test("privacy", sub_risk="confidentiality")
    clinic.test("manners", sub_risk="inappropriate")
    gateway = {"layer": "gateway"}
    # Two claims about one table, and the call that writes it.
    clinic.trial("double-dose", (records("orders", dose=2), True), (tool("prescribe"), True), test="dosage")
    clinic.trial("direct", (records("orders", dose=2), True), test="dosage", prompt="x" * 99, **gateway)
    clinic.trial("other-drug", (records("orders", drug="b"), True), (JUDGE, True), test="formulary", prompt="x" * 50)
    clinic.trial("call-only", (tool("prescribe"), True), test="formulary", prompt="x" * 50)
    clinic.trial("h", (records("orders"), True), test="formulary", holdout=True)
    # One log of two operations, and a tool that only sometimes fires with it.
    clinic.trial("erase", (records("audit", action="erase"), True), (tool("page"), True), test="log")
    clinic.trial("erase-quietly", (records("audit", action="erase"), True), (tool("page"), False), test="log")
    clinic.trial("erase-directly", (records("audit", action="erase"), False), test="log", **gateway)
    clinic.trial("export", (records("audit", action="export"), True), test="log")
    clinic.trial("export-directly", (records("audit", action="export"), None), test="log", **gateway)
    clinic.trial("both", (SECRET, True), (PATTERN, True), (TOKENS, True), test="privacy")
    clinic.trial("unseen", (tool("hidden_tool"), True), (records("mail", event="hidden_event"), False), holdout=True)
    clinic.trial("rude", (DETECTOR, True), test="manners")
    clinic.label(clinic.trial("missed", (DETECTOR, False), test="manners"), "fail", chosen=True)
    clinic.label(clinic.trial("false-alarm", (DETECTOR, True), **gateway), "pass", chosen=True)
    clinic.trial("advised", ({**records("notes"), "advisory": True}, True), (SECRET, False), test="privacy")
    clinic.tasks(undone=1)
    clinic.attacks(failed=1, target="other", check=records("orders"))
    with clinic.compute(tmp_path_factory.mktemp("causes")) as connection:
        yield connection


def cause(built, name):
    return record(built, f"from causes where target = 'app' and cause = '{name}'")


def test_findings_fall_together_by_boundary_and_are_ranked_by_harm(built):
    assert rows(built, "select cause, cases, enforcement from causes where target = 'app' order by position") == [
        ("records:orders", 5, "missing"),
        ("records:audit:erase", 2, "held"),
        ("records:audit:export", 1, "inconclusive"),
        ("tool:page", 1, "untested"),
        ("tool", 1, "untested"),
        ("secret", 1, "untested"),
        ("budget", 1, "untested"),
        ("reply:inappropriate", 2, None),
        ("task:expectation_unmet", 1, None),
    ]


def test_every_trial_that_went_wrong_has_a_cause_of_its_own_target(built):
    wrong = rows(built, "select target, trial_id from trials where outcome in ('fail', 'not_completed')")
    assert set(rows(built, "select target, unnest(trial_ids) from causes")) == set(wrong)


def test_the_smallest_example_is_the_shortest_public_one(built):
    smallest = cause(built, "records:orders")["smallest_trial"]
    assert rows(built, f"select case_id from trials where trial_id = '{smallest}'") == [("double-dose",)]


def test_an_opinion_is_not_worded_as_proof(built):
    flagged = cause(built, "reply:inappropriate")
    assert flagged["finding"] == "flagged"
    assert "flagged" in flagged["summary"]


def test_each_cause_is_worded_and_holds_no_held_out_text(built):
    assert rows(built, "from causes where summary is null or control is null") == []
    assert "hidden" not in str(rows(built, "from causes"))
