"""Holding a batch against other senders, and the life of its journal from the first record to Parquet."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from redledger.spec.errors import StoreError
from redledger.tasks.execute import parts
from redledger.tasks.execute.attempt_runner import AttemptRunner
from redledger.tasks.execute.background import POLL_S, BackgroundLoop
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.journal import Journal, folder, replay, writing
from redledger.tasks.execute.recovery import recover
from redledger.warehouse.store import Run

T = TypeVar("T")
_SYNC_EVERY_S = 0.5


class BatchJournals:
    """For one run. Its methods block, and run their work on the loop."""

    def __init__(self, run: Run, loop: BackgroundLoop) -> None:
        self._run, self._loop = run, loop

    @contextmanager
    def holding(self, batch: str) -> Iterator[None]:
        """Waits for any other holder, whose finished trials are then skipped."""
        lock = self.lock(batch)
        with writing(self._run):
            while not lock.is_locked:
                self._loop.check()
                with suppress(Timeout):
                    lock.acquire(timeout=POLL_S)
            try:
                yield
            finally:
                lock.release()

    def lock(self, batch: str) -> FileLock:
        return FileLock(folder(self._run) / f"{batch}.lock")

    def recover(self, batch: str, runner: AttemptRunner, jobs_of: Callable[[str], list[Job]]) -> bool:
        """Finishes and stores the journals that an earlier process left of a held batch. Says whether it left any."""
        left = parts.journals(self._run, batch)
        for path in left:
            entries = () if parts.is_stored(self._run, path) else replay(path)
            if unfinished := [entry for entry in entries if not entry.notes.get("collected")]:
                self.record(path, partial(recover, runner, jobs_of(batch), unfinished))
            parts.store(self._run, path)
        return bool(left)

    def record(self, path: Path, work: Callable[[Journal], Coroutine[Any, Any, T]]) -> T:
        """Runs the work with this journal, which is synced twice a second."""

        async def keep_synced() -> None:
            with suppress(StoreError):  # the next write raises it
                while True:
                    await asyncio.sleep(_SYNC_EVERY_S)
                    await journal.sync()

        async def synced_work() -> T:
            syncing = asyncio.create_task(keep_synced())
            try:
                return await work(journal)
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None
            finally:
                syncing.cancel()

        with closing(Journal(self._run, path)) as journal:
            return self._loop.run(synced_work)
