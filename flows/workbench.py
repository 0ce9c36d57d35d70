"""The live things that a run's steps share within one process. Steps get only paths, and find them here."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from redledger.spec.loading import Loaded
from redledger.tasks.garak import Scorer
from redledger.tasks.sending import Dispatcher
from redledger.warehouse.store import Run


@dataclass(frozen=True)
class Workbench:
    run: Run
    loaded: Loaded | None
    """None for an imported run, which has no evaluation file."""
    scorer: Scorer
    dispatcher: Dispatcher | None


_open: dict[Path, Workbench] = {}


@contextmanager
def workbench(run: Run, loaded: Loaded | None, *, sending: bool) -> Iterator[Workbench]:
    """Leaving the block on an error stops the steps that are still running."""
    with ExitStack() as stack:
        scorer = stack.enter_context(Scorer(run.manifest().garak_options))
        dispatcher = stack.enter_context(Dispatcher(run, loaded)) if sending and loaded else None
        _open[run.path] = Workbench(run, loaded, scorer, dispatcher)
        stack.callback(_open.pop, run.path)
        yield _open[run.path]


def workbench_of(run_path: str) -> Workbench:
    return _open[Path(run_path)]
