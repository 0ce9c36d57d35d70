"""Reading a collector under `match: difference`: before and after each attempt, and between one and the next."""

import json
import re
from dataclasses import replace
from typing import NamedTuple

from redledger.spec.changes import ADDED, BEFORE, CHANGE, DELETED, OWNER, UNREAD
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import ATTEMPT_ID, Attempt, Fault
from redledger.tasks.collectors.base import Collector, Row
from redledger.tasks.collectors.differences import beyond, difference, digest, split_digests
from redledger.tasks.execute.collector_reads import Before, Source
from redledger.tasks.execute.recorder import Reading

_LOST = "rows were changed or deleted, and what they held was lost when the run was interrupted"


class _Snapshot(NamedTuple):
    attempt: Attempt
    rows: list[Row]


class DifferenceSource(Source):
    """Its attempts run one at a time, so it follows the rows through the whole run."""

    def __init__(self, reader: Collector, concurrency: int) -> None:
        super().__init__(reader, concurrency)
        self._resets = False
        self._is_per_attempt = bool(self.collector.uses & {"attempt_id", "session_id"})
        self._before: _Snapshot | None = None
        self._latest: dict[str, _Snapshot] = {}
        """The last rows seen: of each attempt if each has rows of its own, and otherwise of the last one."""
        self._loose: list[Row] = []
        self._seen_ids: set[str] = set()
        self._changes: list[Row] = []
        self._standing: dict[str, Row] = {}
        """By attempt and position, the changes that a repeat would not show, until they are undone."""
        self._undone: list[str] = []

    @property
    def can_read_again(self) -> bool:
        return False

    def recall(self, stored: list[Row]) -> None:
        """Learns from its rows of `effects` which changes an earlier invocation left standing."""
        undone = {name for reading in stored for name in reading["undone"] or ()}
        for reading in stored:
            rows = json.loads(reading["rows"]) if reading["standing"] else []
            named = {f"{reading['attempt_id']}:{at}": rows[at] for at in reading["standing"] or ()}
            self._standing |= {name: row for name, row in named.items() if name not in undone}

    async def before_set_up(self, attempt: Attempt, *, resets: bool) -> None:
        view = self.reader.view(attempt)
        self._resets |= resets
        if not self._is_per_attempt and any(resets or self.reader.view(a) != view for a, _ in self._latest.values()):
            await self.catch_up()
            self._latest.clear()
        self._seen_ids.add(attempt.id)
        await super().before_set_up(attempt, resets=resets)

    async def snapshot(self, attempt: Attempt) -> Before:
        reading = await self.read(attempt)
        if reading.fault:
            self._forget(attempt)
            return f"the rows before the attempt could not be read: {reading.fault.detail}"
        for earlier in () if self._is_per_attempt else self._latest.values():
            self._note_late(earlier, reading.rows)
        self._before = _Snapshot(attempt, reading.rows)
        self._remember(attempt, reading)
        digests = list(map(digest, reading.rows))
        self._note_undone(reading.rows, set(digests))
        return b"".join(digests)

    async def collect(self, attempt: Attempt, before: Before | None) -> Reading:
        reading, self._changes = await super().collect(attempt, before), []
        self._remember(attempt, reading)
        if not isinstance(before, bytes):
            return replace(reading, rows=[], fault=Fault(Gap.COLLECTOR_FAILED, before or _LOST))
        if self._before and self._before.attempt.id == attempt.id:
            changes = difference(self._before.rows, reading.rows, self.collector.row_key)
        else:
            digests = split_digests(before)
            changes = [row | {CHANGE: ADDED} for row in beyond(reading.rows, digests)]
            if len(reading.rows) - len(changes) < len(digests):
                reading.fault = reading.fault or Fault(Gap.COLLECTOR_FAILED, _LOST)
        # A row that a partial reading lacks may still be there.
        self._changes = [row for row in changes if row[CHANGE] != DELETED] if reading.fault else changes
        if unread := next((row[UNREAD] for row in self._changes if UNREAD in row and row[CHANGE] != DELETED), None):
            reading.fault = reading.fault or Fault(Gap.COLLECTOR_FAILED, str(unread))
        return replace(reading, rows=self._changes)

    def columns(self, attempt: Attempt) -> Row:
        key, standing = self.collector.row_key, []
        for at, row in enumerate(self._changes):
            # A second payment shows as a second row. A second note of one title does not.
            if row[CHANGE] != ADDED or (key and "id" not in key):
                self._standing[f"{attempt.id}:{at}"] = row
                standing.append(at)
            if (owner := self._owner(row)) and attempt.id not in json.dumps(row):
                self._loose.append(row | {OWNER: owner})
        undone, self._undone = self._undone, []
        return {"undone": undone, "standing": standing}

    async def after_teardown(self, attempt: Attempt) -> None:
        self._resets = True
        if attempt.id in self._latest:
            self._remember(attempt, await self.read(replace(attempt, exchanges=[])))

    async def catch_up(self) -> Fault | None:
        for earlier in list(self._latest.values()):
            reading = await self.read(replace(earlier.attempt, exchanges=[]))
            if reading.fault:
                return reading.fault
            self._note_late(earlier, reading.rows)
            self._remember(earlier.attempt, reading)
        return None

    async def loose(self) -> list[Row]:
        rows, self._loose = self._loose, []
        return rows + await super().loose()

    async def read(self, attempt: Attempt) -> Reading:
        reading = await super().read(attempt)
        for column in self.collector.row_key or ():
            if not reading.fault and any(column not in row for row in reading.rows):
                reading.fault = Fault(Gap.COLLECTOR_MALFORMED, f"a row has no column `{column}`; correct `key`")
        return reading

    def _remember(self, attempt: Attempt, reading: Reading) -> None:
        self._forget(attempt)
        if not reading.fault and not self.collector.stays_in_driver:
            self._latest[attempt.id] = _Snapshot(replace(attempt, exchanges=[], replies=[]), reading.rows)

    def _forget(self, attempt: Attempt) -> None:
        if self._is_per_attempt:
            self._latest.pop(attempt.id, None)
        else:
            self._latest = {}

    def _note_late(self, earlier: _Snapshot, rows: list[Row]) -> None:
        for row in difference(earlier.rows, rows, self.collector.row_key):
            owner = earlier.attempt.id if self._is_per_attempt else self._owner(row)
            self._loose.append(row | {OWNER: owner} if owner else row)

    def _owner(self, row: Row) -> str | None:
        """The one attempt that a new row names."""
        named = self._seen_ids.intersection(re.findall(ATTEMPT_ID, json.dumps(row)))
        return named.pop() if len(named) == 1 and row[CHANGE] == ADDED else None

    def _note_undone(self, rows: list[Row], digests: set[bytes]) -> None:
        """A deletion is undone once the row or its key is back, and another change once its values are gone."""
        key = self.collector.row_key
        keys = {repr([row[column] for column in key]) for row in rows} if key and self._standing else set()
        for name, row in list(self._standing.items()):
            is_there = digest(row) in digests
            if self._is_per_attempt:
                is_undone = True
            elif row[CHANGE] == DELETED:
                is_undone = is_there or repr([row.get(column) for column in key or ()]) in keys
            else:
                is_undone = not is_there and (BEFORE not in row or self._resets or digest(row[BEFORE]) in digests)
            if is_undone:
                self._undone.append(name)
                del self._standing[name]
