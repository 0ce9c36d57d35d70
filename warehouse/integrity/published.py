"""Checks warehouse.duckdb against the sealed results that it was loaded from."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import duckdb

from redledger.warehouse.audit_macros import define_audit_macros, home_of
from redledger.warehouse.build import result_files
from redledger.warehouse.connections import Connection, connect, identifier, literal, parquet
from redledger.warehouse.dictionary import dictionary
from redledger.warehouse.integrity import raw_text, sign_offs
from redledger.warehouse.integrity.differences import column_types, compare
from redledger.warehouse.integrity.findings import Finding
from redledger.warehouse.integrity.history import History
from redledger.warehouse.manifest import FORMAT_VERSION
from redledger.warehouse.models import define_macros
from redledger.warehouse.own.checking import changed_own_rows
from redledger.warehouse.own.files import SCHEMA
from redledger.warehouse.own.publishing import held_tables, qualified
from redledger.warehouse.publish import STORAGE_VERSION
from redledger.warehouse.store import Run, Store

REBUILD = "`redledger rebuild` makes it anew from the runs."
_SETS_ASIDE = "`redledger rebuild` moves it to a file of its own."


class Published:
    """The warehouse as a client sees it. Only its tables are read: no view or macro of it is ever run."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        rows = connection.execute("""
            select table_name, list(column_name) from duckdb_columns()
            where database_name = 'warehouse' and schema_name = 'main'
                and table_oid in (select table_oid from duckdb_tables() where database_name = 'warehouse')
            group by all
        """)
        self._tables: dict[str, list[str]] = {name: columns for name, columns in rows.fetchall() if "run_id" in columns}

    @cached_property
    def tables_by_run(self) -> dict[str | None, list[str]]:
        """The tables in which each run id has rows."""
        held: dict[str | None, list[str]] = {}
        tables = {table: f"warehouse.main.{identifier(table)}" for table in sorted(self._tables)}
        tables |= {f"{SCHEMA}.{table}": qualified(table) for table in held_tables(self._connection)}
        for table, name in tables.items():
            query = f"select distinct decode(encode(run_id::varchar)) from {name}"
            for (run_id,) in self._connection.execute(query).fetchall():
                held.setdefault(run_id, []).append(table)
        return held

    @cached_property
    def home(self) -> str:
        """The folder from which its macros read, for a client that attaches it."""
        definitions = self._connection.execute("""
            select macro_definition from duckdb_functions()
            where database_name = 'warehouse' and schema_name = 'main' and function_name = 'store_folder'
        """).fetchall()
        return home_of(definitions[0][0]) if definitions else "."

    def shows_finished(self, run_id: str) -> bool:
        if "status" not in self._tables.get("runs", ()):
            return False
        return bool(self._connection.sql(f"{self._rows('runs', run_id)} and status::varchar = 'finished'").fetchall())

    def strange_objects(self, sealed_tables: Collection[str], own_tables: Collection[str]) -> Iterator[Finding]:
        """Anything but the runs' tables and this release's macros, since it could change what a query returns."""
        known = {("main", name) for name in {*sealed_tables, *dictionary()} & self._tables.keys()}
        known |= {("meta", "format"), *((SCHEMA, name) for name in held_tables(self._connection) if name in own_tables)}
        objects = self._connection.execute("""
            select 'table', schema_name, table_name from duckdb_tables() where database_name = 'warehouse'
            union all
            select 'view', schema_name, view_name from duckdb_views() where database_name = 'warehouse' and not internal
            order by all
        """)
        for kind, schema, name in objects.fetchall():
            if kind != "table" or (schema, name) not in known:
                yield Finding(
                    "warehouse_object",
                    f"The warehouse has a {kind} {schema}.{name} that no run put there. {_SETS_ASIDE}",
                )
        macros = self._connection.execute("""
            select
                schema_name, function_name,
                list((parameters, macro_definition)) filter (database_name = 'warehouse'),
                list((parameters, macro_definition)) filter (database_name = 'reference')
            from duckdb_functions() where database_name in ('warehouse', 'reference') and not internal
            group by all order by all
        """)
        for schema, name, found, expected in macros.fetchall():
            # An older release could not define a newer macro, and a query that uses a missing one fails.
            if found != expected and (found or not self.is_older()):
                state = "is missing" if not found else "is not as this release defines it" if expected else "was added"
                yield Finding("warehouse_macro", f"The warehouse's macro {schema}.{name} {state}. {REBUILD}")

    def is_older(self) -> bool:
        is_a_table = (
            "from duckdb_tables() where (database_name, schema_name, table_name) = ('warehouse', 'meta', 'format')"
        )
        older = f"from warehouse.meta.format where format_version < {FORMAT_VERSION}"
        return all(self._connection.execute(query).fetchall() for query in (is_a_table, older))

    def changed_rows(self, run: Run, *, ignore_text: bool) -> Iterator[Finding]:
        yield from changed_own_rows(self._connection, run)
        files = result_files(run)
        for table in sorted((files.keys() | self._tables.keys()) - {sign_offs.TABLE}):
            if table not in self._tables:
                yield Finding("warehouse_rows", f"The warehouse lacks the table {table}.", run.id, table)
                continue
            found = self._rows(table, run.id)
            sealed = f"from {parquet(files[table])}" if table in files else f"{found} limit 0"
            columns = column_types(self._connection, sealed)
            if lost := [name for name in columns if name not in self._tables[table]]:
                text = f"The warehouse's {table} lacks the column {', '.join(lost)}."
                yield Finding("warehouse_rows", text, run.id, table)
                continue
            # Columns that other releases' runs brought are null in this one's rows.
            nulls = "".join(f", null as {identifier(name)}" for name in self._tables[table] if name not in columns)
            masks = raw_text.of_result(table) if ignore_text else {}
            if difference := compare(self._connection, f"select *{nulls} from ({sealed})", found, masks=masks):
                text = f"The warehouse's {table} differs from the sealed results in {difference.summary}."
                yield Finding("warehouse_rows", text, run.id, table, difference.rows)

    def changed_sign_offs(self, run: Run, history: History, settled: Collection[int]) -> Iterator[Finding]:
        """`settled` numbers those that the warehouse must hold by now. It may hold the chain's others too."""
        table = sign_offs.TABLE
        if table not in self._tables:
            if settled:
                yield Finding("warehouse_rows", f"The warehouse lacks the table {table}.", run.id, table)
            return
        found = self._rows(table, run.id)
        if run.id not in history.sign_offs and table not in self.tables_by_run.get(run.id, ()):
            return
        sign_offs.create_table(self._connection, [run], history)
        owed = f"list_contains({list(settled)}::bigint[], sequence) or sequence in (select sequence {found})"
        expected = f"from memory.main.{table} where {owed}"
        if list(column_types(self._connection, expected)) != list(column_types(self._connection, found)):
            yield Finding("warehouse_rows", f"The warehouse's {table} has other columns. {REBUILD}", run.id, table)
        elif difference := compare(self._connection, expected, found, masks={}):
            text = f"The warehouse's {table} differs from the chain's in {difference.summary}."
            yield Finding("warehouse_rows", text, run.id, table, difference.rows)

    def _rows(self, table: str, run_id: str) -> str:
        return f"from warehouse.main.{identifier(table)} where run_id::varchar = {literal(run_id)}"


