"""The runner that needs only threads. The others extend it."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any

from redledger.flows.resources import RunResources

Step = Callable[..., Any]
StepRun = Future[Any]
_TICK_S = 0.2


class Runner:
    """Runs each step once those in its `after` have succeeded."""

    def call(self, step: Step, *arguments: Any, after: Sequence[StepRun] = ()) -> StepRun:
        """Runs a step that follows finished ones in this thread, where Ctrl-C reaches it. Raises what it raises."""
        ended = StepRun()
        ended.set_result(step(*arguments))
        return ended

    @contextmanager
    def concurrently(self, resources: RunResources) -> Iterator[None]:
        """Steps can be submitted inside this block. None starts after it."""
        self._resources, self._closed = resources, StepRun()
        self._submitted: list[StepRun] = []
        try:
            yield
        finally:
            self._closed.set_result(None)

    def submit(self, step: Step, *arguments: Any, after: Sequence[StepRun] = ()) -> StepRun:
        """Schedules a step, and returns at once."""
        ended, needed = StepRun(), iter(after)
        work = partial(copy_context().run, step, *arguments)

        def advance(_: object = None) -> None:
            if pending := next((each for each in needed if not each.done()), None):
                pending.add_done_callback(advance)
            elif not self._closed.done() and not any(each.exception() for each in after):
                in_thread(work, ended)

        self._submitted.append(ended)
        advance()
        return ended

    def waiting(self) -> Iterator[None]:
        """Yields a few times a second until every submitted step has ended. Raises what a failed one raised."""
        yield
        while self._submitted:
            done = wait(self._submitted, _TICK_S, FIRST_EXCEPTION).done
            for step in filter(done.__contains__, self._submitted):
                step.result()
            self._submitted = [step for step in self._submitted if step not in done]
            yield

    def sending_width(self, target: str) -> int:
        """How many of the target's batches to keep in flight."""
        assert self._resources.dispatcher
        return self._resources.dispatcher.window(target)

    def detecting_width(self) -> int:
        """How many batches to detect at once."""
        return os.cpu_count() or 1


def in_thread(work: Callable[[], Any], ended: StepRun) -> StepRun:
    """Gives `ended` the work's outcome. The thread is not a pool's, which Python would wait for after Ctrl-C."""

    def run() -> None:
        try:
            ended.set_result(work())
        except BaseException as error:
            ended.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return ended
