"""A run's batches on the workers of a Dask scheduler. The wiring, and Prefect if it is used, stay in this process."""

import logging
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import wraps
from importlib import metadata
from typing import Any

from distributed import Client, Future, KilledWorker
from filelock import FileLock

from redledger.flows.dask_worker import Assignment, Failure
from redledger.flows.workbench import LocalCrew, Workbench
from redledger.spec.errors import InputError
from redledger.tasks.execute import Stopped
from redledger.tasks.execute.limiter import slots
from redledger.tasks.plan.configuration import fingerprint

_CONNECT_TIMEOUT_S = 10
_WORKERLESS_TIMEOUT_S = 60
_POLL_S = 0.5


@contextmanager
def connect(address: str) -> Iterator["DaskCluster"]:
    """The cluster at this address, once it has a worker."""
    for name in ("distributed", "distributed.client"):  # what goes wrong reaches the caller as an exception
        logging.getLogger(name).setLevel(logging.CRITICAL)
    fix = "Give a running scheduler's address, such as tcp://127.0.0.1:8786."
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("the Dask scheduler's address is empty", fix=fix)
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError):
        raise InputError(f"no Dask scheduler answered at `{address}`", fix=fix) from None
    try:
        cluster = DaskCluster(client, address)
        cluster.workers()
        yield cluster
    finally:
        with suppress(OSError):
            client.close(timeout=0.5)  # type: ignore[no-untyped-call]


class DaskCluster:
    def __init__(self, client: Client, address: str) -> None:
        self.client, self.address = client, address

    def workers(self) -> dict[str, int]:
        """Each worker's threads. With none it waits a while, since a worker may be restarting."""
        deadline = time.monotonic() + _WORKERLESS_TIMEOUT_S
        while time.monotonic() < deadline:
            if self.client.status != "running":
                raise self.lost()
            try:
                workers: dict[str, int] = self.client.nthreads()  # type: ignore[no-untyped-call]
            except OSError:
                raise self.lost() from None
            if workers:
                return workers
            time.sleep(_POLL_S)
        raise InputError(
            f"the Dask scheduler at {self.address} has had no worker for {_WORKERLESS_TIMEOUT_S} seconds",
            fix=f"Start one: dask worker {self.address}",
        )

    def lost(self) -> InputError:
        return InputError(f"the Dask scheduler at {self.address} was lost", fix="Start it again, and resume the run.")

    @contextmanager
    def employed(self, bench: Workbench) -> Iterator["DaskCrew"]:
        """Checks every worker before any is given work. They stop sending when the block ends."""
        lease = bench.run.path / f"dask-{secrets.token_hex(4)}.lock"
        try:
            with FileLock(lease):
                crew = DaskCrew(self, bench, str(lease))
                try:
                    crew.check()
                    yield crew
                finally:
                    crew.dismissed = True
        finally:
            lease.unlink(missing_ok=True)


class DaskCrew:
    """With n of a target's batches in flight, each has 1/n of its concurrency and rate, on whichever worker it runs."""

    def __init__(self, cluster: DaskCluster, bench: Workbench, lease: str) -> None:
        self._cluster, self._local, self._workers = cluster, LocalCrew(bench), cluster.workers()
        self._busy: Counter[str] = Counter()
        self._placing = threading.Lock()
        self.dismissed = False
        manifest, loaded, offline = bench.run.manifest(), bench.loaded, bench.dispatcher is None
        self._assignment = Assignment(
            version=metadata.version("redledger"),
            run=str(bench.run.path),
            lease=lease,
            file=str(loaded.path) if loaded else None,
            fingerprint=fingerprint(loaded) if loaded and offline else manifest.fingerprint,
            offline=offline,
        )
        batches = Counter(batch.target for batch in manifest.batches)
        self._shares = {
            target.name: min(len(self._workers), slots(target), batches[target.name])
            for target in (loaded.evaluation.targets if loaded else ())
            if not target.serial and not any(each.stays_in_driver for each in target.collectors.values())
        }
        self._has_judges = bool(loaded and loaded.evaluation.judges)

    def check(self) -> None:
        checks = {worker: self._submit(worker, None, None, ()) for worker in self._workers}
        for worker, future in checks.items():
            self._wait(future, pinned_to=worker)

    def window(self, target: str) -> int:
        return self._shares.get(target) or self._local.window(target)

    def detectors(self) -> int:
        return self._local.detectors() if self._has_judges else sum(self._workers.values())

    def sending(self, step: Callable[..., None], target: str) -> Callable[..., None]:
        return self._remote(step, self._shares[target]) if target in self._shares else step

    def detecting(self, step: Callable[..., None]) -> Callable[..., None]:
        """A judge's limits are kept within one process, so an evaluation with judges is detected here."""
        return step if self._has_judges else self._remote(step, None)

    def _remote(self, step: Callable[..., None], share: int | None) -> Callable[..., None]:
        @wraps(step)
        def remote(*arguments: Any) -> None:
            workers = self._cluster.workers()
            with self._placing:
                worker = min(workers, key=self._busy.__getitem__)
                self._busy[worker] += 1
            try:
                # Dask takes a worker that only sends for an idle one, so the batches that send are placed here.
                self._wait(self._submit(worker if share else None, step.__name__, share, arguments))
            finally:
                with self._placing:
                    self._busy[worker] -= 1

        return remote

    def _submit(
        self, worker: str | None, step: str | None, share: int | None, arguments: tuple[Any, ...]
    ) -> "Future[Any]":
        fields = asdict(self._assignment)

        # Nested, so that it is pickled by value and the scheduler needs no redledger.
        def on_worker() -> "tuple[str, Failure | None]":
            from distributed import get_worker

            try:
                from redledger.flows.dask_worker import perform
            except ImportError as error:
                return get_worker().address, (True, f"{error}\n  Fix: Install redledger on every worker.")
            return get_worker().address, perform(fields, step, share, arguments)

        key = f"{step or 'check'}-{secrets.token_hex(8)}"
        placement: dict[str, Any] = {"workers": [worker], "allow_other_workers": bool(step)} if worker else {}
        return self._cluster.client.submit(on_worker, key=key, **placement)

    def _wait(self, future: "Future[Any]", pinned_to: str | None = None) -> None:
        """Dask gives a lost worker's step to another, which skips the trials that the journal shows as finished."""
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())  # type: ignore[no-untyped-call]
        while not done.wait(_POLL_S) and not self.dismissed:
            workers = self._cluster.workers()
            if pinned_to and pinned_to not in workers:
                return
        if self.dismissed:
            raise Stopped
        if future.cancelled():  # type: ignore[no-untyped-call]
            raise self._cluster.lost()
        try:
            worker, failure = future.result()
        except KilledWorker:
            problem = "every Dask worker that took one of the batches died"
            raise InputError(problem, fix="Read their logs, give them more memory, and resume the run.") from None
        if failure:
            is_bad_input, words = failure
            raise (InputError if is_bad_input else RuntimeError)(f"On the Dask worker {worker}: {words}")
