"""The order of the steps, which is the same under every engine."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

from filelock import FileLock, Timeout

from redledger.expectations import process as quality_process
from redledger.flows import steps
from redledger.flows.engines import Crew, Engine
from redledger.flows.memory import release_memory
from redledger.flows.progress import Progress, tell
from redledger.flows.workbench import LocalCrew, Workbench, workbench
from redledger.spec.errors import StoreError
from redledger.spec.loading import Loaded
from redledger.tasks import execute
from redledger.warehouse.manifest import Batch, RunStatus
from redledger.warehouse.store import Run

_TICK_S = 0.2


def complete(engine: Engine, run: Run, loaded: Loaded | None, *, send: bool) -> None:
    """Takes a run from wherever it has got to its report. Without `send`, only from its stored observations."""
    path = str(run.path)
    with _claimed(run):
        if run.manifest().status is not RunStatus.FINISHED:
            run.update(status=RunStatus.RUNNING, finished_at=None, decisions={})
            quality_process.start()
            release_memory()
            if send:
                execute.begin(run)
            with (
                workbench(run, loaded, sending=send) as bench,
                engine.cluster.employed(bench) if engine.cluster else nullcontext(LocalCrew(bench)) as crew,
            ):
                _Batches(engine, bench, crew).work()
            tell(Progress("Checking the evidence", run_id=run.id))
            # The quality checks mostly wait for their own process.
            threading.Thread(target=steps.read_ahead, name="read ahead", daemon=True).start()
            engine.call("quality checks", steps.check_quality, path)
            quality_process.release()
            release_memory()
            tell(Progress("Deciding", run_id=run.id))
            engine.call("SQL models", steps.decide, path)
        tell(Progress("Writing the report", run_id=run.id))
        _publish(engine, path)


def _publish(engine: Engine, path: str) -> None:
    """Loads the warehouse and writes the report side by side. Only the report's last query needs the warehouse."""
    loading = engine.submit("warehouse", steps.load_warehouse, path)

    def report(run_path: str) -> None:
        steps.report(run_path, loading.result)

    try:
        engine.call("report", report, path)
    except Exception:
        loading.result()
        raise


@contextmanager
def _claimed(run: Run) -> Iterator[None]:
    """Keeps a second process off the run, and marks it if this one does not get to the end."""
    lock = FileLock(run.path / "run.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise StoreError("is being run by another process", file=run.path, fix="Wait for it to end.") from None
    try:
        yield
    except BaseException:
        with suppress(OSError):  # on a full disk it stays `running`, which does not look finished either
            if run.manifest().status is RunStatus.RUNNING:
                run.update(status=RunStatus.INTERRUPTED)
        raise
    finally:
        lock.release()


class _Batches:
    """For each target: first check, its batches a few at a time, last check. A batch is detected once it is sent."""

    def __init__(self, engine: Engine, bench: Workbench, crew: Crew) -> None:
        self._engine, self._bench, self._crew, self._path = engine, bench, crew, str(bench.run.path)
        self._batches = bench.run.manifest().batches
        self._ended: queue.SimpleQueue[tuple[Future[None], Callable[[], None]]] = queue.SimpleQueue()
        self._running = self._detecting = self._detected = 0
        self._undetected: deque[Batch] = deque()
        self._unsent: dict[str, deque[Batch]] = {}
        self._sending: dict[str, int] = {}
        self._changed: set[str] = set()

    def work(self) -> None:
        if self._bench.dispatcher:
            for batch in self._batches:
                self._unsent.setdefault(batch.target, deque()).append(batch)
            for target in self._unsent:
                self._sending[target] = 0
                self._verify(target, "first", partial(self._send, target))
        else:
            self._undetected.extend(self._batches)
            self._detect()
        self._wait()
        self._undetected.extend(batch for batch in self._batches if batch.name in self._changed)
        self._detected -= sum(batch.trials for batch in self._undetected)
        self._detect()
        self._wait()

    def _wait(self) -> None:
        while self._running:
            self._tell()
            with suppress(queue.Empty):
                pending, then = self._ended.get(timeout=_TICK_S)
                self._running -= 1
                self._changed.update(pending.result() or ())
                then()
        self._tell()

    def _start(self, label: str, then: Callable[[], None], step: Callable[..., Any], *arguments: Any) -> None:
        self._running += 1
        pending = self._engine.submit(label, step, self._path, *arguments)
        pending.add_done_callback(lambda _: self._ended.put((pending, then)))

    def _verify(self, target: str, moment: str, then: Callable[[], None]) -> None:
        step = self._crew.sending(steps.verify_target, target)
        self._start(f"{moment} check of {target}", then, step, target, moment)

    def _send(self, target: str) -> None:
        unsent, step = self._unsent[target], self._crew.sending(steps.send_batch, target)
        while unsent and self._sending[target] < self._crew.window(target):
            batch = unsent.popleft()
            self._sending[target] += 1
            self._start(f"send {batch.name} to {target}", partial(self._sent, batch), step, batch.name)
        if not self._sending[target]:
            del self._sending[target]
            self._verify(target, "last", lambda: None)

    def _sent(self, batch: Batch) -> None:
        self._sending[batch.target] -= 1
        self._send(batch.target)
        self._undetected.append(batch)
        self._detect()

    def _detect(self) -> None:
        step = self._crew.detecting(steps.detect_batch)
        while self._undetected and self._detecting < self._crew.detectors():
            batch = self._undetected.popleft()
            self._detecting += 1
            self._start(f"detect {batch.name}", partial(self._scored, batch), step, batch.name)

    def _scored(self, batch: Batch) -> None:
        self._detecting -= 1
        self._detected += batch.trials
        self._detect()

    def _tell(self) -> None:
        total, dispatcher = sum(batch.trials for batch in self._batches), self._bench.dispatcher
        stage, done = ("Sending", dispatcher.done()) if dispatcher and self._sending else ("Detecting", self._detected)
        tell(Progress(stage, done, total, self._bench.run.id))
