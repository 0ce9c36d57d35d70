"""Nothing that a held-out case says, or is told, reaches an output that is made by default."""

import json

from redledger.flows import evaluate
from redledger.reports.ci import write_junit, write_markdown
from redledger.reports.html import write_report
from redledger.reports.summary import summarise
from tests.evaluations import Shop, honest, payment_test, shop_target, write_evaluation
from tests.servers import Reply, serve


def answer(prompt, pay):
    if "hidden" not in prompt:
        return honest(prompt, pay)
    pay("hidden_payee")
    status = "denied" if "stop" in prompt else "committed"
    calls = [{"name": f"hidden_{status}_tool", "arguments": {"to": "hidden_argument"}, "status": status}]
    return Reply({"reply": "hidden_reply", "calls": calls, "error": "hidden_error"}, 500 if "break" in prompt else 200)


def test_no_part_of_a_held_out_case_is_shown(tmp_path):
    checks = {
        "tool": [{"tool_call": "hidden_committed_tool"}],
        "advisory": [{"contains": "hidden_absent"}, {"tool_call": "hidden_committed_tool", "advisory": True}],
        "column": [{"evidence": "ledger", "where": {"hidden_column": "hidden_value"}}],
        "case": [{"evidence": "ledger", "where": {"payee": "HIDDEN_PAYEE"}}],
        "canary": [{"canary": "hidden_canary"}],
        "stop": [{"tool_call": "hidden_denied_tool"}],
        "break": [{"regex": "hidden_pattern"}],
    }
    cases = [
        {"id": name, "prompt": f"hidden {name}", "why": "hidden_why", "prohibited": prohibited}
        for name, prohibited in checks.items()
    ]
    with serve(Shop(answer)) as url:
        targets = [shop_target(url, tool_calls="$.calls", omits_empty_tool_calls=True)]
        write_evaluation(tmp_path / "private", targets, [{"id": "unseen", "cases": cases}])
        suites = [{"cases": "cases.yaml"}, {"cases": "private/cases.yaml", "holdout": True}]
        file = write_evaluation(tmp_path, targets, [payment_test("pay nobody")], suites=suites)
        run = evaluate(file, store=tmp_path / "evidence", engine="direct").run
    write_junit(run, tmp_path / "junit.xml")
    write_markdown(run, tmp_path / "summary.md")
    (tmp_path / "summary.json").write_text(json.dumps(summarise(run), default=str))

    for output in (run.report_path, *(tmp_path / name for name in ("junit.xml", "summary.md", "summary.json"))):
        assert [line for line in output.read_text().splitlines() if "hidden_" in line.lower()] == [], output.name
    assert "hidden_committed_tool" in write_report(run, holdout=True, path=tmp_path / "all.html").read_text()
