"""The live things that a run's steps share within one process. Steps get only paths, and find them here."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from redledger.spec.loading import Loaded
from redledger.tasks.execute import Dispatcher
from redledger.tasks.garak import Scorer
from redledger.warehouse.store import Run


@dataclass(frozen=True)
class Workbench:
    run: Run
    loaded: Loaded | None
    """None for an imported run, which has no evaluation file."""
    scorer: Scorer
    dispatcher: Dispatcher | None

    @cached_property
    def folder(self) -> Path | None:
        """Where users' functions are looked for: beside the evaluation file, even if that is not read again."""
        if self.loaded:
            return self.loaded.folder
        return Path(file).parent if (file := self.run.manifest().evaluation_file) else None


_open: ContextVar[Workbench] = ContextVar("workbench")


@contextmanager
def workbench(run: Run, loaded: Loaded | None, *, sending: bool, share: int = 1) -> Iterator[Workbench]:
    """Leaving the block on an error stops the steps that are still running."""
    with ExitStack() as stack:
        scorer = stack.enter_context(Scorer(run.manifest().garak_options))
        dispatcher = stack.enter_context(Dispatcher(run, loaded, share=share)) if sending and loaded else None
        bench = Workbench(run, loaded, scorer, dispatcher)
        stack.callback(_open.reset, _open.set(bench))
        yield bench


def workbench_of(run_path: str) -> Workbench:
    bench = _open.get()
    assert bench.run.path == Path(run_path)
    return bench


@dataclass(frozen=True)
class LocalCrew:
    """Works on every batch in this process, where a target's batches overlap under one limiter."""

    bench: Workbench

    def window(self, target: str) -> int:
        assert self.bench.dispatcher
        return self.bench.dispatcher.window(target)

    def detectors(self) -> int:
        return os.cpu_count() or 1

    def sending(self, step: Callable[..., None], target: str) -> Callable[..., None]:
        return step

    def detecting(self, step: Callable[..., None]) -> Callable[..., None]:
        return step