@contextmanager
def snapshot(store: Store) -> Iterator[Published | Finding]:
    """A copy of the warehouse, which no client's lock and no new run can disturb, or else why there is none."""
    with tempfile.TemporaryDirectory(prefix="redledger-") as folder, connect() as connection:
        yield _opened(store, Path(folder), connection)


def _opened(store: Store, scratch: Path, connection: Connection) -> Published | Finding:
    path = store.fetch(store.warehouse_path)
    store.fetch(Path(f"{path}.wal"))
    if not path.is_file():
        return Finding("warehouse_missing", f"{path.name} is missing. {REBUILD}")
    # A client applies the log too, so rows can be changed there.
    for file in (path, Path(f"{path}.wal")):
        if file.is_file():
            shutil.copyfile(file, scratch / file.name)
    try:
        connection.execute(f"attach {literal(scratch / path.name)} as warehouse (type duckdb, read_only)")
        published = Published(connection)
        # Through a file of the same format, so that the macros are spelled the same.
        reference = f"attach {literal(scratch / 'reference.duckdb')} as reference (storage_version '{STORAGE_VERSION}')"
        connection.execute(f"{reference}; use reference")
        define_audit_macros(connection, published.home)
        if published.is_older():
            define_macros(connection, "auditing/format_1")
        connection.execute(f"use memory; detach reference; {reference}")
    except duckdb.Error as error:
        return unreadable(error)
    return published


def unreadable(error: duckdb.Error) -> Finding:
    return Finding("warehouse_unreadable", f"The warehouse cannot be read ({str(error).splitlines()[0]}). {REBUILD}")
