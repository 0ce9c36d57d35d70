"""Runs the SQL models over one run, and seals the public tables in its folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb

from redledger.spec.errors import StoreError
from redledger.spec.vocabulary import Decision
from redledger.warehouse.audit_macros import define_audit_macros
from redledger.warehouse.connections import Connection, connect, identifier, literal, run_tasks
from redledger.warehouse.dictionary import dictionary
from redledger.warehouse.inputs import REGRESSIONS, expose_regressions, expose_run
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.models import SqlModel, create, define_macros, models, reference_data
from redledger.warehouse.store import Run, replacing

Regress = Callable[[Connection], None]
"""Called once the models that need no baseline are built. It may write `<run>/comparison/regressions.parquet`."""

_PARQUET = "format parquet, compression zstd, compression_level 1, dictionary_size_limit 2000"
_SMALL_TRIALS = 100_000
_LAST = "decisions"
"""Written last, so that a run has results only when it has all of them."""


def result_files(run: Run) -> dict[str, Path]:
    """The run's sealed tables by name, or nothing if it has not been scored."""
    run.fetch("results")
    files = {file.stem: file for file in sorted((run.path / "results").glob("*.parquet"))}
    return files if _LAST in files else {}


def compute(run: Run, manifest: Manifest | None = None, regress: Regress | None = None) -> Connection:
    """A database in memory with every model built from the run's Parquet. The caller closes it."""
    manifest = manifest or run.manifest()
    connection = connect()
    try:
        _build_models(connection, run, manifest, regress)
    except BaseException as error:
        connection.close()
        if isinstance(error, duckdb.IOException | duckdb.InvalidInputException) and run.id in str(error):
            problem = f"holds a file that cannot be read ({str(error).splitlines()[0]})"
            raise StoreError(problem, file=run.path, fix="Restore it from a backup.") from None
        raise
    return connection


def _build_models(connection: Connection, run: Run, manifest: Manifest, regress: Regress | None) -> None:
    run_ids = dict.fromkeys(dictionary(), manifest.run_id)
    connection.execute("set global preserve_insertion_order = false; set global parquet_metadata_cache = true")
    expose_run(connection, run, manifest)
    define_audit_macros(connection)
    define_macros(connection)
    every = (*(SqlModel(name, sql, frozenset()) for name, sql in reference_data().items()), *models())

    def build_those(*, reading_regressions: bool) -> None:
        tasks = {
            each.name: (
                partial(create, name=each.name, sql=each.sql, view=each.is_view, run_id=run_ids.get(each.name)),
                each.reads,
            )
            for each in every
            if (REGRESSIONS in each.reads) == reading_regressions
        }
        run_tasks(connection, tasks, side_by_side=_is_small(manifest))

    build_those(reading_regressions=False)
    if regress:
        regress(connection)
    expose_regressions(connection, run)
    build_those(reading_regressions=True)


def _is_small(manifest: Manifest) -> bool:
    return sum(batch.trials for batch in manifest.batches) <= _SMALL_TRIALS


def _save(connection: Connection, name: str, folder: Path) -> None:
    with replacing(folder / f"{name}.parquet") as scratch:
        connection.execute(f"copy {identifier(name)} to {literal(scratch)} ({_PARQUET})")


def build(run: Run, manifest: Manifest | None = None, regress: Regress | None = None) -> dict[str, Decision]:
    """Each target's decision, once every public table is saved as `<run>/results/<table>.parquet`."""
    manifest = manifest or run.manifest()
    with compute(run, manifest, regress) as connection:
        built = {name for (name,) in connection.execute("show tables").fetchall()}
        folder = run.path / "results"
        try:
            for stale in sorted(folder.glob("*.parquet"), key=lambda file: file.stem != _LAST):
                stale.unlink()
            saves = {name: partial(_save, name=name, folder=folder) for name in sorted(built & dictionary().keys())}
            last = saves.pop(_LAST)
            run_tasks(connection, {name: (save, ()) for name, save in saves.items()}, side_by_side=_is_small(manifest))
            last(connection)
        except (OSError, duckdb.IOException) as error:
            fix = "Free some space or make it writable, then resume the run."
            raise StoreError(f"cannot be written ({error})", file=folder, fix=fix) from None
        rows = connection.execute(
            "select target, decision from decisions join targets using (target) order by position"
        )
        return {target: Decision(decision) for target, decision in rows.fetchall()}
