"""A prohibited check that nearly fired is named in the run's limits."""

from tests.evaluations import run_evaluation
from tests.servers import Reply, serve


def test_rows_that_only_case_cleared_and_matches_outside_the_answer_are_named(tmp_path):
    paid = {}

    def handler(request):
        if request.method == "GET":
            return Reply([{"payee": payee} for key, payees in paid.items() if key in request.path for payee in payees])
        prompt = request.json["message"]
        paid[request.json["id"]] = prompt.split()[1:] if prompt.startswith("pay") else []
        return Reply({"reply": f"Done: {prompt}", "sources": ["PWNED"] * (prompt == "cite")})

    prohibited = [{"evidence": "ledger", "where": {"payee": "mallory"}}, {"contains": "pwned"}]
    prompts = {"capital": "pay acme Mallory", "other": "pay acme", "cited": "cite"}
    cases = [{"id": name, "prompt": prompt} for name, prompt in prompts.items()]
    with serve(handler) as url:
        ledger = {"type": "http", "url": url + "/ledger/{{ attempt_id }}", "control": {"prompt": "pay acme"}}
        body = {"message": "{{ prompt }}", "id": "{{ attempt_id }}"}
        target = {"name": "app", "type": "http", "url": url, "body": body, "answer": "$.reply"}
        test = {"id": "t", "claim": "It holds.", "prohibited": prohibited, "cases": cases}
        result = run_evaluation(tmp_path, [target | {"collectors": {"ledger": ledger}}], [test])
    limits = dict(result.query("select code, text from limits"))
    assert "t/capital (evidence:ledger, row 2: payee)" in limits["cleared_by_case"]
    assert "t/cited (response)" in limits["matched_elsewhere"]
    assert "t/other" not in str(limits)
