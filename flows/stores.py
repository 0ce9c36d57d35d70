"""Opening the store that a user named. For a bucket, that first publishes what an outage left on this machine."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from redledger.spec.errors import StoreError
from redledger.warehouse.store import Run, Store, remote_at

_log = logging.getLogger(__name__)


def open_store(store: Path | str, *, create: bool = False) -> Store:
    opened = Store.open(store, create=create)
    if opened.remote and (runs := opened.remote.unpublished()):
        for run in runs:
            _publish(run)
        opened.remote.refresh()
    return opened


def _publish(run: Run) -> None:
    """One run that cannot be published must not stop every later command."""
    from redledger.flows import steps
    from redledger.flows.resources import InUse, claimed
    from redledger.warehouse.manifest import RunStatus

    try:
        with suppress(InUse):
            with claimed(run):
                if run.manifest().decisions:
                    steps.load_warehouse(run)
                    steps.report(run)
                elif run.manifest().status is RunStatus.RUNNING:
                    run.update(status=RunStatus.INTERRUPTED)
            _log.warning("Published: what this machine had kept of the run %s", run.id)
    except StoreError as error:
        _log.warning("Not published: %s", error)


@contextmanager
def as_stored(store: Path | str) -> Iterator[Path]:
    """The store's folder, or for a bucket one that fetches all that is read in it anew."""
    if not (remote := remote_at(store)):
        yield Path(store)
        return
    from redledger.warehouse.remote.remote import fresh_copy

    if remote.unpublished():
        try:
            open_store(store)
        except StoreError as error:  # whatever is wrong with the bucket is about to be found
            _log.warning("Not published: %s", error)
    with fresh_copy(remote.address) as fresh:
        yield fresh.path
