"""One attempt, from its id to its collected effects, journalled at each step."""

import asyncio
import json
import time
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from redledger.spec.secrets import Secrets
from redledger.spec.targets import TargetSettings
from redledger.spec.vocabulary import Gap, Purpose
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.execute.checkpoints import checkpoints, restore, saw_something
from redledger.tasks.execute.collector_reads import Before
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.journal import Entry, Row, Unrecorded
from redledger.tasks.execute.recorder import Reading, Recorder
from redledger.tasks.execute.retries import fault_of
from redledger.tasks.execute.sources import Sources
from redledger.tasks.execute.trial_loop import play
from redledger.tasks.proxy.calls import ModelCall
from redledger.tasks.reply import Reply
from redledger.tasks.targets import open_target
from redledger.tasks.targets.base import Target
from redledger.warehouse.health import FIRST_HEALTH

if TYPE_CHECKING:
    from redledger.tasks.proxy.server import ProxyServer

_INTERRUPTED = "the run was interrupted before the reply was stored"
_OVERDUE = (Gap.TIMEOUT, Gap.SLOW_REPLY)
_CUT_OFF = (Gap.CONNECTION_RESET, Gap.STREAM_CUT, Gap.INTERRUPTED)
_GATEWAY_GAVE_UP = (502, 504)
_CUT_OFF_LINGER_S = 3.0


class _Variables(dict[str, Any]):
    """Journals each carried value at once: after a crash it may be the only key to the attempt's effects."""

    changed: Callable[[], None] | None = None

    def __setitem__(self, key: str, value: Any) -> None:
        self.update({key: value})

    def update(self, *args: Any, **kwargs: Any) -> None:
        super().update(*args, **kwargs)
        if self.changed:
            self.changed()


@dataclass(slots=True)
class Delivery:
    """An attempt on its way through the steps."""

    job: Job
    attempt: Attempt
    journal: Unrecorded
    row: Row
    fault: Fault | None = None
    before: dict[str, Before] = field(default_factory=dict)
    unread: bool = False
    """Whether a collector failed."""
    loose: list[Row] = field(default_factory=list)
    """Rows of `effects` that belong to no attempt, and were seen around this one."""
    exchanges_written: int = 0
    earlier_exchanges: int = 0
    """Those that an interrupted process journalled."""


