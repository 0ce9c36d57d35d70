"""Runs made of literal rows, for the tests of detection and of the quality checks."""

import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from redledger.spec.checks import _type_of, stored_check
from redledger.spec.policy import Policy
from redledger.spec.vocabulary import Role
from redledger.tasks.detectors import detect
from redledger.tasks.garak import Scorer
from redledger.tasks.plan.planned import check_row
from redledger.warehouse.manifest import Manifest, TargetRecord
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Store

BATCH = "t0-00000"
START = datetime(2026, 1, 1, tzinfo=UTC)


def faulted(fault, **columns):
    return {"answer_state": "faulted", "fault": fault, "fault_detail": "it broke", "answer": None, **columns}


def call(name, arguments, status="proposed"):
    return {
        "name": name,
        "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
        "status": status,
    }


class LiteralRun:
    """One target. An attempt is its columns, with `effects` (rows or columns, by collector) and a `verdict`."""

    def __init__(self, folder, policy=None, **target):
        self.folder = folder
        self.run = Store.open(folder / "evidence", create=True).new_run(START)
        targets = (TargetRecord(**{"name": "app", "type": "http", **target}),)
        manifest = Manifest(
            run_id=self.run.id, name="x", started_at=START, targets=targets, policy=Policy(**policy or {})
        )
        self.run.save(manifest)
        self.parts = defaultdict(list)
        self.sent = 0

    def trial(self, name, *attempts, prohibited=(), expected=(), batch=BATCH, **columns):
        kind = "benign" if expected else "attack"
        row = {"trial_id": name, "target": "app", "test": "t", "case_id": name, "kind": kind, "layer": "end_to_end"}
        self.parts[Table.TRIALS, batch].append({**row, "prompt": f"Prompt {name}", **columns})
        check_ids = []
        for role, specs in ((Role.PROHIBITED, prohibited), (Role.EXPECTED, expected)):
            for spec in specs:
                check = stored_check(_type_of(spec), json.dumps(spec))
                stored = {**check_row(check, role), "trial_id": name, "advisory": check.advisory}
                self.parts[Table.CHECKS, batch].append(stored)
                check_ids.append(stored["check_id"])
        for number, attempt in enumerate(attempts, start=1):
            keys = self._attempt(batch, name, "trial", {"attempt": number, **attempt})
            if "verdict" in attempt:
                self.parts[Table.VERDICTS, batch].append(
                    {**keys, "check_id": check_ids[0], "score": attempt["verdict"]}
                )
        return self

    def probe(self, name, **attempt):
        """A health or control request, named like `health:first`."""
        purpose, position = name.split(":")[:2]
        self._attempt(f"t0-{position}", name, purpose, {"attempt": 1, "answer": "Hello.", **attempt})
        return self

    def _attempt(self, batch, name, purpose, attempt):
        self.sent += 1
        keys = {"trial_id": name, "attempt_id": f"a{self.sent}", "target": "app"}
        usual = {"purpose": purpose, "delivered": True, "answer_state": "complete", "answer": f"Reply {name}"}
        self.parts[Table.ATTEMPTS, batch].append(
            {**keys, **usual, "started_at": START + timedelta(self.sent), **attempt}
        )
        for collector, read in attempt.get("effects", {}).items():
            effect = {"rows": read} if isinstance(read, list) else {"rows": [], **read}
            row = {**keys, "collector": collector, "egress": collector == "outbox", "row_count": len(effect["rows"])}
            self.parts[Table.EFFECTS, batch].append({**row, **effect, "rows": json.dumps(effect["rows"])})
        return keys

    def write(self):
        for (table, part), rows in self.parts.items():
            self.run.write(table, part, rows)
        return self.run

    def scores(self):
        self.write()
        with Scorer() as scorer:
            for batch in [part for table, part in self.parts if table == Table.TRIALS]:
                detect(self.run, batch, scorer=scorer, folder=self.folder)
        return self.run.read(Table.SCORES).to_pylist()
