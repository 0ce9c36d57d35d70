"""How a flow tells whoever is watching how far it has got."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int = 0
    total: int | None = None
    """Trials, for a stage that counts them."""
    run_id: str | None = None


# Not a flow's parameter, since Prefect stores those.
_watchers: ContextVar[tuple[Callable[[Progress], None], ...]] = ContextVar("watchers", default=())


@contextmanager
def reporting(watcher: Callable[[Progress], None]) -> Iterator[None]:
    """Calls `watcher` as the flows inside this block go on."""
    token = _watchers.set((*_watchers.get(), watcher))
    try:
        yield
    finally:
        _watchers.reset(token)


def tell(progress: Progress) -> None:
    for watcher in _watchers.get():
        watcher(progress)
