"""What a process holds while it works on a run: the run's lock, the live things that its steps share, and memory."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from filelock import FileLock, Timeout

from redledger.spec.errors import StoreError
from redledger.spec.loading import Loaded
from redledger.tasks.execute import Dispatcher
from redledger.tasks.garak import Scorer
from redledger.warehouse.manifest import Batch, RunStatus
from redledger.warehouse.store import Run


@dataclass(frozen=True)
class RunResources:
    run: Run
    batches: dict[str, Batch]
    loaded: Loaded | None
    """None for an imported run, which has no evaluation file."""
    folder: Path | None
    """Where users' functions are looked for: beside the evaluation file, even if that is not read again."""
    scorer: Scorer
    dispatcher: Dispatcher | None


current: ContextVar[RunResources] = ContextVar("resources")
"""Where a step finds them, since they cannot travel to a Dask worker as its arguments do."""


@contextmanager
def run_resources(run: Run, loaded: Loaded | None, *, sending: bool, share: int = 1) -> Iterator[RunResources]:
    """Leaving the block on an error stops the steps that are still sending."""
    manifest = run.manifest()
    folder = loaded.folder if loaded else Path(manifest.evaluation_file).parent if manifest.evaluation_file else None
    with ExitStack() as stack:
        scorer = stack.enter_context(Scorer(manifest.garak_options))
        dispatcher = stack.enter_context(Dispatcher(run, loaded, share=share)) if sending and loaded else None
        batches = {batch.name: batch for batch in manifest.batches}
        resources = RunResources(run, batches, loaded, folder, scorer, dispatcher)
        stack.callback(current.reset, current.set(resources))
        yield resources


class InUse(StoreError):
    """Another process of this machine has the run."""


@contextmanager
def claimed(run: Run) -> Iterator[None]:
    """Keeps a second process off the run, and marks it if this one does not get to the end.

    A run in a bucket is published before the block, during it and after it.
    """
    lock = FileLock(run.path / "run.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InUse("is being run by another process", file=run.path, fix="Wait for it to end.") from None
    try:
        with remote.holding(run) if (remote := run.store.remote) else nullcontext(), _marked_if_cut_short(run):
            yield
    finally:
        lock.release()


@contextmanager
def _marked_if_cut_short(run: Run) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with suppress(OSError):  # on a full disk it stays `running`, which does not look finished either
            if run.manifest().status is RunStatus.RUNNING:
                run.update(status=RunStatus.INTERRUPTED)
        raise


def release_memory() -> None:
    """Gives memory back between steps, each of which has an allocator of its own that cannot reuse another's."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
