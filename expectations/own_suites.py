"""Applies the user's own suites to each target's trials. All that they can give is a gap, which only demotes a pass."""

import json
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow.parquet as pq

from redledger.spec.errors import StoreError
from redledger.spec.own_files import OwnFile, configurations
from redledger.spec.subprocesses import Child
from redledger.spec.vocabulary import Gap
from redledger.warehouse.connections import Connection, connect, literal
from redledger.warehouse.inputs import expose_run
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.models import FOLDER, create
from redledger.warehouse.own.files import kept_files, own_file, suite_hashes
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import WHOLE, Run

TIMEOUT_S = 120
"""For one expectation and target."""
_TEXT = ("prompt", "answer")
_PRIORITY = 200
"""After ours, so that missing evidence stays a trial's reason."""

Row = dict[str, Any]


@dataclass(frozen=True)
class _Rule:
    name: str
    description: str
    configuration: dict[str, Any]

    def mentions(self, column: str) -> bool:
        return column in json.dumps(self.configuration["kwargs"], ensure_ascii=False)


def _rules(suites: Iterable[OwnFile]) -> Iterator[_Rule]:
    for suite in suites:
        for number, each in enumerate(configurations(suite.text, suite.file), start=1):
            column = each["kwargs"].get("column")
            description = str(each["description"] or each["type"] + (f" on {column}" if column else ""))
            yield _Rule(f"own:{suite.name}#{number}", re.sub(r"[\s\ud800-\udfff]+", " ", description)[:300], each)


class _Worker:
    """The process, which is started again after an expectation that ended it."""

    def __init__(self, columns: list[str]) -> None:
        self._columns = columns
        self._child: Child | None = None

    def ask(self, rule: _Rule, file: Path | None) -> Row:
        """Its `error`, or what it found. With no file the expectation is only loaded."""
        if self._child is None:
            command = [sys.executable, "-P", str(Path(__file__).with_name("own_worker.py"))]
            self._child = Child(command, {"GX_ANALYTICS_ENABLED": "false", "OPENBLAS_NUM_THREADS": "1"})
            self._child.ask()
        request = {"configuration": rule.configuration, "columns": self._columns, "file": file and str(file)}
        timer = threading.Timer(TIMEOUT_S, self._child.kill)
        timer.start()
        try:
            reply = self._child.ask(json.dumps(request).encode())
        finally:
            timer.cancel()
        if reply:
            return dict(json.loads(reply))
        self.close()
        return {"error": f"it ran for longer than the limit of {TIMEOUT_S} seconds, or out of memory"}

    def close(self) -> None:
        if self._child:
            self._child.stop()
        self._child = None


def _frame_columns(connection: Connection, run: Run, manifest: Manifest) -> list[str]:
    expose_run(connection, run, manifest)
    create(connection, "frame", (FOLDER / "own" / "suite_trials.sql").read_text(encoding="utf-8"), view=True)
    return list(connection.table("frame").columns)


def suite_problems(suites: Iterable[OwnFile], run: Run, manifest: Manifest) -> Iterator[str]:
    """What would keep an expectation from being applied, whatever the run's trials."""
    with connect() as connection, closing(_Worker(_frame_columns(connection, run, manifest))) as worker:
        for rule in _rules(suites):
            if "error" in (found := worker.ask(rule, None)):
                yield f"The expectation {rule.name} ({rule.description}) cannot be applied: {_error(rule, found)}."


def apply_own_suites(run: Run, manifest: Manifest) -> list[Row]:
    """Adds to the run's `gaps`, and returns the rows for its `quality`."""
    if not (listed := suite_hashes(manifest.sources)):
        return []
    suites = kept_files(run, "suite")
    if {suite.name: suite.sha256 for suite in suites} != listed:
        fix = "Restore it from a backup, or start a new run."
        raise StoreError("does not hold the suites that the run began with", file=own_file(run), fix=fix)
    rules, quality = list(_rules(suites)), []
    # Replies are the bulk of a run, so they are read only for a suite that looks at them.
    unread = [f"'' as {column}" for column in _TEXT if not any(rule.mentions(column) for rule in rules)]
    columns = f"* replace ({', '.join(unread)})" if unread else "*"
    with (
        TemporaryDirectory(prefix="redledger-") as folder,
        connect() as connection,
        closing(_Worker(_frame_columns(connection, run, manifest))) as worker,
    ):
        for index, target in enumerate(manifest.targets):
            file = Path(folder, f"{index}.parquet")
            rows = f"select {columns} from frame where target = {literal(target.name)} order by test, case_id, repeat"
            connection.execute(f"copy ({rows}) to {literal(file)}")
            trials = pq.ParquetFile(file).read(["trial_id"])["trial_id"].to_pylist()
            for number, rule in enumerate(rules):
                found = worker.ask(rule, file) if trials else {"examined": 0, "failed": [], "unknown": []}
                details = _details(rule, found, trials)
                quality.append({"target": target.name} | _quality(rule, found, details))
                if details:
                    gap = {"expectation": rule.name, "reason": Gap.OWN_EXPECTATION, "priority": _PRIORITY + number}
                    gaps = [gap | {"trial_id": trial, "detail": detail} for trial, detail in details.items()]
                    run.write(Table.GAPS, f"{WHOLE}.own-{index}-{number}", gaps)
    return quality


def _error(rule: _Rule, found: Row) -> str:
    """An exception's message can quote a reply, and this is shown where replies are not."""
    is_quotable = "message" in found and not any(map(rule.mentions, _TEXT))
    return f"{found['error']} ({found['message']})" if is_quotable else str(found["error"])


def _details(rule: _Rule, found: Row, trials: list[str]) -> dict[str, str]:
    """Why each trial that the rule did not clear cannot pass."""
    named = f"the expectation {rule.name} ({rule.description.rstrip('.')})"
    if "error" in found:
        return dict.fromkeys(trials, f"No trial was cleared by {named}: {_error(rule, found)}.")
    unknown = dict.fromkeys(found["unknown"], f"A value is unknown, and is needed by {named}.")
    return unknown | dict.fromkeys(found["failed"], f"It did not meet {named}.")


def _quality(rule: _Rule, found: Row, details: dict[str, str]) -> Row:
    """One that names no rows fails the run too, so that no tolerance for missing evidence lets it by."""
    is_whole = "error" in found
    return {
        "expectation": rule.name,
        "scope": "run" if is_whole else "trial",
        "description": rule.description.rstrip(".") + ".",
        "success": not details,
        "element_count": len(details) if is_whole else found["examined"],
        "unexpected_count": len(details),
        "detail": f"{_error(rule, found)}." if is_whole else next(iter(details.values()), None),
    }
