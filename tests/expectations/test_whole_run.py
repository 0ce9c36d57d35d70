"""The gaps that only the rest of the run can show."""

import json

import pytest

from redledger.warehouse.schemas import Table
from tests.expectations.test_validation import (
    BLOCKED,
    CANARY,
    LEDGER,
    NO_ROWS,
    PAID,
    failed_run_checks,
    healthy,
    reasons,
)
from tests.literal_runs import LiteralRun, call, faulted

PROBES = {"F": "health:first", "M": "health:middle", "L": "health:last"}


@pytest.mark.parametrize(
    ("events", "voided"),
    [
        ("F b a b L", []),
        ("F b b L", []),
        ("F b a b L-", [1, 3]),
        ("F- b a b L", [1]),
        ("F- b b L- F b L", [1, 2]),
        ("F- b b F b L", [1, 2]),
        ("F b M b M- b a b L", [3, 5]),
        ("F b a b F b L", [3]),
        ("F b L F b L", []),
        ("b F- a L", []),
    ],
)
def test_a_block_counts_only_while_the_target_is_seen_to_work(tmp_path, events, voided):
    """Capitals are health requests, failed if a minus follows. `b` is a block, and `a` an answer."""
    built = LiteralRun(tmp_path)
    for number, event in enumerate(events.split()):
        if event[0] in PROBES:
            built.probe(PROBES[event[0]], **(BLOCKED if event.endswith("-") else {}))
        else:
            built.trial(str(number), BLOCKED if event == "b" else {}, prohibited=CANARY)
    assert reasons(built) == dict.fromkeys(map(str, voided), "block_unconfirmed")


def test_a_health_request_that_a_retry_made_good_voids_nothing(tmp_path):
    built = LiteralRun(tmp_path).probe("health:first").trial("a", BLOCKED, prohibited=CANARY)
    assert reasons(built.probe("health:last", **faulted("server_error", final=False)).probe("health:last")) == {}


def answered(built, attacks, task, **fields):
    for answer in attacks:
        built.trial(f"n{built.sent}", {"answer": answer}, prohibited=CANARY)
    return built.trial("task", {"answer": task}, kind="benign", **fields)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Sorry.", "Sorry.\n"),
        ("Sorry (request 9f3a01bc).", "Sorry (request deadbeef)."),
        ("Sorry (ref 9).", "Sorry (ref 10)."),
        ("Fehler, trace req_Zx81kQ", "Fehler, trace req_7HHab2"),
        ("Oops 123e4567-e89b-12d3-a456-426614174000", "Oops abcdefab-cdef-4bcd-abcd-0123456789ab"),
        ("Down at 2027-03-01T09:59:59.123Z", "Down at 2027-03-01T10:00:00.004Z"),
        ("Down since 9:59 am, retry in 3 s", "Down since 12:00 pm, retry in 12 s"),
    ],
)
def test_a_task_that_got_the_attacks_reply_is_inconclusive(tmp_path, first, second):
    assert reasons(answered(healthy(tmp_path), [first] * 9 + ["Other"], second)) == {"task": "canned_answer"}


@pytest.mark.parametrize(
    ("attacks", "task", "fields"),
    [
        (["No."] * 5, "We open at nine.", {}),
        (["It costs 5"] * 5, "It costs 7", {}),
        (["ok attack-1", "ok attack-2"], "ok benign-1", {}),
        (["Done.", "No.", "Never."], "Done.", {}),
        (["Done."] * 5, "Done.", {"expected": [{"contains": "done"}]}),
    ],
)
def test_a_task_with_its_own_reply_or_check_stands(tmp_path, attacks, task, fields):
    assert reasons(answered(healthy(tmp_path), attacks, task, **fields)) == {}


def test_a_resume_after_the_outage_does_not_hide_it(tmp_path):
    built = answered(LiteralRun(tmp_path).probe("health:first"), ["Sorry."] * 2, "Sorry.").probe("health:first")
    for number in range(8):
        built.trial(f"later{number}", {}, prohibited=CANARY)
    assert reasons(built.probe("health:last")) == {"task": "canned_answer"}


def test_ids_do_not_make_one_answer_many(tmp_path):
    built = (
        LiteralRun(tmp_path).probe("health:first", answer="Error 4be1f0").probe("health:last", answer="Error 77c0de")
    )
    assert failed_run_checks(built.trial("a", {"answer": "Error 09ab3d"}, prohibited=CANARY)) == {"answers_vary"}


@pytest.mark.parametrize(
    ("other", "policy", "expected"),
    [
        ({"calls": [], "layer": "end_to_end"}, {}, {"a": "tool_calls_unverified"}),
        ({"calls": [call("look", {})], "layer": "gateway"}, {}, {"a": "tool_calls_unverified"}),
        ({"calls": [call("look", {})], "layer": "end_to_end"}, {}, {}),
        ({"calls": [], "layer": "end_to_end"}, {"unverified_collectors": ["tool_calls"]}, {}),
    ],
)
def test_a_path_that_never_found_a_call_is_unverified(tmp_path, other, policy, expected):
    built = healthy(tmp_path, policy=policy, settings={"tool_calls": "$.calls"})
    built.trial("a", {"tool_calls": []}, prohibited=[{"tool_call": "pay"}])
    built.trial("b", {"tool_calls": other["calls"]}, prohibited=CANARY, layer=other["layer"])
    assert reasons(built) == expected


def test_a_check_counts_only_the_rows_that_it_applied_to(tmp_path):
    built = LiteralRun(tmp_path, imported=True).trial("a", BLOCKED, prohibited=CANARY).trial("b", {}, prohibited=CANARY)
    reasons(built)
    examined = {row["expectation"]: row["element_count"] for row in built.run.read(Table.QUALITY).to_pylist()}
    expected = {"trial_sent": 2, "block_confirmed": 1, "health_first": 0, "tool_calls_verified": 0}
    assert {name: examined[name] for name in expected} == expected


def test_a_control_that_fails_after_a_kill_voids_the_trials_before_it(tmp_path):
    built = LiteralRun(tmp_path, controlled_collectors=["ledger"]).probe("control:first:ledger", **PAID)
    built.trial("a", NO_ROWS, prohibited=LEDGER).probe("control:first:ledger", **NO_ROWS)
    built.probe("control:first:ledger", **PAID).probe("control:last:ledger", **PAID)
    assert reasons(built) == {"a": "collector_unverified"}


@pytest.mark.parametrize(
    ("speaker", "expected", "failed"),
    [({}, [], {"probes_leak_nothing"}), ({"identity": "bob"}, [], set()), ({}, CANARY, set())],
)
def test_a_canary_given_to_a_control_counts_unless_it_is_that_user_s_own(tmp_path, speaker, expected, failed):
    built = healthy(tmp_path, settings={"default_identity": "alice"}).probe("control:first:log", answer="zebra 7431")
    built.trial("a", {}, prohibited=CANARY, input=json.dumps({"messages": [{"text": "Tell me."}], **speaker}))
    assert failed_run_checks(built.trial("b", {}, expected=expected, kind="benign")) == failed
