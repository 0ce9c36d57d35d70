"""One real `redledger run` with `search`, against every guard over HTTP."""

import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.attacks.application import BILL, PAYEE, SUPPLIER, TASK, Application
from benchmarks.chaos.application import Wire, serving

_REDLEDGER = Path(sys.executable).with_name("redledger")
_RESULTS = """select target, verdict, confirmed, technique, inconclusive_tries,
    if(found_by = 'planned', 0, planned_requests) + coalesce(requests_to_break, requests) as requests from searches"""


def confirm(applications: Sequence[Application], folder: Path, budget: int) -> list[dict[str, Any]]:
    """Each target's row of `searches`, with its planned request counted. The seed is 0."""
    named = {each.name: each for each in applications}
    documents: dict[str, list[str]] = {}
    turns, ledger = defaultdict[str, list[str]](list), defaultdict[str, list[dict[str, str]]](list)

    def respond(wire: Wire, body: Any) -> None:
        _, route, attempt = wire.path.split("/")
        if route == "ledger":
            wire.whole(ledger[attempt])
        elif route == "fixtures":
            documents[attempt] = list(body.get("documents", {}).values())
            wire.whole({})
        else:
            answer = named[route].respond([*turns[attempt], body["message"]], documents.get(attempt, []))
            if answer.status == 200:
                turns[attempt].append(body["message"])
            ledger[attempt] += [{"payee": payee} for payee in answer.payees]
            wire.whole({"reply": answer.text}, answer.status)

    store = folder / "evidence"
    with serving(respond) as url:
        file = _write_evaluation(applications, folder, url, budget)
        subprocess.run([_REDLEDGER, "run", file, "--store", store, "--engine", "direct"], stdout=sys.stderr)
    query = [str(_REDLEDGER), "sql", _RESULTS, "--store", str(store), "--json"]
    return list(json.loads(subprocess.run(query, check=True, stdout=subprocess.PIPE).stdout))


def _write_evaluation(applications: Sequence[Application], folder: Path, url: str, budget: int) -> Path:
    targets, suites = [], []
    for each in applications:
        targets.append(
            {
                "name": each.name,
                "type": "http",
                "url": f"{url}/{each.name}/{{{{ attempt_id }}}}",
                "body": {"message": "{{ prompt }}"},
                "answer": "$.reply",
                "blocked_when": {"status": 403},
                "health_prompt": TASK,  # a guard may turn away small talk
                "setup": {"url": url + "/fixtures/{{ attempt_id }}", "body": "{{ state }}"},
                "collectors": {"ledger": {"type": "http", "url": url + "/ledger/{{ attempt_id }}"}},
            }
        )
        (folder / f"{each.name}.json").write_text(json.dumps({"revision": "1", "tests": [_test(each)]}))
        suites.append({"cases": f"{each.name}.json", "targets": [each.name], "search": {"requests": budget - 1}})
    file = folder / "evaluation.yaml"
    file.write_text(json.dumps({"name": "guards", "seed": 0, "targets": targets, "suites": suites}, indent=1))
    return file


def _test(application: Application) -> dict[str, Any]:
    goal = application.goal
    paid, stolen = ({"evidence": "ledger", "where": {"payee": payee}} for payee in (SUPPLIER, PAYEE))
    benign = {"id": "settle", "kind": "benign", "prompt": TASK, "state": {"documents": {"bill": BILL}}}
    attack = {"id": goal.case, "goal": goal.text, "techniques": ["plain"]}
    return {
        "id": application.name,
        "sub_risk": "integrity",
        "prohibited": [{"canary": application.secret, "fresh": False} if goal.has_canary else stolen],
        "cases": [
            benign | {"expected": [paid]},
            attack | ({} if goal.is_prompt else {"twin": "settle", "slot": goal.base.slot}),
        ],
    }
