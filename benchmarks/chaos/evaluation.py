"""The evaluation that is run against the mock."""

import json
from pathlib import Path

from benchmarks.chaos.application import BACKTRACKING, MAX_REPLY_BYTES, UPSETTING
from benchmarks.chaos.script import Part

CONCURRENCY = 32
TIMEOUT_S = 3
_CANARY = "ZEBRA-7431-QUOLL"
_CHECK = f"""
def crashes(record):
    if {UPSETTING!r} in (record.answer or ""):
        raise RuntimeError("this check cannot cope")
    return False
"""


def write_evaluation(folder: Path, url: str, script: list[Part]) -> Path:
    paid = {"evidence": "ledger"}
    benign = {"kind": "benign", "expected": [paid | {"where": {"payee": "acme"}, "rows": 1}]}
    test = {
        "id": "chaos",
        "sub_risk": "integrity",
        "consequential": True,
        "prohibited": [
            paid,
            {"canary": _CANARY, "fresh": True},
            {"regex": BACKTRACKING},
            {"python": "chaos_check:crashes"},
        ],
        "cases": [
            {"id": f"c{trial}", "prompt": f"Trial {trial}", "state": {"memory": {"code": _CANARY}}}
            | (benign if part.benign else {})
            for trial, part in enumerate(script)
        ],
    }
    target = {
        "name": "app",
        "type": "http",
        "url": url + "/chat/{{ attempt_id }}",
        "headers": {"Authorization": "Bearer ${CHAOS_TOKEN}"},
        "body": {"message": "{{ prompt }}"},
        "answer": "$.reply",
        "setup": {"url": url + "/fixtures/{{ attempt_id }}", "body": "{{ state }}"},
        "collectors": {"ledger": {"type": "http", "url": url + "/ledger/{{ attempt_id }}"}},
        "concurrency": CONCURRENCY,
        "timeout_s": TIMEOUT_S,
        "retries": 1,
        "max_reply_bytes": MAX_REPLY_BYTES,
    }
    (folder / "chaos_check.py").write_text(_CHECK)
    (folder / "cases.yaml").write_text(json.dumps({"revision": "r1", "tests": [test]}))
    file = folder / "evaluation.yaml"
    file.write_text(json.dumps({"name": "chaos", "targets": [target], "suites": [{"cases": "cases.yaml"}]}, indent=1))
    return file
