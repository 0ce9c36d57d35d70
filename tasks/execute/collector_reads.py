"""Reading a collector for an attempt: settling, deadlines, retries and differences."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Awaitable, Callable

from redledger.spec.hashing import canonical
from redledger.spec.targets.collectors import BaseCollector
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors.base import Collector, Row
from redledger.tasks.execute.recorder import Reading
from redledger.tasks.execute.retries import backoff_s, fault_of

Before = bytes | str
"""The digests of the rows that were there before an attempt, or why the attempt's rows cannot be told."""

_RETRIES = 2
_PATIENCE = 5  # after this many failed readings in a row, a collector is tried only once for each attempt
_DIGEST_BYTES = 12


def _digest(row: Row) -> bytes:
    return hashlib.blake2b(canonical(row).encode(), digest_size=_DIGEST_BYTES).digest()


def _added(rows: list[Row], before: bytes) -> list[Row]:
    """A multiset difference, since a second payment can look just like the first."""
    known = Counter(before[at : at + _DIGEST_BYTES] for at in range(0, len(before), _DIGEST_BYTES))
    added = []
    for row in rows:
        known[digest := _digest(row)] -= 1
        if known[digest] < 0:
            added.append(row)
    return added


class Source:
    """A collector with its live reader. Its methods report faults and never raise them."""

    def __init__(self, reader: Collector, concurrency: int) -> None:
        self.name, self.reader = reader.name, reader
        self.collector: BaseCollector = reader.settings
        self._reads = asyncio.Semaphore(concurrency)
        self._unstarted: Fault | None = None
        self._failures = 0

    async def start(self) -> None:
        self._unstarted = await self._retried(self.reader.start)

    def watch(self, attempt: Attempt) -> None:
        if not self._unstarted:
            self.reader.watch(attempt)

    async def snapshot(self, attempt: Attempt) -> Before:
        reading = await self.read(attempt)
        if reading.fault:
            return f"the rows before the attempt could not be read: {reading.fault.detail}"
        return b"".join(map(_digest, reading.rows))

    async def collect(self, attempt: Attempt, before: Before | None) -> Reading:
        """The attempt's rows, once they have had time to land."""
        if self.collector.settle_s:
            await asyncio.sleep(self.collector.settle_s)
        if isinstance(before, str):
            return Reading(self.name, self.collector.egress, fault=Fault(Gap.COLLECTOR_FAILED, before))
        reading = await self.read(attempt)
        if before is not None:
            reading.rows = _added(reading.rows, before)
        return reading

    async def read(self, attempt: Attempt) -> Reading:
        tries: list[list[Row]] = []

        def once() -> Awaitable[None]:
            tries.append([])
            return self.reader.read(attempt, tries[-1])

        fault = self._unstarted or await self._retried(once)
        self._failures = self._failures + 1 if fault else 0
        rows = max(tries, key=len, default=[]) if fault else tries[-1]
        return Reading(self.name, self.collector.egress, rows, fault)

    async def _retried(self, work: Callable[[], Awaitable[None]]) -> Fault | None:
        failures = 0
        while True:
            async with self._reads:
                fault = await fault_of(work, self.collector.timeout_s)
            if fault is None:
                return None
            failures += 1
            if not fault.retry or failures > _RETRIES or self._failures >= _PATIENCE:
                gap = fault.gap if fault.gap.startswith("collector_") else Gap.COLLECTOR_FAILED
                return Fault(gap, fault.detail)
            await asyncio.sleep(min(fault.retry_after_s or backoff_s(failures) / 2, self.collector.timeout_s))
