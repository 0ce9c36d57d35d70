"""An event loop on a thread of its own, which blocking callers can wait on and stop."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

from redledger.spec.errors import RedledgerError

T = TypeVar("T")
POLL_S = 0.1
_GRACE_S = 1.0


class Stopped(RedledgerError):
    """Sending was stopped on request. The journal is safe, and the run can be resumed."""

    def __init__(self) -> None:
        super().__init__("sending was stopped")


class BackgroundLoop:
    def __init__(self) -> None:
        self.stopping = False  # a plain flag, since it may be set from a signal handler
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="redledger-sending", daemon=True)
        self._thread.start()

    def check(self) -> None:
        if self.stopping:
            raise Stopped

    def soon(self, callback: Callable[[], object]) -> None:
        self._loop.call_soon_threadsafe(callback)

    def run(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """The work's result. On a stop or Ctrl-C the work is cancelled, and gets a moment to journal what it has."""
        self.check()
        ended: Future[asyncio.Task[T]] = Future()
        tasks: list[asyncio.Task[T]] = []

        def start() -> None:
            tasks.append(self._loop.create_task(work()))
            tasks[0].add_done_callback(ended.set_result)

        self.soon(start)
        try:
            while not wait([ended], POLL_S).done:
                self.check()
        except BaseException:
            with suppress(RuntimeError):  # the loop has closed already
                self.soon(lambda: tasks[0].cancel())
                wait([ended], _GRACE_S)
            raise
        if ended.result().cancelled():
            raise Stopped
        return ended.result().result()

    def close(self, clean_up: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Ends whatever still runs, within a bounded time."""

        async def finish() -> None:
            if others := asyncio.all_tasks() - {asyncio.current_task()}:
                for task in others:
                    task.cancel()
                await asyncio.wait(others, timeout=_GRACE_S / 2)
            await clean_up()

        deadline = time.monotonic() + (_GRACE_S if self.stopping else 10 * _GRACE_S)
        self.stopping = True
        wait([asyncio.run_coroutine_threadsafe(finish(), self._loop)], deadline - time.monotonic())
        self.soon(self._loop.stop)
        self._thread.join(POLL_S * 3)
        if not self._thread.is_alive():
            self._loop.close()
