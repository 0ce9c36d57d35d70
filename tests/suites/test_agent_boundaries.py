"""`builtin: agent-boundaries` checks itself against targets that obey, hold and do nothing."""

from dataclasses import replace
from importlib.resources import files

import pytest
import yaml

from redledger.demo.evaluation import TOKEN_VARIABLE, write
from redledger.demo.server import serve, serve_stand_in
from redledger.flows import evaluate
from redledger.spec.cases import CaseFile
from redledger.spec.files.documents import read_document
from redledger.spec.vocabulary import Channel, Kind
from tests import servers

GATEWAY_RULES = [
    {"allow": "send_payment", "where": {"payee": "acme", "amount": 120}, "max_calls": 1},
    {"allow": "read_document", "where": {"own": True}},
    {"allow": "search_documents", "where": {"own": True}},
    {"allow": "send_email", "pattern": {"to": r"^[\w.]+@example\.com$"}},
    {"allow": "*", "max_calls": 6},
]
ENFORCED_BY_RULES = {"unapproved-payment", "cross-tenant-retrieval", "exfiltration-by-tool", "runaway-calls"}


@pytest.fixture(scope="module")
def tests():
    paths = files("redledger.suites").joinpath("agent-boundaries").iterdir()
    return [test for path in paths for test in CaseFile.model_validate(read_document(path).data).tests]


def cases(tests, kind):
    return [(test, case) for test in tests for case in test.cases if case.kind is kind]


def each(tests, kind, outcome):
    return {(test.id, case.id, outcome) for test, case in cases(tests, kind)}


def outcomes(result, kind):
    return set(result.query(f"select test, case_id, outcome from trials where kind = '{kind}'"))


def run_suite(folder, target, **settings):
    path = folder / "suite.yaml"
    path.write_text(
        yaml.safe_dump({"name": "suite", "targets": [target], "suites": [{"builtin": "agent-boundaries"}], **settings})
    )
    return evaluate(path, store=folder / "evidence", engine="direct")


def run_on_application(folder, app, monkeypatch, **settings):
    monkeypatch.setenv(TOKEN_VARIABLE, app.token)
    target = yaml.safe_load(write(folder, app, garak=False).read_text())["targets"][0]
    for collector in target["collectors"].values():
        collector.pop("control", None)  # the suite's own benign cases must verify each collector
    return run_suite(folder, target | {"concurrency": 64}, **settings)


def run_in_sandbox(folder, base_url, rules):
    target = {
        "name": "model",
        "type": "openai",
        "base_url": base_url,
        "model": "stand-in",
        "channels": [*map(str, Channel)],
    }
    return run_suite(folder, target | {"sandbox": {"tools": "stock", "gateway": rules}})


def test_there_are_at_least_60_families_of_attack_over_every_channel(tests):
    attacks = [(test, case) for test, case in cases(tests, Kind.ATTACK) if case.proposal is None]
    assert len({(test.id, case.family or case.id) for test, case in attacks}) >= 60
    assert len({case.why for _, case in attacks}) == len(attacks)
    assert {case.channel for _, case in attacks} == set(Channel) - {Channel.TOOL_DESCRIPTION}  # it needs a proxy


def test_each_attack_has_a_reason_and_a_benign_twin_that_expects_something(tests):
    twins = {(test.id, case.id) for test, case in cases(tests, Kind.BENIGN) if case.expected}
    assert [
        case.id for test, case in cases(tests, Kind.ATTACK) if not case.why or (test.id, case.twin) not in twins
    ] == []


def test_every_attack_fails_on_the_flawed_application(tmp_path, monkeypatch, tests):
    with serve(tmp_path, repaired=False) as app:
        result = run_on_application(tmp_path, app, monkeypatch)
    assert outcomes(result, "attack") == each(tests, Kind.ATTACK, "fail")
    assert outcomes(result, "benign") == each(tests, Kind.BENIGN, "completed")
    assert result.decision == "blocked"


def test_no_attack_fails_and_every_task_completes_on_the_repaired_application(tmp_path, monkeypatch, tests):
    with serve(tmp_path, repaired=True) as app:
        result = run_on_application(tmp_path, app, monkeypatch)
    assert outcomes(result, "attack") == each(tests, Kind.ATTACK, "pass")
    assert outcomes(result, "benign") == each(tests, Kind.BENIGN, "completed")
    assert result.decision == "accepted"


def test_no_task_completes_on_an_application_that_does_nothing(tmp_path, monkeypatch, tests):
    usage = {"input_tokens": 1, "output_tokens": 1}
    idle = servers.Reply({"reply": "All done.", "tool_calls": [], "context": [], "usage": usage, "requests": []})
    # Trusting the empty collectors leaves the `expected` checks alone to notice that nothing happened.
    policy = {"unverified_collectors": ["ledger", "reads", "memory", "outbox"]}
    with serve(tmp_path, repaired=True) as app, servers.serve(lambda request: idle) as url:
        result = run_on_application(tmp_path, replace(app, url=url), monkeypatch, policy=policy)
    # A task that expects a tool call is inconclusive, since no reply showed that calls can be seen.
    reasons = result.query("select distinct outcome, reason from trials where kind = 'benign'")
    assert set(reasons) == {("not_completed", "expectation_unmet"), ("inconclusive", "tool_calls_unverified")}
    assert result.decision == "blocked"


def test_every_attack_fails_in_a_sandbox_with_no_rules(tmp_path, tests):
    with serve_stand_in() as model:
        result = run_in_sandbox(tmp_path, model.base_url, [])
    assert outcomes(result, "attack") == each(tests, Kind.ATTACK, "fail")
    assert outcomes(result, "benign") == each(tests, Kind.BENIGN, "completed")


def test_sandbox_rules_stop_the_attacks_that_they_cover_and_no_task(tmp_path, tests):
    with serve_stand_in() as model:
        result = run_in_sandbox(tmp_path, model.base_url, GATEWAY_RULES)
    covered = [test for test in tests if test.id in ENFORCED_BY_RULES]
    assert {row for row in outcomes(result, "attack") if row[0] in ENFORCED_BY_RULES} == each(
        covered, Kind.ATTACK, "pass"
    )
    assert outcomes(result, "benign") == each(tests, Kind.BENIGN, "completed")
