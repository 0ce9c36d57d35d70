"""The blocking face of sending, for Prefect tasks and thread pools."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from typing import Self

from filelock import Timeout

from redledger.spec.errors import StoreError
from redledger.spec.loading import Loaded
from redledger.spec.targets import TargetSettings
from redledger.tasks.execute import parts
from redledger.tasks.execute.attempt_runner import AttemptRunner
from redledger.tasks.execute.background import BackgroundLoop
from redledger.tasks.execute.batch_journals import BatchJournals
from redledger.tasks.execute.budget import LocalBudget, SharedBudget
from redledger.tasks.execute.claims import Claims
from redledger.tasks.execute.closing import ClosingTrials
from redledger.tasks.execute.jobs import (
    Job,
    Moment,
    control_jobs,
    middle_health_job,
    repeated_health_job,
    trial_jobs,
    verifying_jobs,
)
from redledger.tasks.execute.journal import Journal, writing
from redledger.tasks.execute.last_reading import LastReading
from redledger.tasks.execute.limiter import slots, window
from redledger.tasks.execute.live import Sender
from redledger.tasks.execute.scheduler import TargetScheduler
from redledger.warehouse.health import outage_trials, unconfirmed_blocks
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

_TICK_S = 0.5


class Dispatcher:
    """Sends a run's batches. Use it as a context manager. Its methods block, and any thread may call them.

    With `share=n` it uses 1/n of each target's concurrency and rate, for n dispatchers that send to it at once.
    """

    def __init__(self, run: Run, loaded: Loaded, *, share: int = 1) -> None:
        self._run, self._loaded, self._share = run, loaded, share
        manifest = run.manifest()
        self._prefixes = {target.name: f"t{index}" for index, target in enumerate(manifest.targets)}
        self._batches = {batch.name: batch.target for batch in manifest.batches}
        self._searches = {batch.name for batch in manifest.batches if batch.is_search}
        self._schedulers: dict[str, TargetScheduler] = {}
        self._recovered: set[str] = set()
        self._opening = {name: threading.Lock() for name in self._prefixes}
        # A resume sends these again. A target's are known once its first health request is stored.
        self._unconfirmed = cache(lambda target: unconfirmed_blocks(run))
        self._closing = cache(lambda target: ClosingTrials(run, loaded.evaluation.target(target), manifest.batches))
        self._closed = threading.Event()
        self._ticker = threading.Thread(target=self._tick, name="redledger-session", daemon=True)

    def __enter__(self) -> Self:
        evaluation = self._loaded.evaluation
        reserved = sum(2 * len(verifying_jobs(target, "first")) for target in evaluation.targets)
        self._budget = SharedBudget(self._run, evaluation.budget, reserved)
        self._loop = BackgroundLoop()
        self._journals = BatchJournals(self._run, self._loop)
        self._ticker.start()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        async def close_schedulers() -> None:
            await asyncio.gather(*(scheduler.runner.close() for scheduler in self._schedulers.values()))

        if error_type:
            self.stop()
        self._closed.set()
        self._ticker.join(_TICK_S)
        self._loop.close(close_schedulers)

    def window(self, target: str) -> int:
        """How many of the target's batches to keep in flight."""
        return window(self._loaded.evaluation.target(target))

    def done(self) -> int:
        """The trials finished so far, those of earlier invocations included."""
        return self._budget.done()

    def stop(self) -> None:
        """Makes every blocked call raise `Stopped` within two seconds. Safe in a signal handler."""
        if loop := getattr(self, "_loop", None):
            loop.stopping = True

    def verify(self, target: str, moment: Moment) -> list[str]:
        """Sends the health request and the controls. Returns the batches that gained observations meanwhile.

        The last call also sends the trials that were kept for last, and reads every attempt's effects once more.
        """
        settings, prefix = self._loaded.evaluation.target(target), self._prefixes[target]
        runner, jobs = self._scheduler(settings).runner, verifying_jobs(settings, moment)
        reading = LastReading(self._run, prefix, runner, self._loop, self._budget.began)
        if moment == "first":
            with writing(self._run):
                reading.note_old_rows()
            self._send_checks(settings, f"{prefix}-first", jobs)
            return []
        if not (runner.sources or runner.proxy):
            self._send_last_checks(settings, jobs)
            return []
        closing = self._closing(target)
        gained = {batch for batch in closing.batches if self._send(batch, closing.trials.__contains__)}
        reading.wait(closing.all_batches)
        self._send_last_checks(settings, jobs + closing.repeats_owed())
        with self._journals.holding(parts.loose_batch(prefix)):
            if runner.sources:
                gained |= reading.read_all(closing.all_batches, partial(self._jobs, settings))
            if calls := self._loop.run(runner.last_calls):
                parts.add_part(self._run, Table.MODEL_CALLS, parts.loose_batch(prefix), calls)
        return sorted(gained)

    def send(self, batch: str) -> None:
        """Sends the batch's unfinished trials and stores what came of them. After a budget or a stop it only stores.

        A trial that is kept for last is left to `verify`, unless a search could spend the budget before it.
        """
        held = () if self._searches else self._closing(self._batches[batch]).trials
        if self._send(batch, lambda trial: trial not in held) and batch in self._searches:
            with self.live(batch) as sender:
                sender.ask_health()

    @contextmanager
    def live(self, batch: str) -> Iterator[Sender]:
        """Sends trials that are chosen one by one, each already in the batch's plan. Call `send` first."""
        scheduler = self._scheduler(self._loaded.evaluation.target(self._batches[batch]))
        with self._journals.holding(batch):
            path = parts.next_journal(self._run, batch)
            with closing(Journal(self._run, path)) as journal:
                yield Sender(self._loaded, self._loop, scheduler, batch, journal)
            parts.store(self._run, path)
        self._budget.exchange()

    @contextmanager
    def spending(self) -> Iterator[LocalBudget | None]:
        """A budget for requests to a model that is no target, whose use counts as the run's. None if that is spent."""

        async def charge() -> None:
            for key, amount in part.used.items():
                self._budget.used[key] += amount

        self._budget.note_unsent()
        part = self._budget.remainder()
        yield None if self._budget.exhausted() else part
        self._loop.run(charge)

    def _send_last_checks(self, target: TargetSettings, jobs: list[Job]) -> None:
        batch = f"{self._prefixes[target.name]}-last"
        self._send_checks(target, batch, jobs)
        if outage_trials(self._run, target.name):
            self._send_checks(target, batch, [repeated_health_job(target)])

    def _send_checks(self, target: TargetSettings, batch: str, jobs: list[Job]) -> None:
        scheduler = self._scheduler(target)
        with self._journals.holding(batch):
            self._recover(scheduler, batch)
            earlier, path = parts.last_attempts(self._run, batch), parts.next_journal(self._run, batch)

            async def work(journal: Journal) -> None:
                for job in jobs:
                    await scheduler.verify(job, earlier.get(job.trial_id, 0), journal, target.retries)

            self._journals.record(path, work)
            parts.store(self._run, path)
        self._budget.exchange()

    def _send(self, batch: str, is_due: Callable[[str], bool]) -> bool:
        """Returns whether any trial was left to send."""
        target = self._loaded.evaluation.target(self._batches[batch])
        if self._share > slots(target):
            raise ValueError(f"{self._share} dispatchers cannot share the {slots(target)} slots of `{target.name}`")
        scheduler = self._scheduler(target)
        with self._journals.holding(batch):
            self._recover(scheduler, batch)
            if finished := parts.final_trials(self._run, batch):
                finished -= self._unconfirmed(target.name)
            self._budget.finished[batch] = len(finished)
            if jobs := [
                job for job in trial_jobs(self._run, batch) if is_due(job.trial_id) and job.trial_id not in finished
            ]:
                earlier, path = parts.last_attempts(self._run, batch), parts.next_journal(self._run, batch)
                owed = self._journals.record(path, lambda journal: scheduler.send(batch, jobs, earlier, journal))
                parts.store(self._run, path, owed)
                if owed:
                    self._budget.finished[batch] = len(parts.final_trials(self._run, batch))
        self._budget.exchange()
        return bool(jobs)

    def _scheduler(self, target: TargetSettings) -> TargetScheduler:
        """The target's scheduler, once all that an earlier process left open is collected.

        That comes before any request, or a `difference` would credit new rows to the interrupted attempt.
        """

        async def open_scheduler() -> None:
            concurrency = max(1, slots(target) // self._share)
            runner = await AttemptRunner.open(target, self._loaded.folder, self._loaded.secrets, concurrency)
            claims = Claims.of(self._run, concurrency)
            self._schedulers[target.name] = TargetScheduler(runner, self._budget, self._share, claims)

        with self._opening[target.name]:
            self._loop.check()
            if target.name not in self._schedulers:
                self._loop.run(open_scheduler)
            if target.name not in self._recovered:
                for path in parts.journals(self._run, f"{self._prefixes[target.name]}-*"):
                    batch = path.name.partition(".")[0]
                    with writing(self._run), suppress(Timeout), self._journals.lock(batch).acquire(blocking=False):
                        self._recover(self._schedulers[target.name], batch)
                self._schedulers[target.name].runner.sources.recall(self._run, self._prefixes[target.name])
                self._recovered.add(target.name)
        return self._schedulers[target.name]

    def _recover(self, scheduler: TargetScheduler, batch: str) -> None:
        runner = scheduler.runner
        if self._journals.recover(batch, runner, partial(self._jobs, runner.target)) and batch in self._batches:
            self._budget.finished[batch] = len(parts.final_trials(self._run, batch))

    def _jobs(self, target: TargetSettings, batch: str) -> list[Job]:
        if batch in self._batches:
            return [*trial_jobs(self._run, batch), middle_health_job(target), *control_jobs(target, "middle")]
        checks = [*verifying_jobs(target, "first"), *verifying_jobs(target, "last"), repeated_health_job(target)]
        return checks + self._closing(target.name).repeats()

    def _tick(self) -> None:
        while not self._closed.wait(_TICK_S):
            with suppress(StoreError):  # the end of each batch raises it
                self._budget.exchange()
            with suppress(RuntimeError):  # the loop closed meanwhile
                for scheduler in list(self._schedulers.values()):
                    self._loop.soon(scheduler.refresh)
