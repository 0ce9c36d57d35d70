"""The page that lists a store's runs."""

from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from redledger.reports.pages import render_page, save_page
from redledger.spec.errors import StoreError
from redledger.warehouse.integrity.intact import awaits_chain
from redledger.warehouse.manifest import Manifest, RunStatus
from redledger.warehouse.store import Run, Store


@dataclass(frozen=True)
class _Entry:
    run_id: str
    manifest: Manifest | None
    """None if it cannot be read. The run is still listed, so that damage hides nothing."""
    has_report: bool
    unchained: bool

    @property
    def finished(self) -> bool:
        return self.manifest is not None and self.manifest.status == RunStatus.FINISHED and not self.unchained


def _entry(run: Run) -> _Entry:
    try:
        manifest = run.manifest()
    except StoreError:
        manifest = None
    return _Entry(run.id, manifest, run.report_path.exists(), awaits_chain(run))


def write_index(store: Store) -> Path:
    """Where the index was written: the newest run of each evaluation, then every run, newest first."""
    with FileLock(store.path / "index.lock"):  # or of two runs that end together, the later page could lack one
        return save_page(_page(store), store.path / "reports" / "index.html")


def _page(store: Store) -> bytes:
    entries = [_entry(run) for run in reversed(store.runs())]
    newest: dict[str, _Entry] = {}
    for entry in entries:
        if entry.manifest:
            newest.setdefault(entry.manifest.name, entry)
    reported = {entry.run_id for entry in entries if entry.has_report}
    return render_page("index.html.j2", entries=entries, reported=reported, newest=list(newest.values()))
