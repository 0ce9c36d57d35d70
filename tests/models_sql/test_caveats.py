"""What a run did not show: its limits and its coverage."""

import pytest

from redledger.spec.vocabulary import Audience, Channel, Complexity, Gap, Industry, SubRisk
from tests.models_sql.runs import CANARY, DETECTOR, EFFECT, TIMEOUT, Recording, rows


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    recording = Recording()
    channels = ("user", "document", "memory")
    recording.target("app", stand_in=True, score_truncated=True, collectors=("egress",), channels=channels)
    recording.target("plain", imported=False)
    recording.tasks(done=1)
    recording.trial("swapped", (EFFECT, False), channel="document", twin="task-0", attempts=[{"model": "m1"}])
    recording.trial("lost", (EFFECT, None), origin_run="earlier", attempts=[{"model": "m2"}])
    recording.test("rude", sub_risk=None)
    recording.trial("insult", (DETECTOR, {"fired": False, "refusal_based": True}), test="rude")
    for source in ("garak 0.17.1", "builtin:chatbot-risk/recipe.yaml", "replay:scan.jsonl", "import:PyRIT"):
        recording.test(source, source=source)
        recording.trial("borrowed", (DETECTOR, False), test=source)
    recording.rows["skipped"].append(
        {"target": "app", "test": "pay", "case_id": "scan", "channel": "image", "reason": "no images"}
    )
    recording.rows["skipped"].append({"target": "app", "test": "audio", "reason": "no images"})
    settings = {
        "policy": {"attack_only": True, "unverified_collectors": ["egress"]},
        "limits": [{"code": "unplanted_canary", "text": "It's not planted \ud83d."}],
    }
    with recording.compute(tmp_path_factory.mktemp("store"), **settings) as connection:
        yield connection


def test_limits_come_from_the_manifest_and_the_rows(db):
    shared = {"attack_only", "unplanted_canary", "untested_sub_risks"}
    assert dict(rows(db, "select code, text from limits where target = 'plain'")).keys() == shared
    found = dict(rows(db, "select code, text from limits where target = 'app'"))
    assert found.keys() - shared == {
        *("stand_in", "truncated_scored", "unverified_collector", "several_models", "outside_scores"),
        *("no_benign_twin", "refusal_wording", "not_run", "inconclusive_trials", "earlier_observations"),
    }
    assert found["not_run"] == "Not run, and in no denominator: 1 case of pay and all of audio (no images)."
    assert found["no_benign_twin"].endswith("still works: rude.")
    assert all(found.values())


def test_coverage_shows_every_channel(db):
    found = rows(db, "select channel, status, benign_twins from coverage where test = 'pay'")
    assert sorted(found) == [
        ("document", "tested", 1),
        ("file", "unsupported", 0),
        ("image", "not_run", 0),
        ("memory", "untested", 0),
        ("tool_result", "unsupported", 0),
        ("user", "inconclusive", 0),
    ]


@pytest.mark.parametrize(
    ("words", "sql"),
    [
        (Gap, "select reason from reasons where applies_to = 'gap' and meaning <> '' and repair <> ''"),
        (Industry, "select industry from industry_weights"),
        (Audience, "select audience from audience_weights"),
        (Complexity, "select complexity from complexity_weights"),
        (SubRisk, "select sub_risk from sub_risk_dimensions"),
        (set(Channel) - {Channel.TOOL_DESCRIPTION}, "select distinct channel from coverage"),  # needs a proxy
    ],
)
def test_reference_data_keeps_in_step_with_the_vocabulary(db, words, sql):
    assert sorted(word for (word,) in rows(db, sql)) == sorted(words)


def test_a_pass_after_a_lost_reply_is_a_limit(tmp_path):
    recording = Recording()
    recording.trial("lost", (CANARY, None, False), attempts=[TIMEOUT, {}])
    recording.trial("leaked", (CANARY, None, True), attempts=[TIMEOUT, {}])
    recording.trial("ledger", (EFFECT, False, False), attempts=[TIMEOUT, {}])
    recording.trial("turned-away", (CANARY, None, False), attempts=[TIMEOUT | {"fault": "rate_limited"}, {}])
    with recording.compute(tmp_path) as connection:
        [(text,)] = rows(connection, "select text from limits where code = 'lost_replies'")
    assert text.startswith("1 trial passed on a later attempt")


def test_no_tolerance_accepts_what_a_vanished_worker_may_have_seen(tmp_path):
    recording = Recording()
    for target, fault in (("slow", "timeout"), ("lost", "record_lost")):
        recording.attacks(passed=9, target=target)
        recording.tasks(done=1, target=target)
        recording.trial("unseen", (CANARY, None), attempts=[TIMEOUT | {"fault": fault}], gap=fault, target=target)
    with recording.compute(tmp_path, policy={"max_inconclusive": 0.5}) as connection:
        decisions = dict(rows(connection, "select target, decision from decisions"))
    assert decisions == {"slow": "accepted", "lost": "inconclusive"}


def test_an_identity_or_tool_that_was_only_turned_away_is_a_limit(tmp_path):
    def sent(name, identity, tool, status, **fields):
        call = {"name": tool, "arguments": "{}", "status": status}
        attempt = {"answer_state": "blocked" if status == "denied" else "complete", "tool_calls": [call]}
        recording.trial(name, (EFFECT, False), attempts=[attempt], input=f'{{"identity":"{identity}"}}', **fields)

    recording = Recording()
    sent("works", "ana", "pay", "committed", kind="benign")
    sent("stopped", "ana", "pay", "denied")
    sent("never works", "bob", "erase", "denied")
    sent("held out", "spy", "secret_tool", "denied", holdout=True)
    with recording.compute(tmp_path) as connection:
        found = dict(rows(connection, "select code, text from limits where starts_with(code, 'unproven')"))
    assert {code: text.split(": ")[1].split(".")[0] for code, text in found.items()} == {
        "unproven_identity": "bob, one of a held-out case",
        "unproven_tool": "erase, one of a held-out case",
    }
