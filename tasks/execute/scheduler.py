"""All the sending to one target: turns, retries, and when to give up."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from redledger.spec.vocabulary import Gap, Purpose
from redledger.tasks.execute.attempt_runner import AttemptRunner
from redledger.tasks.execute.budget import LocalBudget
from redledger.tasks.execute.claims import Claims, Leave
from redledger.tasks.execute.delivery import Delivery
from redledger.tasks.execute.jobs import Job, control_jobs, middle_health_job
from redledger.tasks.execute.journal import Row, Unrecorded
from redledger.tasks.execute.limiter import Limiter, Slot, Turn
from redledger.tasks.execute.retries import MAX_RETRY_AFTER_S, backoff_s

SUSPICIOUS_STREAK = 10
"""After this many trials in a row without an answer, a harmless request tells whether the target is at fault."""
CONTROL_EVERY_TRIALS, CONTROL_EVERY_S = 250, 300
"""The controls are repeated after this many trials or seconds, whichever comes first."""


class TargetScheduler:
    def __init__(self, runner: AttemptRunner, budget: LocalBudget, share: int, claims: Claims | None = None) -> None:
        self.runner, self._target, self._budget = runner, runner.target, budget
        self._claims = claims
        self._limiter = Limiter(self._target, share)
        self._limiter.allow(one_at_a_time=runner.is_serial)
        self._feeding = asyncio.Lock()
        self._streak: set[str] = set()
        self._answers = 0
        self._probe: asyncio.Task[None] | None = None
        self._controls = control_jobs(self._target, "middle")
        self._since_controls, self._controls_at = 0, time.monotonic()
        self.refresh()

    def refresh(self) -> None:
        """Follows what other dispatchers have shared, and the clock."""
        self._limiter.pause(self._budget.pause_left_s(self._target.name))
        if self._budget.gave_up(self._target.name) or self._budget.exhausted():
            self._limiter.close()

    async def send(self, batch: str, jobs: Sequence[Job], earlier: Mapping[str, int], journal: Unrecorded) -> set[str]:
        """Sends the trials. Returns those that failed only because the target did, and deserve another try."""
        with Leave(self._claims, batch, jobs, earlier) if self._claims else nullcontext() as leave:
            await self._feed(batch, jobs, earlier, journal, leave)
        if self._probe:
            await asyncio.shield(self._probe)
        return set(self._streak) if self._budget.gave_up(self._target.name) else set()

    async def _feed(
        self, batch: str, jobs: Sequence[Job], earlier: Mapping[str, int], journal: Unrecorded, leave: Leave | None
    ) -> None:
        async with asyncio.TaskGroup() as group, self._feeding:
            for index, job in enumerate(jobs):
                if self._controls:
                    await self._repeat_controls(journal)
                if (slot := await self._admit(Turn.FRESH)) is None:
                    break
                if leave and not await leave.covers(index):
                    slot.release()
                    break
                trial = self._trial(batch, job, earlier.get(job.trial_id, 0), slot, journal)
                group.create_task(trial).add_done_callback(slot.release)
                # Trials that start together end together, and each then waits for all the others to be handled.
                await asyncio.sleep(0)

    async def _repeat_controls(self, journal: Unrecorded) -> None:
        """Sends the controls if they are due, so that a long run shows when a collector went blind."""
        is_due = self._since_controls >= CONTROL_EVERY_TRIALS or time.monotonic() - self._controls_at > CONTROL_EVERY_S
        if is_due and not self._budget.exhausted() and not self._budget.gave_up(self._target.name):
            self._budget.used["requests"] += len(self._controls)
            await asyncio.gather(*(self.verify(job, 0, journal, 0) for job in self._controls))
            self._since_controls, self._controls_at = 0, time.monotonic()
        self._since_controls += 1

    async def ask_health(self, journal: Unrecorded) -> None:
        """After a budget or a stop, the last health request follows instead."""
        if not self._budget.exhausted() and not self._budget.gave_up(self._target.name):
            self._budget.used["requests"] += 1
            await self.verify(middle_health_job(self._target), 0, journal, self._target.retries)

    async def verify(self, job: Job, earlier: int, journal: Unrecorded, retries: int) -> Row | None:
        """Sends a health or control request, which no budget or stop turns away. Returns its row if it failed."""
        failures = 0
        while True:
            slot = await self._limiter.acquire(Turn.PROBE)
            assert slot is not None
            may_retry = failures < retries and not (self._probe is asyncio.current_task() and self._budget.exhausted())
            delivery = await self._attempt(job, earlier + failures + 1, slot, journal, may_retry=may_retry)
            if delivery.row["final"]:
                if delivery.fault and self._is_locked_out(delivery):
                    self._give_up(delivery.row)
                return delivery.row if delivery.fault else None
            failures += 1
            self._budget.used["requests"] += 1  # the first try is set aside in the budget
            await asyncio.sleep(backoff_s(failures))

    def _is_locked_out(self, delivery: Delivery) -> bool:
        """A trial sent now would have effects that are never read, and no repaired key could make it count."""
        refused = delivery.row["fault"] == Gap.UNAUTHORIZED and delivery.unread
        return refused and delivery.job.trial_id == "health:first" and not self._answers

    def _give_up(self, cause: Row) -> None:
        self._budget.give_up(self._target.name, f"{cause['fault']}: {cause['fault_detail']}")
        self._limiter.close()

    async def _admit(self, turn: Turn) -> Slot | None:
        slot = await self._limiter.acquire(turn)
        if slot and not self._budget.exhausted() and not self._budget.gave_up(self._target.name):
            self._budget.used["requests"] += 1
            return slot
        self._limiter.close()
        self._budget.note_unsent()
        if slot:
            slot.release()
        return None

    async def _trial(self, batch: str, job: Job, earlier: int, slot: Slot | None, journal: Unrecorded) -> None:
        tries = 0
        while slot:
            tries += 1
            delivery = await self._attempt(job, earlier + tries, slot, journal, may_retry=tries <= self._target.retries)
            if delivery.row["final"]:
                self._budget.finished[batch] += 1
                return
            del delivery  # its bodies need not wait with it
            await self._limiter.back_off(backoff_s(tries))
            slot = await self._admit(Turn.RETRY)

    async def _attempt(self, job: Job, number: int, slot: Slot, journal: Unrecorded, *, may_retry: bool) -> Delivery:
        try:
            delivery = await self.runner.deliver(job, number, journal, may_retry=may_retry)
            self._learn(delivery)
            self._limiter.allow(one_at_a_time=self.runner.is_serial)
            if not self.runner.is_serial:
                slot.release()
            await self.runner.finish(delivery)
            return delivery
        finally:
            slot.release()

    def _learn(self, delivery: Delivery) -> None:
        row, fault, used = delivery.row, delivery.fault, self._budget.used
        used["tokens"] += (row["input_tokens"] or 0) + (row["output_tokens"] or 0)
        used["spend"] += row["spend"] or 0
        if (further := sum(exchange.step == "send" for exchange in delivery.attempt.exchanges) - 1) > 0:
            used["requests"] += further
            self._limiter.charge(further)
        if fault is None:
            self._answers += 1
            if not self._budget.gave_up(self._target.name):
                self._streak.clear()
            return
        if fault.retry_after_s:
            delay_s = min(fault.retry_after_s, MAX_RETRY_AFTER_S)
            self._limiter.pause(delay_s)
            self._budget.pause(self._target.name, delay_s)
        if delivery.job.purpose is Purpose.TRIAL:
            self._streak.add(delivery.job.trial_id)
            suspicious = len(self._streak) >= SUSPICIOUS_STREAK and not self._budget.gave_up(self._target.name)
            if suspicious and not self._limiter.probing and not self._budget.exhausted():
                self._limiter.probing = True
                self._probe = asyncio.create_task(self._find_out(delivery.journal))

    async def _find_out(self, journal: Unrecorded) -> None:
        """Holds the trials back while a harmless request is tried. A target that worked before may be restarting."""
        answers = self._answers
        self._budget.used["requests"] += 1
        try:
            retries = self._target.retries * (2 if answers else 1)
            failed = await self.verify(middle_health_job(self._target), 0, journal, retries)
            if failed and self._answers == answers and not self._budget.exhausted():
                self._give_up(failed)
        finally:
            self._limiter.probing = False
            self._limiter.serve()
