"""Every run that a store's manifests, chain or warehouse know of, and whether those agree about it.

No other file of a run is read, so a remote store need fetch none.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from redledger.reports.figures import Row, statement
from redledger.spec.errors import InputError
from redledger.warehouse.integrity.files import hash_if_readable
from redledger.warehouse.integrity.history import History
from redledger.warehouse.integrity.intact import awaits_chain
from redledger.warehouse.manifest import Manifest, RunStatus
from redledger.warehouse.query import query
from redledger.warehouse.store import Run, Store


@dataclass(frozen=True)
class Listed:
    run_id: str
    manifest: Manifest | None
    """None if it is gone or cannot be read. The run is still listed, so that damage hides nothing."""
    figures: dict[str, Row]
    """By target, what the warehouse holds of it."""
    fault: str | None
    """Why it has no decision to go by, as a key of `faults` in the index's template."""
    has_report: bool

    @property
    def name(self) -> str | None:
        """The warehouse's first, since a changed manifest may have another."""
        held = next((row["name"] for row in self.figures.values()), None)
        return held or (self.manifest.name if self.manifest else None)

    @property
    def targets(self) -> list[str]:
        return list(self.figures) or [target.name for target in (self.manifest.targets if self.manifest else ())]

    @property
    def started_at(self) -> datetime:
        """For a run with no manifest, the time in its id. With none there either, it counts as the newest."""
        if self.manifest:
            return self.manifest.started_at.astimezone(UTC)
        with suppress(ValueError):
            return datetime.strptime(f"{self.run_id[:19]}Z", "%Y%m%d-%H%M%S-%f%z")
        return datetime.max.replace(tzinfo=UTC)

    @property
    def ended_at(self) -> datetime:
        finished_at = self.manifest.finished_at if self.manifest else None
        return finished_at.astimezone(UTC) if finished_at else self.started_at

    def decision(self, target: str) -> str | None:
        """The target's decision, if it can be relied on. A block can, whatever else is amiss."""
        stated = self.manifest.decisions.get(target) if self.manifest else None
        if "blocked" in (stated, self.figures.get(target, {}).get("decision")):
            return "blocked"
        return str(stated) if stated and not self.fault else None


def warehouse_rows(store: Store, name: str, runs: Sequence[str] = ()) -> list[Row] | None:
    """The rows of a query in sql/portfolio/, or None if the warehouse cannot answer it."""
    try:
        columns, rows = query(store, statement(f"portfolio/{name}", {"runs": runs}))
    except InputError:
        return None
    return [dict(zip(columns, row, strict=True)) for row in rows]


def list_runs(store: Store) -> tuple[list[Listed], History]:
    """The runs, oldest first, and the chain."""
    present = {run.id: run for run in store.runs()}
    figures: defaultdict[str, dict[str, Row]] = defaultdict(dict)
    for row in warehouse_rows(store, "decided") or ():
        figures[str(row["run_id"])][row["target"]] = row
    history = History.read(store)
    listed = []
    for run_id in sorted({*present, *figures, *history.sealed}):
        manifest = None
        if run := present.get(run_id):
            with suppress(InputError):
                manifest = run.manifest()
        fault = _fault(run, manifest, figures[run_id], history)
        listed.append(Listed(run_id, manifest, figures[run_id], fault, bool(run and run.has_report)))
    return listed, history


def _fault(run: Run | None, manifest: Manifest | None, figures: dict[str, Row], history: History) -> str | None:
    if run is None or manifest is None:
        return "unreadable" if run else "missing"
    if entry := history.sealed.get(run.id):
        if hash_if_readable(run.manifest_path) != entry.sha256:
            return "changed"
    elif manifest.status is not RunStatus.FINISHED:
        return str(manifest.status)
    else:
        return "unsealed" if awaits_chain(run) else "unchained"
    held = {target: row["decision"] for target, row in figures.items() if row["status"] == RunStatus.FINISHED}
    return None if held and held == manifest.decisions else "unpublished"
