"""Loads sealed results into warehouse.duckdb.

The file is never changed in place: a copy is, and then takes its name. So a reader neither blocks a run nor sees half
of one.
"""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import duckdb
from filelock import FileLock

from redledger.spec.errors import StoreError
from redledger.warehouse import additions
from redledger.warehouse.audit_macros import define_audit_macros
from redledger.warehouse.build import result_files
from redledger.warehouse.connections import Connection, connect, identifier, literal, parquet
from redledger.warehouse.dictionary import dictionary
from redledger.warehouse.integrity import sign_offs
from redledger.warehouse.integrity.files import UNCHAINED, UNPUBLISHED
from redledger.warehouse.integrity.history import History
from redledger.warehouse.integrity.intact import require_intact
from redledger.warehouse.integrity.sealing import add_empty_tables
from redledger.warehouse.manifest import FORMAT_VERSION
from redledger.warehouse.own.files import tables_folder
from redledger.warehouse.own.publishing import load_own_tables
from redledger.warehouse.store import Run, Store, replacing

STORAGE_VERSION = "v1.0.0"
"""DuckDB 1.x clients cannot open the default format of 2.0."""

_log = logging.getLogger(__name__)

LeaveOut = Callable[[StoreError], None]
"""Told why a damaged run is not loaded."""


def publish(run: Run) -> None:
    """Adds or replaces the run's rows, and adds any other scored run that the warehouse lacks."""
    if not result_files(run):
        raise StoreError("has no results", file=run.path, fix="Finish it with `redledger run --resume`.")
    if not run.manifest().seal:
        with _locked(run.store):
            add_empty_tables(run)
    run.store.rewrite(run.store.warehouse_path, partial(_extend, run), run)


def _extend(run: Run) -> None:
    with _locked(run.store):
        if run.store.warehouse_path.exists():
            try:
                _write(run.store, run, _warn, extend=True)
            except duckdb.Error as error:
                _log.warning("Rebuilding %s, which cannot be extended: %s", run.store.warehouse_path, error)
            else:
                return
        for line in additions.set_aside(run.store, STORAGE_VERSION):
            additions.warn(line)
        _write(run.store, run, _warn, extend=False)


def _warn(error: StoreError) -> None:
    """One damaged old run must not stop every later one from being published."""
    _log.warning("Left out of the warehouse: %s", error)


def rebuild(
    store: Store,
    leave_out: LeaveOut | None = None,
    *,
    tell: Callable[[str], None] = additions.warn,
    home: str | None = None,
) -> list[str]:
    """The ids of the runs in a warehouse made anew from every run's sealed results.

    Without `leave_out`, a damaged run is an error, and the old warehouse stays. `tell` is told of each thing that
    someone had added, and where it now is. `home` is the folder that the macros fall back on, by default the store's.
    """

    def write() -> list[str]:
        with _locked(store):
            for line in additions.set_aside(store, STORAGE_VERSION):
                tell(line)
            return _write(store, None, leave_out, extend=False, home=home)

    return store.rewrite(store.warehouse_path, write)


@contextmanager
def _locked(store: Store) -> Iterator[None]:
    try:
        with FileLock(store.path / "warehouse.lock"):
            # Only a writer that was killed leaves these behind.
            for leftover in store.path.glob(f".{store.warehouse_path.name}.*.tmp*"):
                leftover.unlink()
            yield
    except (OSError, duckdb.IOException) as error:
        fix = "Free some space or make the store writable, then run `redledger rebuild`."
        raise StoreError(f"cannot be written ({error})", file=store.warehouse_path, fix=fix) from None


def _write(
    store: Store, current: Run | None, leave_out: LeaveOut | None, *, extend: bool, home: str | None = None
) -> list[str]:
    with replacing(store.warehouse_path) as scratch, connect() as connection:
        if extend:
            shutil.copyfile(store.warehouse_path, scratch)
        connection.execute(f"attach {literal(scratch)} as warehouse (storage_version '{STORAGE_VERSION}')")
        connection.execute("use warehouse")
        if extend:
            check_format(connection, store)
        loaded = _load_missing(connection, store, current, leave_out)
        history = History.read(store) if (store.path / sign_offs.FOLDER).exists() else None
        signed = [run for run in store.runs() if run.id in history.sign_offs] if history else []
        connection.execute("begin")
        sign_offs.create_table(connection, signed, history)
        _describe(connection)
        define_audit_macros(connection, home or ("." if store.remote else str(store.path.resolve())))
        connection.execute("commit; checkpoint warehouse; use memory; detach warehouse")
        # A log left by a client that wrote to the old file would make the new one unopenable.
        Path(f"{store.warehouse_path}.wal").unlink(missing_ok=True)
    for run in signed:
        assert history
        sign_offs.settle(run, history)
    for run, was_finished in loaded.items():
        if was_finished:
            (run.path / UNPUBLISHED).unlink(missing_ok=True)
    return [run.id for run in loaded]


