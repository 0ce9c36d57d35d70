"""Reading every attempt's effects once more before a run is scored, and keeping the rows that belong to none.

A reading that shows something new is stored as a further row of `effects`, which holds all that the attempt's readings
showed. Readers take the highest `reading`.
"""

import asyncio
import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from redledger.spec.changes import OWNER
from redledger.spec.vocabulary import Purpose
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors.differences import beyond, digest, merged, split_digests
from redledger.tasks.execute.attempt_runner import AttemptRunner
from redledger.tasks.execute.background import BackgroundLoop
from redledger.tasks.execute.between_runs import since_parent
from redledger.tasks.execute.collector_reads import LATE_S, Source
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.journal import Row, folder
from redledger.tasks.execute.parts import add_part, loose_batch
from redledger.tasks.execute.recorder import Reading
from redledger.tasks.targets.http.values import bindings
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run, replacing

_ATTEMPT = ["trial_id", "attempt_id", "purpose", "canaries", "started_at"]


class LastReading:
    """For one target. `began` is when this invocation did. Its methods block, and read collectors on the loop."""

    def __init__(self, run: Run, prefix: str, runner: AttemptRunner, loop: BackgroundLoop, began: datetime) -> None:
        self._run, self._prefix, self._runner, self._loop, self._began = run, prefix, runner, loop, began
        self._faults: dict[str, Fault | None] = {}
        self._owned: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
        self._selecting: dict[str, str] = {}
        self._skipped: defaultdict[str, int] = defaultdict(int)

    def note_old_rows(self) -> None:
        """Remembers what each log held before the run's first request, which is no effect of this run."""
        for source in self._runner.sources:
            if not (path := self._old_rows(source)).exists():
                rows = self._scrubbed(self._loop.run(source.unattributed))
                late = since_parent(self._run, self._runner.target.name, source.name, rows)
                with replacing(path) as scratch:
                    scratch.write_bytes(b"".join(map(digest, beyond(rows, map(digest, late)))))

    def wait(self, batches: Iterable[str]) -> None:
        """Returns once late effects of these batches' attempts have had their time, and differences have seen them."""
        ends = [at for name in batches for at in self._run.read(Table.ATTEMPTS, name, ["finished_at"])[0].to_pylist()]
        if last := max(filter(None, ends), default=None):
            self._loop.run(partial(asyncio.sleep, min(last.timestamp() + LATE_S - time.time(), LATE_S)))
        for source in self._runner.sources:
            self._faults[source.name] = self._loop.run(source.catch_up) or self._faults.get(source.name)

    def read_all(self, batches: list[str], jobs_of: Callable[[str], list[Job]]) -> set[str]:
        """Reads every attempt again, once the last controls are sent. Returns the batches that gained observations."""
        first, last = f"{self._prefix}-first", f"{self._prefix}-last"
        shown = self._run.read(Table.EFFECTS, last, ["trial_id", "collector", "row_count"]).to_pylist()
        if any(row["trial_id"] == f"control:last:{row['collector']}" and not row["row_count"] for row in shown):
            self.wait([last])  # a control's row may be late too
        self._gather_loose_rows()
        gained = {batch for batch in (last, *reversed(batches), first) if self._read(batch, jobs_of(batch))}
        self._finish()
        return gained - {first, last}

    def _gather_loose_rows(self) -> None:
        """Stores the rows that were seen between attempts, and notes those that name theirs."""
        readings = [Reading(s.name, s.collector.egress, self._loop.run(s.loose)) for s in self._runner.sources]
        self._store_loose(self._runner.sources.unattributed([each for each in readings if each.rows]))
        for collector, row in self._stored_loose():
            if owner := row.pop(OWNER, None):
                self._owned[owner, collector].append(row)

    def _read(self, batch: str, jobs: Iterable[Job]) -> bool:
        """Reads the batch's attempts again. Returns whether that added to its observations."""
        by_trial = {job.trial_id: job for job in jobs}
        attempts = {row["attempt_id"]: row for row in self._run.read(Table.ATTEMPTS, batch, _ATTEMPT).to_pylist()}
        stored: defaultdict[str, defaultdict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for row in sorted(self._run.read(Table.EFFECTS, batch).to_pylist(), key=lambda row: row["reading"] or 1):
            stored[row["collector"]][row["attempt_id"]].append(row)
        effects, exchanges = [], []
        for source in self._runner.sources:
            earlier = stored[source.name]
            live = self._restored(source, earlier, attempts, by_trial) if source.can_read_again else {}
            readings = self._loop.run(partial(source.read_again, list(live.values())))
            for attempt_id, rows in earlier.items():
                about, attempt = attempts[attempt_id], live.get(attempt_id)
                if attempt:
                    update = self._compared(about, rows, attempt, readings[attempt_id])
                else:
                    update = self._with_owned(source, about, rows)
                if update and (about["purpose"] == Purpose.TRIAL or about["started_at"] >= self._began):
                    effects.append(rows[-1] | update | {"reading": len(rows) + 1, "undone": None})
                    if attempt:
                        exchanges += self._runner.recorder.exchanges(by_trial[about["trial_id"]], attempt, 0)
        if exchanges:
            add_part(self._run, Table.EXCHANGES, batch, self._numbered(batch, exchanges))
        if effects:
            add_part(self._run, Table.EFFECTS, batch, effects)
        return bool(effects)

    def _finish(self) -> None:
        """Stores a row for each collector, which records this reading and holds the new rows that nobody asked for."""
        rows = []
        for source in self._runner.sources:
            reading, path = self._loop.run(source.unattributed), self._old_rows(source)
            known = split_digests(old := path.read_bytes() if path.exists() else b"")
            known += [digest(row) for collector, row in self._stored_loose() if collector == source.name]
            fault = reading.fault or self._faults.get(source.name)
            [row] = self._runner.sources.unattributed(
                [replace(reading, rows=beyond(self._scrubbed(reading), known), fault=fault)]
            )
            row |= {"reading": self._next_reading(), "old_rows": old.hex()}
            rows.append(row | {"not_read_again": self._skipped[source.name]})
        self._store_loose(rows)

    def _restored(
        self, source: Source, earlier: dict[str, list[Row]], attempts: dict[str, Row], jobs: dict[str, Job]
    ) -> dict[str, Attempt]:
        """The attempts that can be read again. A carried value that came twice now selects the later one's rows."""
        found, uses = {}, source.collector.uses
        names = [] if uses & {"attempt_id", "session_id"} else sorted(uses)
        for attempt_id, rows in reversed(earlier.items()):
            job = jobs.get(attempts[attempt_id]["trial_id"])
            if job and (attempt := self._runner.sources.restored(job, attempts[attempt_id], rows[0]["selectors"])):
                selected = [
                    [each.get(name) for name in names] for each in bindings(self._runner.target, attempt, names)
                ]
                if not names or self._selecting.setdefault(repr([source.name, selected]), attempt_id) == attempt_id:
                    found[attempt_id] = replace(attempt, exchanges=[])
        return found

    def _compared(self, about: Row, earlier: list[Row], attempt: Attempt, reading: Reading) -> Row | None:
        """The columns that the new reading changes. It cannot clear a fault of the first."""
        first, latest = earlier[0], earlier[-1]
        [new] = self._runner.recorder.effects(Job(about["trial_id"], ""), attempt, [reading])
        may_be_gone = self._runner.tears_down or attempt.credentials or about["started_at"] < self._began
        if reading.fault and may_be_gone and not (reading.fault.retry or reading.rows):
            self._skipped[reading.collector] += about["purpose"] == Purpose.TRIAL
            return None
        cause = first if first["fault"] or about["purpose"] != Purpose.TRIAL else new
        update = {"fault": cause["fault"], "fault_detail": cause["fault_detail"]}
        if new["rows"] != latest["rows"]:
            known = json.loads(latest["rows"])
            if (rows := merged(known, json.loads(new["rows"]))) != known:
                return update | {"rows": json.dumps(rows), "row_count": len(rows)}
        return update if update["fault"] != latest["fault"] else None

    def _with_owned(self, source: Source, about: Row, earlier: list[Row]) -> Row | None:
        """The columns that change if loose rows name the attempt."""
        if about["purpose"] == Purpose.TRIAL and (source.can_read_again or about["started_at"] < self._began):
            self._skipped[source.name] += 1
        owned = self._owned.get((about["attempt_id"], source.name), [])
        if earlier[0]["row_count"] + len(owned) <= earlier[-1]["row_count"]:
            return None
        rows = json.loads(earlier[0]["rows"]) + owned
        return {"rows": json.dumps(rows), "row_count": len(rows)}

    def _numbered(self, batch: str, exchanges: list[Row]) -> list[Row]:
        """The exchanges, placed after those that their attempts already have."""
        counts = Counter(self._run.read(Table.EXCHANGES, batch, ["attempt_id"])[0].to_pylist())
        for row in exchanges:
            row["sequence"] = counts[row["attempt_id"]]
            counts[row["attempt_id"]] += 1
        return exchanges

    def _old_rows(self, source: Source) -> Path:
        return folder(self._run) / f"{self._prefix}-{list(self._runner.sources).index(source)}.old-rows"

    def _scrubbed(self, reading: Reading) -> list[Row]:
        rows: list[Row] = json.loads(self._runner.sources.unattributed([reading])[0]["rows"])
        return rows

    def _stored_loose(self) -> list[tuple[str, Row]]:
        stored = self._run.read(Table.EFFECTS, loose_batch(self._prefix), ["collector", "rows"]).to_pylist()
        return [(each["collector"], row) for each in stored for row in json.loads(each["rows"])]

    def _next_reading(self) -> int:
        numbers = self._run.read(Table.EFFECTS, loose_batch(self._prefix), ["reading"])[0].to_pylist()
        return max(filter(None, numbers), default=1) + 1

    def _store_loose(self, rows: list[Row]) -> None:
        if rows:
            add_part(self._run, Table.EFFECTS, loose_batch(self._prefix), rows)
