"""The runner that gives a run's batches, and their dependencies, to a Dask scheduler."""

import asyncio
import logging
import secrets
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, wraps
from importlib import metadata
from itertools import cycle
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.client import FutureCancelledError
from filelock import FileLock

from redledger.flows import steps
from redledger.flows.resources import RunResources
from redledger.flows.runners.dask_worker import Failure
from redledger.flows.runners.direct import Runner, Step, StepRun
from redledger.spec.errors import InputError
from redledger.tasks.execute import Stopped
from redledger.tasks.execute.limiter import slots
from redledger.tasks.plan.configuration import fingerprint
from redledger.warehouse.integrity.files import SENDING

_CONNECT_TIMEOUT_S = 10
_WORKERLESS_TIMEOUT_S = 60


class DaskRunner(Runner):
    """With n of a target's batches in flight, each has 1/n of its concurrency and rate, on whichever worker it runs.

    The `local` runner takes the steps that stay in this process, and follows the others, so that Prefect shows all.
    """

    def __init__(self, address: str, local: Runner) -> None:
        for name in ("distributed", "distributed.client"):  # what goes wrong reaches the caller as an exception
            logging.getLogger(name).setLevel(logging.CRITICAL)
        fix = "Give a running scheduler's address, such as tcp://127.0.0.1:8786."
        if not address.strip():  # Dask would start a cluster of its own
            raise InputError("the Dask scheduler's address is empty", fix=fix)
        try:
            self._client: Any = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError, RuntimeError):
            raise InputError(f"no Dask scheduler answered at `{address}`", fix=fix) from None
        self._address, self._local = address, local
        self._futures: dict[StepRun, Future[Any]] = {}

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=0.5)

    def call(self, step: Step, *arguments: Any, after: Sequence[StepRun] = ()) -> StepRun:
        if not after:
            self._workers()  # nothing is planned for a cluster that has none
        return self._local.call(step, *arguments, after=after)

    def waiting(self) -> Iterator[None]:
        return self._local.waiting()

    @contextmanager
    def concurrently(self, resources: RunResources) -> Iterator[None]:
        """Checks every worker before any is given work. They stop sending when the block ends."""
        run, loaded, offline = resources.run, resources.loaded, resources.dispatcher is None
        lease = run.path / SENDING / f"dask-{secrets.token_hex(4)}" / "lease"
        self._assignment = {
            "version": metadata.version("redledger"),
            "run": str(run.path),
            "lease": str(lease),
            "file": str(loaded.path) if loaded else None,
            "fingerprint": fingerprint(loaded) if loaded and offline else run.manifest().fingerprint,
            "offline": offline,
        }
        self._threads = self._workers()
        self._turns = cycle(self._threads)
        batches = Counter(batch.target for batch in resources.batches.values() if not batch.is_search)
        self._shares = {
            target.name: min(len(self._threads), slots(target), batches[target.name])
            for target in (loaded.evaluation.targets if loaded else ())
            if not target.serial and not target.stays_in_driver
        }
        self._detects_here = bool(loaded and loaded.evaluation.judges)  # a judge's limits hold within one process
        try:
            with FileLock(lease), super().concurrently(resources), self._local.concurrently(resources):
                self._check_workers()
                yield
        finally:
            self._futures.clear()
            shutil.rmtree(lease.parent, ignore_errors=True)

    def sending_width(self, target: str) -> int:
        return self._shares.get(target) or self._local.sending_width(target)

    def detecting_width(self) -> int:
        return self._local.detecting_width() if self._detects_here else sum(self._threads.values())

    def submit(self, step: Step, *arguments: Any, after: Sequence[StepRun] = ()) -> StepRun:
        share = self._shares.get(arguments[1]) if step in (steps.verify_target, steps.send_batch) else None
        if not share and (step is not steps.detect_batch or self._detects_here):
            return self._local.submit(step, *arguments, after=after)
        key = f"{step.__name__}-{secrets.token_hex(8)}"
        # Dask would keep the batches beside the first check, since a worker that only sends looks idle to it.
        hint = {"workers": [next(self._turns)], "allow_other_workers": True} if step is steps.send_batch else {}

        work = (self._assignment, key, step.__name__, share, arguments[1:])

        def on_worker(
            *needed: Any,
        ) -> Any:  # nested, so that it is pickled by value and the scheduler needs no redledger
            from redledger.flows.runners.dask_worker import perform

            return perform(*work, *needed)

        @cache
        def start() -> "Future[Any]":
            needed = [self._futures[each] for each in after if each in self._futures]
            return self._client.submit(on_worker, *needed, key=key, **hint)  # type: ignore[no-any-return]

        # Dask cannot wait for a step of this process, so one that follows such a step is handed over when it is due.
        future = start() if all(each in self._futures or each.done() for each in after) else None
        following = self._local.submit(wraps(step)(lambda *_: self._result(start())), *arguments, after=after)
        if future:
            self._futures[following] = future
        return following

    def _check_workers(self) -> None:
        assignment = self._assignment

        async def check() -> Any:  # pickled by value, so it also runs where redledger is missing
            def imported_and_checked() -> Any:
                from redledger.flows.runners.dask_worker import check

                return check(assignment)

            try:
                return await asyncio.to_thread(imported_and_checked)
            except ImportError as error:
                return f"{error}\n  Fix: Install redledger on every worker."

        for worker, problem in self._client.run(check, on_error="ignore").items():
            if problem:
                raise InputError(f"On the Dask worker {worker}: {problem}")

    def _result(self, future: "Future[Any]") -> Any:
        """Dask gives a lost worker's step to another, which skips the trials that the journal shows as finished."""
        while not self._closed.done():
            try:
                result = future.result(timeout=_CONNECT_TIMEOUT_S)
            except TimeoutError:
                self._workers()  # Dask would wait for ever on a cluster that has none
                continue
            except FutureCancelledError:
                raise self._lost() from None
            except KilledWorker:
                problem = "every Dask worker that took one of the batches died"
                raise InputError(problem, fix="Read their logs, give them more memory, and resume the run.") from None
            if isinstance(result, Failure):
                raise (InputError if result.is_bad_input else RuntimeError)(result.message)
            return result
        raise Stopped

    def _workers(self) -> dict[str, int]:
        """Each worker's threads. With none it waits a while, since a worker may be restarting."""
        try:
            self._client.wait_for_workers(1, timeout=_WORKERLESS_TIMEOUT_S)
            return dict(self._client.nthreads())
        except TimeoutError:
            problem = f"the Dask scheduler at {self._address} has had no worker for {_WORKERLESS_TIMEOUT_S} seconds"
            raise InputError(problem, fix=f"Start one: dask worker {self._address}") from None
        except (OSError, RuntimeError, AttributeError):  # a client that has lost its scheduler has None in its place
            raise self._lost() from None

    def _lost(self) -> InputError:
        return InputError(f"the Dask scheduler at {self._address} was lost", fix="Start it again, and resume the run.")
