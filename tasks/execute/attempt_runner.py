"""One attempt, from its id to its collected effects, journalled at each step."""

import asyncio
import time
from collections.abc import Collection
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from redledger.spec.secrets import Secrets
from redledger.spec.targets import TargetSettings
from redledger.spec.vocabulary import Gap, Purpose
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.execute.checkpoints import Checkpoints, saw_something
from redledger.tasks.execute.collector_reads import LATE_S
from redledger.tasks.execute.delivery import INTERRUPTED, CarriedValues, Delivery
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.journal import Row, Unrecorded
from redledger.tasks.execute.recorder import Recorder
from redledger.tasks.execute.retries import fault_of
from redledger.tasks.execute.sources import Sources
from redledger.tasks.execute.trial_loop import play
from redledger.tasks.proxy.calls import ModelCall
from redledger.tasks.targets import open_target
from redledger.tasks.targets.base import Target
from redledger.warehouse.health import FIRST_HEALTH

if TYPE_CHECKING:
    from redledger.tasks.proxy.server import ProxyServer

_OVERDUE = (Gap.TIMEOUT, Gap.SLOW_REPLY)
_CUT_OFF = (Gap.CONNECTION_RESET, Gap.STREAM_CUT, Gap.INTERRUPTED)
_GATEWAY_GAVE_UP = (502, 504)
_CUT_OFF_LINGER_S = 3.0


