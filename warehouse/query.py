"""Read-only access to one run's results, and to the warehouse."""

from typing import Any

import duckdb

from redledger.spec.errors import InputError, StoreError
from redledger.warehouse.audit_macros import define_audit_macros
from redledger.warehouse.build import result_files
from redledger.warehouse.connections import Connection, connect, file_literal, identifier, literal, parquet
from redledger.warehouse.integrity import sign_offs
from redledger.warehouse.integrity.history import History
from redledger.warehouse.own.files import SCHEMA, table_files
from redledger.warehouse.publish import check_format
from redledger.warehouse.store import Run, Store

_REBUILD = "Run `redledger rebuild` to restore it from the runs."


def open_results(run: Run) -> Connection:
    """The run's sealed results, under the warehouse's names and with its macros. The caller closes it."""
    files = result_files(run)
    if not files:
        raise StoreError("has no results", file=run.path, fix="Finish it with `redledger run --resume`.")
    connection = connect()
    connection.execute(f"create schema {SCHEMA}")
    views = {identifier(table): file for table, file in files.items()}
    views |= {f"{SCHEMA}.{identifier(table)}": file for table, file in table_files(run).items()}
    for view, file in views.items():
        try:
            connection.execute(f"create view {view} as from {parquet(file)}")
        except duckdb.Error:
            connection.close()
            raise StoreError("cannot be read", file=file, fix="Restore it from a backup.") from None
    is_signed_off = (run.store.path / sign_offs.FOLDER / run.id).exists()
    sign_offs.create_table(connection, [run], History.read(run.store) if is_signed_off else None)
    connection.execute(f"set variable store = {literal(run.store.path)}")
    define_audit_macros(connection)
    return connection


def query(store: Store, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The column names and rows of one query. It can change nothing, and read no file outside the store."""
    if store.remote:
        store.remote.fetch_for_query(sql)
    with connect() as connection:
        _attach(connection, store)
        try:
            statements = connection.extract_statements(sql)
            if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
                raise InputError("the warehouse is read-only, and takes one query", fix="Give one `select` statement.")
            result = connection.execute(sql)
            return [column[0] for column in result.description], result.fetchall()
        except duckdb.PermissionException:
            fix = "To join other files, open warehouse.duckdb in a DuckDB client."
            raise InputError("the query reads something outside the store", fix=fix) from None
        except duckdb.Error as error:
            fix = "List the tables with `show tables`, and a table's columns with `describe trials`."
            raise InputError(f"the query failed: {error}", fix=fix) from None


def _attach(connection: Connection, store: Store) -> None:
    if not store.warehouse_path.exists():
        raise StoreError("does not exist", file=store.warehouse_path, fix=_REBUILD if store.runs() else "Make a run.")
    try:
        connection.execute(f"attach {literal(store.warehouse_path)} as warehouse (read_only); use warehouse")
        check_format(connection, store)
    except duckdb.Error as error:
        problem = f"cannot be opened ({str(error).splitlines()[0]})"
        raise StoreError(problem, file=store.warehouse_path, fix=_REBUILD) from None
    # DuckDB checks a pattern as it is written, and then each file that it matches.
    spellings = f"[{literal(store.path)}, {file_literal(store.path)}]"
    connection.execute(
        f"set variable store = {literal(store.path)}; set allowed_directories = {spellings};"
        "set enable_external_access = false; set lock_configuration = true"
    )