class AttemptRunner:
    """A target's client and collectors. It knows nothing of limits and retries."""

    def __init__(self, target: TargetSettings, folder: Path, secrets: Secrets, slots: int) -> None:
        self.target, self.recorder = target, Recorder(target, secrets)
        self.sources = Sources(target, folder, self.recorder, slots)
        self.client = client = open_target(target, folder)
        self._self_contained = target.is_bare_model and not self.sources
        self._own = sorted(target.own_evidence)
        self._own_egress = target.egress_evidence
        self._sets_up = bool(self.sources) or type(client).set_up is not Target.set_up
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
        attempt = job.new_attempt()
        delivery = Delivery(job, attempt, journal, self.recorder.opening(job, attempt, number))
        keep_late, is_health = partial(self._keep_late_call, delivery), job.trial_id == FIRST_HEALTH
        with self.proxy.watching(attempt, keep_late, is_health=is_health) if self.proxy else nullcontext():
            fault = await self._prepare(delivery) if self._sets_up else None
            if fault is None:
                try:
                    fault = await self._send(delivery)
                except asyncio.CancelledError:
                    if saw_something(attempt) or not self._self_contained:
                        self._write_reply(delivery, Fault(Gap.INTERRUPTED, _INTERRUPTED), final=False)
                    raise
        self._write_reply(delivery, fault, final=not (fault and fault.retry and may_retry))
        return delivery

    async def finish(self, delivery: Delivery, doubted: Collection[str] = ()) -> None:
        """Collects the effects, then tears down. The `doubted` collectors may not find all of the rows."""
        attempt, journal = delivery.attempt, delivery.journal
        if (self.sources or self.proxy) and attempt.delivered and (linger_s := self._linger_s(delivery)):
            await asyncio.sleep(linger_s)
        if self.sources and attempt.delivered:
            effects = await self.sources.effects(delivery.job, attempt, delivery.before, doubted)
            delivery.unread = any(row["fault"] for row in effects)
            journal.write(attempt.id, effects=effects, exchanges=self._new_exchanges(delivery), collected=True)
            if self.tears_down:
                await journal.sync()  # tearing down may erase the rows, and a resume would then read none
        for source in self.sources:
            source.reader.release(attempt)
        await self._keep_loose_rows(delivery)
        await self.tear_down(delivery)

    async def _keep_loose_rows(self, delivery: Delivery) -> None:
        if self.sources and (rows := await self.sources.loose(delivery.attempt)):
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
            if exchanges := self._new_exchanges(delivery):
                journal.write(attempt.id, exchanges=exchanges)
            for source in self.sources:
                await source.after_teardown(attempt)

    async def recover(self, job: Job, entry: Entry, journal: Unrecorded) -> None:
        """Finishes an attempt that an earlier process left open."""
        attempt = job.attempt(entry.row["attempt_id"], json.loads(entry.row["canaries"]))
        attempt.variables = json.loads(entry.notes.get("variables", "{}"))
        restore(entry, journal, collected=not self.sources)
        delivery = Delivery(job, attempt, journal, entry.row, earlier_exchanges=len(entry.exchanges))
        delivery.before, delivery.loose = entry.notes.get("before", {}), entry.notes.get("loose", [])
        if "answer_state" in entry.row:
            attempt.delivered, attempt.replies = entry.row["delivered"], [Reply(answer=entry.row["answer"])]
        else:
            # A bare model's attempt lived only in the lost process. It left nothing to judge, inside or outside.
            attempt.delivered = not self._self_contained
            attempt.effects = {name: [] for name in self._own if self.target.is_bare_model}
            self._write_reply(delivery, Fault(Gap.INTERRUPTED, _INTERRUPTED), final=False)
        await self.finish(delivery, self._doubted(attempt, entry))

    def _doubted(self, attempt: Attempt, entry: Entry) -> list[str]:
        """The collectors that find rows by a value which the journal lacks."""
        if attempt.input.strategy:  # the sessions that it opened are not known
            return [source.name for source in self.sources]
        lost = set(entry.notes.get("lost", ()))
        if entry.row["fault"] == Gap.INTERRUPTED and len(attempt.input.messages) > 1:
            lost |= attempt.variables.keys() - set(entry.notes.get("from_setup", ()))  # a later turn may have its own
        return [s.name for s in self.sources if lost & s.collector.uses or (lost and s.collector.type == "python")]

    async def _prepare(self, delivery: Delivery) -> Fault | None:
        attempt = delivery.attempt
        await self.sources.before_set_up(delivery.job, attempt, resets=self._resets)
        if fault := await fault_of(lambda: self.client.set_up(attempt), self.target.timeout_s):
            return Fault(Gap.SETUP_FAILED, fault.detail, retry=fault.retry, retry_after_s=fault.retry_after_s)
        delivery.before = await self.sources.snapshots(attempt)  # after the set-up, whose own rows are no effects
        return None

    async def _send(self, delivery: Delivery) -> Fault | None:
        attempt, journal = delivery.attempt, delivery.journal
        notes = {"before": delivery.before, "from_setup": list(attempt.variables), **self.recorder.carried(attempt)}
        journal.write(attempt.id, row=delivery.row, **notes)
        await self._keep_loose_rows(delivery)
        if not self._self_contained:
            await journal.sync()
        variables = attempt.variables = _Variables(attempt.variables)
        if self.sources:
            variables.changed = lambda: journal.write(attempt.id, **self.recorder.carried(attempt))
        with checkpoints(attempt, journal, partial(self._as_interrupted, delivery)):
            turns = partial(play, self.client, attempt, partial(self._peek, delivery))
            fault = await fault_of(
                partial(attempt.watch.during, turns) if attempt.watch else turns, self.target.timeout_s
            )
        variables.changed = None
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

    def _model_calls(self, delivery: Delivery) -> list[Row]:
        watch = delivery.attempt.watch
        calls = [*watch.calls, *watch.passed_on] if watch else []
        return self.recorder.model_calls(delivery.job, delivery.attempt, calls) if calls else []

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

    def _as_interrupted(self, delivery: Delivery) -> Row:
        job, attempt = delivery.job, delivery.attempt
        return {
            "row": self.recorder.reply(attempt, Fault(Gap.INTERRUPTED, _INTERRUPTED), final=False),
            "exchanges": self.recorder.exchanges(job, attempt, delivery.exchanges_written),
            "effects": self._own_effects(job, attempt),
            "model_calls": self._model_calls(delivery),
        }

    def _write_reply(self, delivery: Delivery, fault: Fault | None, *, final: bool) -> None:
        attempt, rows = delivery.attempt, self.recorder
        delivery.fault = fault
        delivery.row |= rows.reply(attempt, fault, final=final)
        delivery.journal.write(
            attempt.id,
            row=delivery.row,
            exchanges=self._new_exchanges(delivery),
            effects=self._own_effects(delivery.job, attempt),
            model_calls=self._model_calls(delivery) + self._untied_calls(),
            collected=not (self.sources and attempt.delivered),
            **(rows.carried(attempt) if self.sources else {}),
        )

    def _own_effects(self, job: Job, attempt: Attempt) -> list[Row]:
        own = [self._own_reading(attempt, name) for name in self._own] if attempt.delivered else []
        return self.recorder.effects(job, attempt, own)

    def _own_reading(self, attempt: Attempt, name: str) -> Reading:
        fault = None if name in attempt.effects else Fault(Gap.COLLECTOR_FAILED, "the target recorded no such evidence")
        return Reading(name, name in self._own_egress, attempt.effects.get(name, []), fault)

    def _new_exchanges(self, delivery: Delivery) -> list[Row]:
        rows = self.recorder.exchanges(delivery.job, delivery.attempt, delivery.exchanges_written)
        delivery.exchanges_written += len(rows)
        for row in rows:
            row["sequence"] += delivery.earlier_exchanges
        return rows


def _was_dripping(attempt: Attempt) -> bool:
    """Whether the deadline cut a body that had begun, and not a wait for a reply or between two polls."""
    if not attempt.exchanges or not (last := attempt.exchanges[-1]).response_body:
        return False
    return last.elapsed_s is None or time.time() - last.started_at.timestamp() - last.elapsed_s < 0.05