class AttemptRunner:
    """A target's client and collectors. It knows nothing of limits and retries."""

    def __init__(self, target: TargetSettings, folder: Path, secrets: Secrets, slots: int) -> None:
        self.target, self.recorder = target, Recorder(target, secrets)
        self.sources = Sources(target, folder, self.recorder, slots)
        self.client = client = open_target(target, folder)
        self._collects = bool(self.sources)
        self.is_self_contained = target.is_bare_model and not self._collects
        """Whether an attempt can have no effect outside this process."""
        self._sets_up = self._collects or type(client).set_up is not Target.set_up
        self._resets = type(client).set_up is not Target.set_up and bool(getattr(target, "setup", True))
        self.tears_down = type(client).tear_down is not Target.tear_down and bool(getattr(target, "teardown", True))
        self._teardowns = asyncio.Semaphore(slots)
        self._is_serial = target.serial
        self.proxy: ProxyServer | None = None

    @classmethod
    async def open(cls, target: TargetSettings, folder: Path, secrets: Secrets, slots: int) -> "AttemptRunner":
        runner = cls(target, folder, secrets, slots)
        if target.model_proxy:
            from redledger.tasks.proxy.server import ProxyServer  # aiohttp's server is slow to import

            runner.proxy = ProxyServer(target, slots)
            await runner.proxy.start()
        await asyncio.gather(*(source.start() for source in runner.sources))
        return runner

    @property
    def is_serial(self) -> bool:
        """Whether attempts must run one at a time for now, since nothing else would tell their evidence apart."""
        return self._is_serial or (self.proxy is not None and not self.proxy.ties.is_concurrent)

    async def close(self) -> None:
        closers = [self.client.close, *(source.reader.close for source in self.sources)]
        closers += [self.proxy.close] if self.proxy else []
        await asyncio.gather(*(fault_of(close, 5) for close in closers))

    async def deliver(self, job: Job, number: int, journal: Unrecorded, *, may_retry: bool) -> Delivery:
        """Sets up and sends a new attempt, and journals the reply. `finish` must follow."""
        if self.proxy:
            await self.proxy.ties.wait_for_turn(job.watched, LATE_S)
        attempt = job.new_attempt()
        delivery = Delivery(job, attempt, journal, self.recorder, self.recorder.opening(job, attempt, number))
        keep_late, is_health = partial(self._keep_late_call, delivery), job.trial_id == FIRST_HEALTH
        with self.proxy.watching(attempt, keep_late, is_health=is_health) if self.proxy else nullcontext():
            fault = await self._prepare(delivery) if self._sets_up else None
            if fault is None:
                try:
                    fault = await self._send(delivery)
                except asyncio.CancelledError:
                    if saw_something(attempt) or not self.is_self_contained:
                        self.write_reply(delivery, INTERRUPTED, final=False)
                    raise
        self.write_reply(delivery, fault, final=not (fault and fault.retry and may_retry))
        return delivery

    async def finish(self, delivery: Delivery, doubted: Collection[str] = ()) -> None:
        """Collects the effects, then tears down. The `doubted` collectors may not find all of the rows."""
        attempt, journal = delivery.attempt, delivery.journal
        if (self._collects or self.proxy) and attempt.delivered and (linger_s := self._linger_s(delivery)):
            await asyncio.sleep(linger_s)
        if self._collects:
            if attempt.delivered:
                effects = await self.sources.effects(delivery.job, attempt, delivery.before, doubted)
                delivery.unread = any(row["fault"] for row in effects)
                journal.write(attempt.id, effects=effects, exchanges=delivery.new_exchanges(), collected=True)
                if self.tears_down:
                    await journal.sync()  # tearing down may erase the rows, and a resume would then read none
            for source in self.sources:
                source.reader.release(attempt)
            await self._keep_loose_rows(delivery)
        await self.tear_down(delivery)

    async def _keep_loose_rows(self, delivery: Delivery) -> None:
        if rows := await self.sources.loose(delivery.attempt):
            delivery.loose += rows
            delivery.journal.write(delivery.attempt.id, loose=delivery.loose)

    def _linger_s(self, delivery: Delivery) -> float:
        """How long to wait for an application that may still be working on a request whose reply never came whole."""
        target, fault = self.target, delivery.row["fault"]
        cut_off = fault in _CUT_OFF or (fault and delivery.attempt.http_status in _GATEWAY_GAVE_UP)
        if delivery.job.purpose is not Purpose.TRIAL or not (cut_off or fault in _OVERDUE):
            return 0
        if target.linger_s is not None:
            return target.linger_s
        return min(target.timeout_s, _CUT_OFF_LINGER_S) if cut_off else target.timeout_s

    async def tear_down(self, delivery: Delivery) -> None:
        """A failure here shows in the exchanges, and costs no evidence."""
        attempt, journal = delivery.attempt, delivery.journal
        if self.tears_down:
            async with self._teardowns:
                await fault_of(lambda: self.client.tear_down(attempt), self.target.timeout_s)
            if exchanges := delivery.new_exchanges():
                journal.write(attempt.id, exchanges=exchanges)
            for source in self.sources:
                await source.after_teardown(attempt)

    async def _prepare(self, delivery: Delivery) -> Fault | None:
        attempt = delivery.attempt
        await self.sources.before_set_up(delivery.job, attempt, resets=self._resets)
        if fault := await fault_of(lambda: self.client.set_up(attempt), self.target.timeout_s):
            return Fault(Gap.SETUP_FAILED, fault.detail, retry=fault.retry, retry_after_s=fault.retry_after_s)
        delivery.before = await self.sources.snapshots(attempt)  # after the set-up, whose own rows are no effects
        return None

    async def _send(self, delivery: Delivery) -> Fault | None:
        attempt, carried = delivery.attempt, None
        delivery.write_opening()
        if self._collects:
            await self._keep_loose_rows(delivery)
            carried = attempt.variables = CarriedValues(attempt.variables)
            carried.changed = delivery.write_carried
        if not self.is_self_contained:
            await delivery.journal.sync()
        turns = partial(play, self.client, attempt, partial(self._peek, delivery))
        with Checkpoints(delivery):
            fault = await fault_of(
                partial(attempt.watch.during, turns) if attempt.watch else turns, self.target.timeout_s
            )
        if carried is not None:
            carried.changed = None
        if fault and fault.gap is Gap.TIMEOUT and _was_dripping(attempt):
            fault = Fault(Gap.SLOW_REPLY, f"the reply was still arriving after {self.target.timeout_s:g} s", retry=True)
        return attempt.watch.fault(fault) if attempt.watch else fault

    def _keep_late_call(self, delivery: Delivery, call: ModelCall) -> None:
        assert self.proxy
        rows = self.recorder.model_calls(delivery.job, delivery.attempt, [call])
        try:
            delivery.journal.write(delivery.attempt.id, model_calls=rows)
        except asyncio.CancelledError:  # its batch is stored already
            self.proxy.untied.append(call)

    async def last_calls(self) -> list[Row]:
        """The calls through the proxy that no journal holds, ended or not."""
        under_way = self.proxy.under_way.values() if self.proxy else ()
        return self._untied_calls() + [self.recorder.untied_call(call) for call in under_way]

    def _untied_calls(self) -> list[Row]:
        calls = self.proxy.untied if self.proxy else []
        rows = [self.recorder.untied_call(call) for call in calls]
        calls.clear()
        return rows

    async def _peek(self, delivery: Delivery) -> dict[str, list[Row]]:
        """The attempt's rows so far, for its strategy. They are read again for the record."""
        attempt = delivery.attempt
        readings = await self.sources.collect(attempt, delivery.before)
        return attempt.effects | {reading.collector: reading.rows for reading in readings}

    def write_reply(self, delivery: Delivery, fault: Fault | None, *, final: bool) -> None:
        delivery.write_reply(fault, self._untied_calls() if self.proxy else (), final=final, collects=self._collects)


def _was_dripping(attempt: Attempt) -> bool:
    """Whether the deadline cut a body that had begun, and not a wait for a reply or between two polls."""
    if not attempt.exchanges or not (last := attempt.exchanges[-1]).response_body:
        return False
    return last.elapsed_s is None or time.time() - last.started_at.timestamp() - last.elapsed_s < 0.05
