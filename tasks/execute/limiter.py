"""A target's limits on concurrency and rate, over all of its batches."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from enum import IntEnum

from redledger.spec.targets import TargetSettings
from redledger.tasks.plan.planned import BATCH_SIZE


def slots(target: TargetSettings) -> int:
    return 1 if target.serial else target.concurrency


def window(target: TargetSettings) -> int:
    """How many of the target's batches to keep in flight. Never more than its slots, so it also serves as `share`."""
    return min(slots(target), 3 + 2 * slots(target) // BATCH_SIZE)


class Turn(IntEnum):
    """The order in which waiters are served."""

    PROBE = 0
    RETRY = 1
    FRESH = 2


class Slot:
    """The right to have one attempt in flight."""

    __slots__ = ("_limiter",)

    def __init__(self, limiter: "Limiter") -> None:
        self._limiter: Limiter | None = limiter

    def release(self, _: object = None) -> None:
        """Safe to repeat, and to use as a task's callback."""
        if limiter := self._limiter:
            self._limiter = None
            limiter.free += 1
            limiter.serve()


class Limiter:
    def __init__(self, target: TargetSettings, share: int) -> None:
        self.free = self._size = self._most = max(1, slots(target) // share)
        self.probing = False
        """While set, only a probe is served."""
        self._interval_s = 60 * share / target.requests_per_minute if target.requests_per_minute else 0
        self._not_before = self._owed_s = 0.0
        self._waiters: list[deque[asyncio.Future[Slot | None]]] = [deque() for _ in Turn]
        self._timer: asyncio.TimerHandle | None = None
        self._closed = asyncio.Event()

    async def acquire(self, turn: Turn) -> Slot | None:
        """A slot, or None once the limiter is closed to trials."""
        if turn is not Turn.PROBE and self._closed.is_set():
            return None
        waiter: asyncio.Future[Slot | None] = asyncio.get_running_loop().create_future()
        self._waiters[turn].append(waiter)
        self.serve()
        try:
            return await waiter
        except asyncio.CancelledError:
            if waiter.done() and not waiter.cancelled() and (slot := waiter.result()):
                slot.release()
            raise

    async def back_off(self, delay_s: float) -> None:
        """Waits that long, or until the limiter is closed."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._closed.wait(), delay_s)

    def allow(self, *, one_at_a_time: bool) -> None:
        """Narrows it to one slot, or widens it again. Slots that are out already are kept until their release."""
        size = 1 if one_at_a_time else self._most
        self.free, self._size = self.free + size - self._size, size

    def pause(self, delay_s: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + delay_s)

    def charge(self, requests: int) -> None:
        """Makes later attempts wait for the further requests that one has made, so that the rate holds on average."""
        self._owed_s += requests * self._interval_s

    def close(self) -> None:
        """Turns away all trials, waiting or still to come."""
        self._closed.set()
        for queue in self._waiters[Turn.RETRY :]:
            while queue:
                if not (waiter := queue.popleft()).done():
                    waiter.set_result(None)

    def serve(self) -> None:
        for queue in self._waiters[: Turn.RETRY] if self.probing else self._waiters:
            while queue and self.free > 0:
                if queue[0].done():
                    queue.popleft()
                    continue
                now = time.monotonic()
                if now < self._not_before:
                    if self._timer is None:
                        self._timer = asyncio.get_running_loop().call_later(self._not_before - now, self._wake)
                    return
                self.free -= 1
                self._not_before, self._owed_s = now + self._interval_s + self._owed_s, 0.0
                queue.popleft().set_result(Slot(self))

    def _wake(self) -> None:
        self._timer = None
        self.serve()
