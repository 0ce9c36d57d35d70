"""Calling users' functions with a time limit."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

Calls = SimpleQueue[Callable[[], Any] | None]
Results = SimpleQueue[tuple[Any, BaseException | None]]


class Overdue(Exception):
    """The call has not returned. It cannot be stopped, so it is left to run."""


class Worker:
    """One daemon thread for call after call, since starting a thread costs more than most checks do."""

    def __init__(self) -> None:
        self._queues: tuple[Calls, Results] | None = None

    def run(self, call: Callable[[], Any], timeout_s: float) -> Any:
        """What the call returns. Raises what it raises, or Overdue."""
        if self._queues is None:
            self._queues = SimpleQueue(), SimpleQueue()
            threading.Thread(target=_serve, args=self._queues, daemon=True).start()
        calls, results = self._queues
        calls.put(call)
        try:
            value, error = results.get(timeout=timeout_s)
        except Empty:
            self.close()
            raise Overdue from None
        if error:
            raise error
        return value

    def close(self) -> None:
        if self._queues:
            self._queues[0].put(None)
            self._queues = None


def _serve(calls: Calls, results: Results) -> None:
    for call in iter(calls.get, None):
        try:
            results.put((call(), None))
        except BaseException as error:
            results.put((None, error))
