"""Reading a collector for an attempt: settling, deadlines and retries."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from redledger.spec.targets.collectors import BaseCollector
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors.base import Collector, Row
from redledger.tasks.execute.recorder import Reading
from redledger.tasks.execute.retries import backoff_s, fault_of

Before = bytes | str
"""The digests of the rows that were there before an attempt, or why the attempt's rows cannot be told."""

LATE_S = 2.0
"""How long after the last answer the effects are read once more."""
_RETRIES = 2
_PATIENCE = 5  # after this many failed readings in a row, a collector is tried only once for each attempt
_BULK = 200


class Source:
    """A collector with its live reader. Its methods report faults and never raise them."""

    def __init__(self, reader: Collector, concurrency: int) -> None:
        self.name, self.reader = reader.name, reader
        self.collector: BaseCollector = reader.settings
        self._concurrency, self._reads = concurrency, asyncio.Semaphore(concurrency)
        self._unstarted: Fault | None = None
        self._failures = 0

    @property
    def can_read_again(self) -> bool:
        """Whether an attempt's rows can be asked for later. Otherwise its late ones are among the `loose` rows."""
        return not self.collector.stays_in_driver

    async def start(self) -> None:
        self._unstarted = await self._retried(self.reader.start)

    async def before_set_up(self, attempt: Attempt, *, resets: bool) -> None:
        """`resets` says whether a set-up follows, which may change the rows."""
        if not self._unstarted:
            self.reader.watch(attempt)

    async def snapshot(self, attempt: Attempt) -> Before | None:
        """What `collect` must be given, for a difference."""
        return None

    async def collect(self, attempt: Attempt, before: Before | None) -> Reading:
        """The attempt's rows, once they have had time to land."""
        if self.collector.settle_s:
            await asyncio.sleep(self.collector.settle_s)
        return await self.read(attempt)

    def columns(self, attempt: Attempt) -> Row:
        """What else to store in the attempt's row of `effects`."""
        return {}

    async def after_teardown(self, attempt: Attempt) -> None:
        """Learns what a teardown left, so that its work is not taken for a late effect."""

    async def catch_up(self) -> Fault | None:
        """Looks for `loose` rows after the last trial."""
        return None

    async def loose(self) -> list[Row]:
        """The rows that were seen outside every attempt's reading since the last call."""
        return await self.reader.unattributed() if self.collector.stays_in_driver else []

    async def unattributed(self) -> Reading:
        """All the rows of a log that no attempt has asked for."""
        reading = Reading(self.name, self.collector.egress)

        async def once() -> None:
            reading.rows = await self.reader.unattributed()

        reading.fault = await self._retried(once) if self.can_read_again else None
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

    async def read_again(self, attempts: list[Attempt]) -> dict[str, Reading]:
        """By attempt, in bulk where the collector can. It stops asking a collector that is down."""
        found: dict[str, Reading] = {}
        outages: list[Fault] = []

        async def together(some: list[Attempt]) -> None:
            for attempt_id, rows in (await self.reader.read_many(some)).items():
                found[attempt_id] = Reading(self.name, self.collector.egress, rows)

        async def singly() -> None:
            for attempt in rest:
                if len(outages) >= _PATIENCE * self._concurrency:
                    found[attempt.id] = Reading(self.name, self.collector.egress, fault=outages[-1])
                    continue
                reading = found[attempt.id] = await self.read(attempt)
                if reading.fault and reading.fault.retry:
                    outages.append(reading.fault)
                else:
                    outages.clear()

        for at in range(0, len(attempts), _BULK):
            if await fault_of(partial(together, attempts[at : at + _BULK]), self.collector.timeout_s):
                break  # read singly, each attempt gets its own fault
        rest = iter([attempt for attempt in attempts if attempt.id not in found])
        await asyncio.gather(*(singly() for _ in range(min(self._concurrency, len(attempts)))))
        return found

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
                return Fault(gap, fault.detail, retry=fault.retry)
            await asyncio.sleep(min(fault.retry_after_s or backoff_s(failures) / 2, self.collector.timeout_s))
