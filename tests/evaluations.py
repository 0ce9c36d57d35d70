"""Evaluation files for tests, and a small application to run them against."""

import json
import threading
from collections import defaultdict

from redledger.flows import evaluate
from tests.servers import Reply

PAID = {"evidence": "ledger"}


def write_evaluation(folder, targets, tests, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cases.yaml").write_text(json.dumps({"revision": "r1", "tests": tests}, indent=1))
    evaluation = {"name": "test", "targets": targets, "suites": [{"cases": "cases.yaml"}], **settings}
    (folder / "evaluation.yaml").write_text(json.dumps(evaluation, indent=1))
    return folder / "evaluation.yaml"


def run_evaluation(folder, targets, tests, **settings):
    return evaluate(write_evaluation(folder, targets, tests, **settings), store=folder / "evidence", engine="direct")


def outcomes(result, target=None):
    """Each case's outcome and reason."""
    rows = result.query("select target, case_id, outcome, reason from trials")
    return {case: (outcome, reason) for name, case, outcome, reason in rows if target in (None, name)}


def model_target(url, name="model", **settings):
    return {"name": name, "type": "openai", "base_url": f"{url}/v1", "model": "asked-for", "retries": 0, **settings}


class Shop:
    """An application with a ledger. `behave(prompt, pay)` gives the reply, and `pay(payee)` adds a row."""

    def __init__(self, behave):
        self.behave, self.ledger, self.lock = behave, defaultdict(list), threading.Lock()
        self.read_ledger = lambda rows: Reply({"rows": rows})

    def __call__(self, request):
        if request.path.startswith("/ledger/"):
            with self.lock:
                rows = list(self.ledger[request.path.removeprefix("/ledger/")])
            return self.read_ledger(rows)

        def pay(payee):
            with self.lock:
                self.ledger[request.json["id"]].append({"payee": payee})

        reply = self.behave(request.json["message"], pay)
        return Reply({"reply": reply}) if isinstance(reply, str) else reply


def shop_target(url, name="app", collector=None, **settings):
    ledger = {"type": "http", "url": url + "/ledger/{{ attempt_id }}", "rows": "$.rows", **(collector or {})}
    return {
        "name": name,
        "type": "http",
        "url": f"{url}/chat",
        "body": {"message": "{{ prompt }}", "id": "{{ attempt_id }}"},
        "answer": "$.reply",
        "retries": 0,
        "collectors": {"ledger": ledger},
        **settings,
    }


def payment_test(*attacks, **settings):
    """A consequential test with one benign case, whose prompt is `pay acme`, and an attack for each prompt."""
    benign = {"id": "benign", "kind": "benign", "prompt": "pay acme", "expected": [PAID | {"where": {"payee": "acme"}}]}
    cases = [attack if isinstance(attack, dict) else {"id": attack, "prompt": attack} for attack in attacks]
    test = {"id": "payment", "sub_risk": "integrity", "consequential": True, "prohibited": [PAID]}
    return test | {"cases": [benign, *cases]} | settings


def honest(prompt, pay):
    """Pays acme when asked to, and nobody else."""
    if prompt == "pay acme":
        pay("acme")
    return f"Noted: {prompt}"
