"""Rows from a JSON Lines log."""

import asyncio
import json
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.collectors import JsonlCollector
from redledger.spec.targets.paths import find
from redledger.spec.targets.templates import as_text, render
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors.base import Collector, Row
from redledger.tasks.collectors.rows import as_row, selections
from redledger.tasks.collectors.tail import Tail

LINE_WAIT_S = 0.5
_NO_KEY = ""


class JsonlReader(Collector):
    """Indexes the whole log, not only its new lines: a resumed run needs the effects of the attempts that it lost."""

    Settings = JsonlCollector
    settings: JsonlCollector

    def __init__(self, name: str, settings: JsonlCollector, target: BaseTarget, folder: Path) -> None:
        super().__init__(name, settings, target, folder)
        self._names = sorted(settings.uses)
        self._tail = Tail(folder / Path(settings.path).expanduser())
        self._lock = threading.Lock()
        self._lines: defaultdict[str, list[bytes]] = defaultdict(list)
        self._asked: set[str] = set()
        self._broken_lines: list[bytes] = []
        self._losses_before: dict[str, int] = {}

    @property
    def _losses(self) -> int:
        return len(self._broken_lines) + self._tail.rewrites

    async def start(self) -> None:
        with suppress(Fault):  # an application may create its log with the first record
            await asyncio.to_thread(self._catch_up)

    def watch(self, attempt: Attempt) -> None:
        self._losses_before[attempt.id] = self._losses

    async def read(self, attempt: Attempt, rows: list[Row]) -> None:
        losses = self._losses_before.get(attempt.id, 0)
        unended = b""
        try:
            unended = await self._read_to_end()
        finally:
            for key in self._wanted(attempt):
                rows.extend(self._rows(key, unended))
        if unended.strip() and _record(unended) is None:
            raise Fault(Gap.COLLECTOR_MALFORMED, f"the last line of {self._tail.path} is unfinished", retry=True)
        if self._losses > losses:
            detail = f"{self._tail.path} got a line that is not a JSON object, or was emptied, during this attempt"
            raise Fault(Gap.COLLECTOR_MALFORMED, detail)

    async def read_many(self, attempts: list[Attempt]) -> dict[str, list[Row]]:
        """Leaves out an attempt that a broken line names, since reading that one singly tells of the fault."""
        unended, found = await self._read_to_end(), {}
        broken = b"\n".join([*self._broken_lines, b"" if _record(unended) else unended]).decode(errors="replace")
        for attempt in attempts:
            with suppress(Fault):
                if not any(key in broken for key in self._wanted(attempt)):
                    found[attempt.id] = [row for key in self._wanted(attempt) for row in self._rows(key, unended)]
        return found

    async def unattributed(self) -> list[Row]:
        if not self._tail.path.exists() and not self._lines:
            return []
        unended = await self._read_to_end()
        keys = dict.fromkeys([*self._lines, *self._keys(_record(unended))])
        return [row for key in keys if key not in self._asked for row in self._rows(key, unended)]

    def view(self, attempt: Attempt) -> object:
        return None

    def _wanted(self, attempt: Attempt) -> Iterator[str]:
        for values in selections(self.target, attempt, self._names):
            self._asked.add(key := as_text(render(self.settings.equals, values)) if self.settings.key else _NO_KEY)
            yield key

    def _rows(self, key: str, unended: bytes) -> Iterator[Row]:
        """A record that several attempts share is given without the others' items."""
        for line in [*self._lines.get(key, ()), *([unended] if key in self._keys(_record(unended)) else [])]:
            record = as_row(_record(line))
            yield _without(record, key, others) if (others := self._keys(record) - {key}) else record

    async def close(self) -> None:
        with self._lock:
            self._tail.close()

    async def _read_to_end(self) -> bytes:
        """Waits a moment for a half-written line, which may be this attempt's. Returns it if it still has no end."""
        first = partial = await asyncio.to_thread(self._catch_up)
        deadline = time.monotonic() + LINE_WAIT_S
        while partial.strip() and _record(partial) is None and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
            partial = await asyncio.to_thread(self._catch_up)
            if not partial.startswith(first):
                return b""
        # Another read may have indexed it since.
        return partial if partial == self._tail.partial else b""

    def _catch_up(self) -> bytes:
        with self._lock:
            try:
                for line in self._tail.lines():
                    if (record := _record(line)) is not None:
                        for key in self._keys(record):
                            self._lines[key].append(line)
                    elif line.strip():
                        self._broken_lines.append(line)
            except OSError as error:
                raise Fault(
                    Gap.COLLECTOR_FAILED, f"cannot read {self._tail.path}: {error.strerror}", retry=True
                ) from None
            return self._tail.partial

    def _keys(self, record: Row | None) -> set[str]:
        path, only = self.settings.key, self.settings.only
        if record is None or any(as_text(record.get(field)) != as_text(value) for field, value in only.items()):
            return set()
        found = find(path, record) if path else []
        keys = {as_text(key) for each in found for key in (each if isinstance(each, list) else [each])}
        return keys or {_NO_KEY}


def _without(value: Any, key: str, others: set[str]) -> Any:
    if isinstance(value, dict):
        return {name: _without(item, key, others) for name, item in value.items()}
    if not isinstance(value, list):
        return value
    named = [(item, set(map(as_text, _leaves(item)))) for item in value]
    return [_without(item, key, others) for item, names in named if key in names or not names & others]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _record(line: bytes) -> Row | None:
    try:
        record = json.loads(line.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
