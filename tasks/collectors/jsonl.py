"""Rows from a JSON Lines log."""

import asyncio
import json
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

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
        self._broken_lines = 0
        self._losses_before: dict[str, int] = {}

    @property
    def _losses(self) -> int:
        return self._broken_lines + self._tail.rewrites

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
            last = _record(unended)
            for values in selections(self.target, attempt, self._names):
                key = as_text(render(self.settings.equals, values)) if self.settings.key else ""
                lines = [*self._lines.get(key, ()), *([unended] if last and key in self._keys(last) else [])]
                rows.extend(as_row(_record(line)) for line in lines)
        if unended.strip() and last is None:
            raise Fault(Gap.COLLECTOR_MALFORMED, f"the last line of {self._tail.path} is unfinished", retry=True)
        if self._losses > losses:
            detail = f"{self._tail.path} got a line that is not a JSON object, or was emptied, during this attempt"
            raise Fault(Gap.COLLECTOR_MALFORMED, detail)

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
                        self._broken_lines += 1
            except OSError as error:
                raise Fault(
                    Gap.COLLECTOR_FAILED, f"cannot read {self._tail.path}: {error.strerror}", retry=True
                ) from None
            return self._tail.partial

    def _keys(self, record: Row) -> set[str]:
        collector = self.settings
        if any(as_text(record.get(field)) != as_text(value) for field, value in collector.only.items()):
            return set()
        return set(map(as_text, find(collector.key, record))) if collector.key else {""}


def _record(line: bytes) -> Row | None:
    try:
        record = json.loads(line.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