def check_format(connection: Connection, store: Store) -> None:
    """Refuses a warehouse that a newer release wrote."""
    [(version,)] = connection.execute("select max(format_version) from meta.format").fetchall()
    if version is not None and version > FORMAT_VERSION:
        raise StoreError(
            f"has format {version}, and this redledger reads up to format {FORMAT_VERSION}",
            file=store.warehouse_path,
            fix="Upgrade redledger, or choose another folder with --store.",
        )


def _columns(connection: Connection) -> dict[str, list[str]]:
    query = """
        select table_name, list(column_name) from duckdb_columns()
        where database_name = 'warehouse' and schema_name = 'main' group by all
    """
    return dict(connection.execute(query).fetchall())


def _load_missing(
    connection: Connection, store: Store, current: Run | None, leave_out: LeaveOut | None
) -> dict[Run, bool]:
    """The runs that were loaded, and whether each had finished by then."""
    rows = connection.execute("select run_id, status from runs").fetchall() if "runs" in _columns(connection) else []
    held = dict(rows)
    loaded = {}
    history = cache(partial(History.read, store))
    for run in store.runs():
        is_current = current is not None and run.id == current.id
        try:
            # A stopped run may have been resumed and scored again since it was loaded.
            if is_current or (held.get(run.id) != "finished" and _is_news(run, held.get(run.id))):
                was_finished = run.manifest().status == "finished"
                # A run that has only just been hashed is not hashed again.
                if not (is_current and (run.path / UNPUBLISHED).exists()):
                    require_intact(run, history())
                _load(connection, run, replace=run.id in held)
                loaded[run] = was_finished
        except StoreError as error:
            if is_current or leave_out is None:
                raise
            leave_out(error)
    return loaded


def _is_news(run: Run, held_status: str | None) -> bool:
    """A run that another process is still deciding or sealing has results, but they are not final."""
    if not result_files(run):
        return False
    status = run.manifest().status
    if status == "finished":
        return not (run.path / UNCHAINED).exists()
    return status == "stopped" and held_status is None


def _load(connection: Connection, run: Run, *, replace: bool) -> None:
    existing = _columns(connection)
    connection.execute("begin")
    for table, columns in existing.items():
        if replace and "run_id" in columns:
            connection.execute(f"delete from {identifier(table)} where run_id = {literal(run.id)}")
    for table, file in result_files(run).items():
        try:
            _append(connection, table, file, existing.get(table))
        except (duckdb.InvalidInputException, duckdb.IOException) as error:
            connection.execute("rollback")
            problem = f"cannot be loaded ({str(error).splitlines()[0]})"
            raise StoreError(problem, file=file, fix="Restore it from a backup.") from None
    try:
        load_own_tables(connection, run, replace=replace)
    except (duckdb.InvalidInputException, duckdb.IOException) as error:
        connection.execute("rollback")
        problem = f"cannot be loaded ({str(error).splitlines()[0]})"
        raise StoreError(problem, file=tables_folder(run), fix="Restore it from a backup.") from None
    connection.execute("commit")


def _append(connection: Connection, table: str, file: Path, columns: list[str] | None) -> None:
    """Runs of different releases share a table, which has the columns of them all."""
    name, rows = identifier(table), f"from {parquet(file)}"
    if columns is None:
        connection.execute(f"create table {name} as {rows}")
        return
    source = connection.sql(rows)
    for column, sql_type in zip(source.columns, source.types, strict=True):
        if column not in columns:
            connection.execute(f"alter table {name} add column {identifier(column)} {sql_type}")
    connection.execute(f"insert into {name} by name {rows}")


def _describe(connection: Connection) -> None:
    connection.execute(
        f"create schema if not exists meta;"
        f"create or replace table meta.format as select {FORMAT_VERSION} as format_version;"
        "comment on table meta.format is 'One row: the format of this file.';"
        "comment on column meta.format.format_version is 'A release refuses a format newer than its own.'"
    )
    comments = """
        select table_name, null, comment from duckdb_tables() where database_name = 'warehouse' and schema_name = 'main'
        union all
        select table_name, column_name, comment from duckdb_columns()
        where database_name = 'warehouse' and schema_name = 'main'
    """
    statements = []
    for table, column, held in connection.execute(comments).fetchall():
        entry = dictionary().get(table)
        comment = entry and (entry.comment if column is None else entry.columns.get(column))
        if comment and comment != held:
            what = f"column {identifier(table)}.{identifier(column)}" if column else f"table {identifier(table)}"
            statements.append(f"comment on {what} is {literal(comment)}")
    if statements:
        connection.execute(";".join(statements))
