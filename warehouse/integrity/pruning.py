"""Deletes the raw text of sealed runs, and records that in the chain.

The pruned files are made in a folder of their own, the chain's entry commits to them, and only then do they take the
places of the old ones. So a kill at any moment leaves a run that verifies, and that the next pruning finishes.
"""

import json
import shutil
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path

import duckdb
import pyarrow.parquet as pq

from redledger.spec.errors import StoreError
from redledger.spec.hashing import file_hash
from redledger.warehouse.connections import Connection, connect, identifier, literal, parquet
from redledger.warehouse.integrity import chain, raw_text
from redledger.warehouse.integrity.differences import column_types
from redledger.warehouse.integrity.files import PRUNED, PRUNING, SENDING, evidence_files
from redledger.warehouse.integrity.history import History
from redledger.warehouse.integrity.intact import is_being_pruned, require_intact
from redledger.warehouse.integrity.signatures import KEY_VARIABLE, check_signing_key
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.store import Run, Store, replacing, sync_folder


@dataclass
class Pruning:
    """What pruning a store does."""

    runs: list[str] = field(default_factory=list)
    unsealed: list[str] = field(default_factory=list)
    """Runs that are old enough, but keep their text since they can still be resumed."""
    still_held: dict[str, list[str]] = field(default_factory=dict)
    """Each remaining run that was made from pruned ones, and so may hold their text, with those runs."""
    leftovers: list[str] = field(default_factory=list)
    """Folders in which a command is making a run, or was when it was killed. They may hold any run's text."""
    refused: list[str] = field(default_factory=list)
    """Why each damaged run was left alone. Pruning it would hide the damage."""
    set_aside: list[str] = field(default_factory=list)
    """What someone had added to the warehouse, and the file that now holds it. It may hold any run's text."""


def plan_pruning(store: Store, before: date) -> Pruning:
    """The sealed runs that finished before this day began in UTC, and those whose pruning was cut short."""
    history, plan = History.read(store), Pruning()
    manifests: dict[str, Manifest] = {}
    for run in store.runs():
        try:
            manifest = manifests[run.id] = run.manifest()
            is_old = (manifest.finished_at or manifest.started_at).astimezone(UTC).date() < before
            if is_being_pruned(run, history) or (is_old and run.id not in history.pruned):
                require_intact(run, history)
                (plan.runs if run.id in history.sealed else plan.unsealed).append(run.id)
        except StoreError as error:
            plan.refused.append(str(error))
    signed = [run_id for run_id in plan.runs if history.sealed[run_id].public_key and run_id not in history.pruned]
    if not check_signing_key() and signed:
        problem = "is signed, and its pruning must be signed too"
        raise StoreError(problem, file=store.path / "runs" / signed[0], fix=f"Set {KEY_VARIABLE} to the key's file.")
    gone = {*plan.runs, *history.pruned}
    for run_id in manifests:
        if run_id not in gone and (sources := sorted(_ancestors(run_id, manifests) & gone)):
            plan.still_held[run_id] = sources
    drafts = (*store.path.glob(".*-*"), *store.path.glob("runs/*"))
    plan.leftovers = sorted(str(path) for path in drafts if path.is_dir() and not Run(path).manifest_path.exists())
    return plan


def _ancestors(run_id: str, manifests: dict[str, Manifest]) -> set[str]:
    found: set[str] = set()
    while run_id in manifests and (parent := manifests[run_id].parent) and parent not in found:
        found.add(run_id := parent)
    return found


def prune_files(run: Run, before: date, history: History) -> None:
    """Replaces the run's files. `finish_pruning` follows, once the warehouse and the report are rid of the text."""
    staged, remote = run.path / PRUNING, run.store.remote

    def add() -> None:
        if remote and run.id in History.read(run.store).pruned:
            raise StoreError("was pruned by another machine meanwhile", file=run.path, fix="Prune again.")
        chain.append(run, "pruned", staged / PRUNED)

    try:
        if run.id not in history.pruned:
            _stage(run, before)
            chain.extend(run.store, add)
        if remote:
            remote.replace_pruned(run)
        # Renamed over the old files, never written into them: another run may share those by hard link.
        for file in (*staged.glob(PRUNED), *staged.glob("*/*.parquet")):
            file.replace(run.path / file.relative_to(staged))
        shutil.rmtree(run.path / SENDING, ignore_errors=True)
    except (OSError, duckdb.IOException) as error:
        fix = "Free some space or make the store writable, then prune again."
        raise StoreError(f"cannot be pruned ({error})", file=run.path, fix=fix) from None


def finish_pruning(run: Run) -> None:
    if remote := run.store.remote:
        remote.finish_pruning(run)
    shutil.rmtree(run.path / PRUNING)


def _stage(run: Run, before: date) -> None:
    staged, hashes = run.path / PRUNING, {}
    run.fetch()
    shutil.rmtree(staged, ignore_errors=True)
    with connect() as connection:
        for name, path in evidence_files(run).items():
            if raw_text.of_file(name):
                with replacing(staged / name) as scratch:
                    _copy_without_text(connection, name, path, scratch)
                hashes[name] = file_hash(staged / name)
    marker = {"run_id": run.id, "pruned_at": datetime.now(UTC).isoformat(), "before": str(before), "files": hashes}
    with replacing(staged / PRUNED) as scratch:
        scratch.write_text(json.dumps(marker, indent=2) + "\n")
    for folder in {staged, *((staged / name).parent for name in hashes), run.path}:
        sync_folder(folder)


def _copy_without_text(connection: Connection, name: str, source: Path, copy: Path) -> None:
    masks, rows = raw_text.of_file(name), f"from {parquet(source)}"
    columns = ", ".join(
        f"cast({masks[column]} as {sql_type}) as {identifier(column)}" if column in masks else identifier(column)
        for column, sql_type in column_types(connection, rows).items()
    )
    query = f"select {columns} {rows}"
    if name.startswith("results/"):
        connection.execute(f"copy ({query}) to {literal(copy)} (format parquet, compression zstd)")
    else:
        # A part is one batch, and keeps the Arrow schema that it was written with.
        table = connection.sql(query).to_arrow_table().cast(pq.read_schema(source))
        pq.write_table(table, copy, compression="zstd")
