"""Verifying, rebuilding, pruning and exporting a store. None of these contacts a target or needs an engine."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from filelock import FileLock, Timeout

from redledger.flows.stores import as_stored, open_store
from redledger.reports.html import render_report, write_report
from redledger.reports.index import write_index
from redledger.reports.stamping import writer_hash
from redledger.spec.errors import StoreError
from redledger.warehouse import DEFAULT_STORE, publish
from redledger.warehouse.integrity import bundles, head, lone_reports, pruning
from redledger.warehouse.integrity.findings import Verification
from redledger.warehouse.integrity.finishing import finish_sealing
from redledger.warehouse.integrity.history import History
from redledger.warehouse.integrity.pruning import Pruning
from redledger.warehouse.integrity.report_checks import Renderer, ReportCheck
from redledger.warehouse.integrity.signatures import read_public_key
from redledger.warehouse.integrity.verification import verify_store
from redledger.warehouse.query import open_results
from redledger.warehouse.store import Run, Store


@dataclass(frozen=True)
class Rebuilt:
    runs: list[str]
    refused: list[str]
    """Why each damaged run was left out."""
    head: str | None
    set_aside: list[str] = field(default_factory=list)
    """Each table, view or macro that someone had added to the warehouse, and the file that now holds it."""


@dataclass(frozen=True)
class Pruned:
    plan: Pruning
    confirmed: bool
    head: str | None


@dataclass(frozen=True)
class Exported:
    run_id: str
    bundle: Path
    head: str
    holdout_cases: int
    """Held-out cases, whose text the bundle's Parquet gives away."""


def verify(
    run: str | Path | None = None,
    *,
    store: Path | str = DEFAULT_STORE,
    head: str | None = None,
    public_keys: Sequence[Path | str] = (),
) -> Verification:
    """Checks the whole store, one run of it, a bundle or a report's file. Given keys, one must have signed each run."""
    renderer = Renderer(writer_hash(), _render)
    trusted = [read_public_key(Path(key)) for key in public_keys]
    # No run's id has a dot or a slash, so a mistyped path is reported as a path.
    if run is not None and (isinstance(run, Path) or set(run) & set("./\\") or Path(run).is_file()):
        if lone_reports.is_page(Path(run)):
            with as_stored(store) as folder:
                return lone_reports.verify_page(Path(run), folder, renderer, head=head, trusted=trusted)
        return bundles.verify_bundle(Path(run), renderer, head=head, trusted=trusted)
    with as_stored(store) as folder:
        return verify_store(Store.open(folder), run, ReportCheck(renderer), head=head, trusted=trusted)


def _render(run: Run, options: dict[str, bool]) -> bytes:
    return render_report(run, transcripts=options.get("transcripts", True), holdout=options.get("holdout", False))


def rebuild(*, store: Path | str = DEFAULT_STORE, finish: str | None = None) -> Rebuilt:
    """Makes the warehouse anew, from every run that matches its seal.

    `finish` names a run whose sealing was cut short, to be added to the chain first. That is never done unasked, since
    it would sign any folder that someone had put in the store.
    """
    opened = open_store(store)
    waiting = opened.find(finish) if finish else None
    if waiting:
        finish_sealing(waiting)
    refused: list[str] = []
    set_aside: list[str] = []
    runs = publish.rebuild(opened, lambda error: refused.append(str(error)), tell=set_aside.append)
    if waiting:
        write_report(waiting)
    write_index(opened)
    return Rebuilt(runs, refused, head(opened), set_aside)


def prune(before: date, *, store: Path | str = DEFAULT_STORE, confirm: Callable[[Pruning], bool]) -> Pruned:
    """Deletes the raw text of the runs that finished before this day, if `confirm` agrees to the plan."""
    opened = open_store(store)
    try:
        with FileLock(opened.path / "prune.lock", blocking=False):
            plan = pruning.plan_pruning(opened, before)
            confirmed = not plan.runs or confirm(plan)
            if confirmed and plan.runs:
                _prune(opened, plan, before)
    except Timeout:
        raise StoreError("is being pruned by another process", file=store, fix="Wait for it to end.") from None
    return Pruned(plan, confirmed, head(opened))


def _prune(store: Store, plan: Pruning, before: date) -> None:
    history = History.read(store)
    runs = [Run(store.path / "runs" / run_id) for run_id in plan.runs]
    for run in runs:
        pruning.prune_files(run, before, history)
        for page in run.report_path.parent.glob(f"*{run.id}*"):
            shutil.rmtree(page) if page.is_dir() else page.unlink()
    # Anew, since deleted rows stay in a DuckDB file's free blocks.
    rebuilt = rebuild(store=store.path)
    plan.set_aside = rebuilt.set_aside
    plan.refused += [reason for reason in rebuilt.refused if reason not in plan.refused]
    for run in runs:
        write_report(run)
        pruning.finish_pruning(run)
    write_index(store)


def export(run: str, output: Path | str, *, store: Path | str = DEFAULT_STORE) -> Exported:
    """Writes one sealed run as a bundle, with its report and a warehouse of its own."""
    found = open_store(store).find(run)
    bundle_head = bundles.write_bundle(found, Path(output), write_report)
    with open_results(found) as connection:
        [(held_out,)] = connection.execute(
            "select count(distinct (test, case_id)) from trials where holdout"
        ).fetchall()
    return Exported(found.id, Path(output), bundle_head, held_out)
