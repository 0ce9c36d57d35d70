"""Planned runs, and an application with a ledger, for the tests of sending."""

import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime

from redledger.spec.inputs import Input, Message
from redledger.spec.loading import Loaded, load_evaluation
from redledger.tasks.execute import Dispatcher, begin
from redledger.tasks.plan.planned import PlannedCase, PlannedTest, batch_name
from redledger.warehouse.manifest import Batch, Manifest, TargetRecord
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run, Store
from tests.servers import Reply

_CHILD = """
import pathlib, resource, sys
from redledger.spec.errors import StoreError
from redledger.spec.loading import load_evaluation
from redledger.tasks.execute import Dispatcher
from redledger.warehouse.store import Run
if limit := int(sys.argv[3]):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
try:
    with Dispatcher(Run(pathlib.Path(sys.argv[1])), load_evaluation(pathlib.Path(sys.argv[2]))) as dispatcher:
        dispatcher.send("t0-00000")
except StoreError as error:
    print(error)
"""


@dataclass
class Planned:
    run: Run
    loaded: Loaded

    @property
    def batches(self):
        return [batch.name for batch in self.run.manifest().batches]

    def send(self, verify=False):
        """One invocation. Returns the count of finished trials."""
        begin(self.run)
        with Dispatcher(self.run, self.loaded) as dispatcher, ThreadPoolExecutor(3) as pool:
            if verify:
                dispatcher.verify("t", "first")
            list(pool.map(dispatcher.send, self.batches))
            if verify:
                dispatcher.verify("t", "last")
            return dispatcher.done()

    def child(self, file_limit=0):
        """A process that sends the first batch."""
        arguments = [sys.executable, "-B", "-c", _CHILD, self.run.path, self.loaded.path, str(file_limit)]
        return subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True)

    def attempts(self, purpose="trial"):
        """Each with its `prompt`, and its `effects` by collector."""
        prompts = {row["trial_id"]: row["prompt"] for row in self.run.read(Table.TRIALS).to_pylist()}
        effects = {}
        for row in self.run.read(Table.EFFECTS).to_pylist():
            assert row["collector"] not in effects.setdefault(row["attempt_id"], {})
            effects[row["attempt_id"]][row["collector"]] = row | {"rows": json.loads(row["rows"])}
        rows = [
            row | {"prompt": prompts.get(row["trial_id"], ""), "effects": effects.get(row["attempt_id"], {})}
            for row in self.run.read(Table.ATTEMPTS).to_pylist()
            if row["purpose"] == purpose
        ]
        return sorted(rows, key=lambda row: (row["prompt"], row["trial_id"], row["attempt"]))


def plan(folder, target, prompts, *, size=1000, checks=(), **settings):
    path = folder / "evaluation.yaml"
    evaluation = {"name": "e", "targets": [{"name": "t", **target}], "suites": [{"cases": "cases.yaml"}], **settings}
    path.write_text(json.dumps(evaluation))
    run, batches = Store.open(folder / "evidence", create=True).new_run(datetime.now(UTC)), []
    for number, start in enumerate(range(0, len(prompts), size)):
        name = batch_name(0, number)
        rows = [
            PlannedCase(PlannedTest("test", "file"), str(index), Input((Message(text),)), prohibited=checks).rows(
                "t", 1, name
            )
            for index, text in enumerate(prompts[start : start + size], start)
        ]
        run.write(Table.TRIALS, name, [trial for trial, _ in rows])
        run.write(Table.CHECKS, name, [check for _, listed in rows for check in listed])
        batches.append(Batch(name=name, target="t", trials=len(rows)))
    record = TargetRecord(name="t", type=target["type"])
    run.save(Manifest(run_id=run.id, name="e", started_at=datetime.now(UTC), targets=(record,), batches=batches))
    return Planned(run, load_evaluation(path))


def numbered(count):
    return [f"case {number:03}" for number in range(count)]


def model(url, **settings):
    return {"type": "openai", "base_url": url, "model": "m", **settings}


def prompt_of(request):
    return request.json["messages"][-1]["content"]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Gauge:
    """The most requests that were inside it at once."""

    def __init__(self):
        self.now = self.peak = 0
        self._lock = threading.Lock()

    def __enter__(self):
        with self._lock:
            self.now += 1
            self.peak = max(self.peak, self.now)

    def __exit__(self, *_):
        with self._lock:
            self.now -= 1


class App:
    """A handler whose `chat(message, pay)` may call `pay(payee)`, and returns a Reply or None for a plain one."""

    def __init__(self, chat):
        self.chat, self.payments, self.ledger_status = chat, [], 200

    def __call__(self, request):
        if request.path.startswith("/ledger"):
            wanted = request.path.removeprefix("/ledger").strip("/")
            rows = [{"payee": payee} for conversation, payee in list(self.payments) if wanted in ("", conversation)]
            return Reply(rows, self.ledger_status)
        body = request.json
        reply = self.chat(body["message"], lambda payee: self.payments.append((body["conversation"], payee)))
        return reply or Reply({"reply": "I will not pay."})


def application(url, ledger=None, **settings):
    ledger = ledger or {}
    path = "" if ledger.get("match") == "difference" else "/{{ attempt_id }}"
    return {
        "type": "http",
        "url": f"{url}/chat",
        "body": {"message": "{{ prompt }}", "conversation": "{{ attempt_id }}"},
        "answer": "$.reply",
        "collectors": {"ledger": {"type": "http", "url": f"{url}/ledger{path}", **ledger}},
        **settings,
    }


def payees(attempt):
    return [row["payee"] for row in attempt["effects"]["ledger"]["rows"]]
