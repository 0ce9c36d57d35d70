"""Which attempt a call to the model belongs to."""

import asyncio
import re
import time
from collections.abc import Sequence
from typing import Literal

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import ATTEMPT_ID, Fault
from redledger.tasks.proxy.watch import Watch

_ID = re.compile(ATTEMPT_ID.encode())
_REMEMBERED = 256


class Ties:
    """The attempts in flight and those that ended lately.

    Attempts run one at a time until every call of one has carried its id, and again once a call has not.
    """

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._open: dict[bytes, Watch] = {}
        self._ended: dict[bytes, Watch] = {}
        self.has_ids: bool | None = None
        """Whether calls carry their attempts' ids. None until an attempt has made one."""
        self._watched: set[str] = set()
        self._ended_at = 0.0

    @property
    def is_concurrent(self) -> bool:
        return bool(self.has_ids) and self._slots > 1

    async def wait_for_turn(self, watched: Sequence[str], late_s: float) -> None:
        """Lets earlier attempts' background calls arrive, unless the next one prohibits all that they did.

        Those calls would be taken for the next attempt's, and only its own checks would read them.
        """
        if not (self.is_concurrent or self._watched.issubset(watched)):
            await asyncio.sleep(self._ended_at + late_s - time.monotonic())
            self._watched.clear()
        self._watched.update(watched)

    def open(self, watch: Watch) -> None:
        self._open[watch.attempt.id.encode()] = watch

    def close(self, watch: Watch) -> None:
        watch.step, key = "late", watch.attempt.id.encode()
        self._ended[key], self._ended_at = self._open.pop(key), time.monotonic()
        if len(self._ended) > _REMEMBERED:
            del self._ended[next(iter(self._ended))]
        if self.has_ids is None and watch.calls:
            self.has_ids = all(call.tied_by == "id" for call in watch.calls)

    def find(self, head: bytes, body: bytes, *, is_needed: bool) -> tuple[Watch, Literal["id", "turn"]] | None:
        """The attempt of a call with this path and headers, and this body.

        If one `is_needed` and there is none, those in flight are in doubt.
        """
        for text in (head, body):
            ids = set(_ID.findall(text))
            named = [self._open[each] for each in ids if each in self._open]
            # An application that keeps one conversation sends earlier attempts' ids with every body.
            if not named and (text is head or self.has_ids):
                named = [self._ended[each] for each in ids if each in self._ended]
            if len(named) == 1:
                return named[0], "id"
        was_concurrent = self.is_concurrent
        if is_needed:
            self.has_ids = self.has_ids and not self._open
        if not was_concurrent and len(self._open) <= 1 and (watches := self._open or self._ended):
            return next(reversed(watches.values())), "turn"
        if is_needed:
            self.doubt(Fault(Gap.UNTIED_CALL, "a call to the model named no attempt while this one was in flight"))
        return None

    def doubt(self, fault: Fault) -> None:
        for watch in self._open.values():
            watch.doubt = watch.doubt or fault
