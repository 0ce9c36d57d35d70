"""Sending to one target outside a run's plan, with the attempts handed back in memory."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

from redledger.spec.loading import Loaded
from redledger.spec.policy import Budget
from redledger.spec.targets import TargetSettings
from redledger.tasks.execute.attempt_runner import AttemptRunner
from redledger.tasks.execute.background import BackgroundLoop
from redledger.tasks.execute.budget import LocalBudget
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.journal import Entry, Unrecorded
from redledger.tasks.execute.limiter import slots
from redledger.tasks.execute.scheduler import TargetScheduler

_BATCH = "live"


class Sender:
    """Sends through an open scheduler, and records in `journal` unless `send` is given another."""

    def __init__(
        self, loaded: Loaded, loop: BackgroundLoop, scheduler: TargetScheduler, batch: str, journal: Unrecorded
    ) -> None:
        self.loaded, self.settings = loaded, scheduler.runner.target
        self._loop, self._scheduler, self._batch, self._journal = loop, scheduler, batch, journal

    def send(self, jobs: Sequence[Job], journal: Unrecorded | None = None) -> list[Entry]:
        """Every attempt, scrubbed and in order. A job has none if the budget ran out or the target was given up on."""
        kept = _Kept(journal or self._journal)
        try:
            self._loop.run(lambda: self._scheduler.send(self._batch, jobs, {}, kept))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        asked = {job.trial_id for job in jobs}
        return [entry for entry in kept.entries.values() if entry.row["trial_id"] in asked]

    def ask_health(self) -> None:
        """Sends the health request once more, which shows whether the target still works."""
        self._loop.run(lambda: self._scheduler.ask_health(self._journal))


class LiveTarget(Sender):
    """A target under its own limits and retries, as in a run. Use it as a context manager.

    Entering raises InputError if it cannot be opened. Give it a run's `SharedBudget` to spend from that.
    """

    def __init__(self, loaded: Loaded, target: TargetSettings, budget: LocalBudget | None = None) -> None:
        self.loaded, self.settings, self._budget = loaded, target, budget or LocalBudget(Budget())
        self._batch, self._journal = _BATCH, Unrecorded()

    def __enter__(self) -> Self:
        async def open_scheduler() -> TargetScheduler:
            loaded, target = self.loaded, self.settings
            runner = await AttemptRunner.open(target, loaded.folder, loaded.secrets, slots(target))
            return TargetScheduler(runner, self._budget, 1)

        self._budget.finished.setdefault(_BATCH, 0)
        self._loop = BackgroundLoop()
        try:
            self._scheduler = self._loop.run(open_scheduler)
        except BaseException:
            self._loop.close(lambda: asyncio.sleep(0))
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.close(self._scheduler.runner.close)


class _Kept(Unrecorded):
    def __init__(self, journal: Unrecorded) -> None:
        self._journal = journal
        self.entries: dict[str, Entry] = defaultdict(Entry)

    def write(self, attempt_id: str, **record: Any) -> None:
        self._journal.write(attempt_id, **record)
        self.entries[attempt_id].add(record)

    async def sync(self) -> None:
        await self._journal.sync()
