"""Keeps what someone added to warehouse.duckdb, when that file is made anew."""

import logging
import secrets
from datetime import UTC, datetime

import duckdb

from redledger.warehouse.audit_macros import define_audit_macros
from redledger.warehouse.build import result_files
from redledger.warehouse.connections import connect, identifier, literal
from redledger.warehouse.dictionary import dictionary
from redledger.warehouse.own.files import SCHEMA, table_files
from redledger.warehouse.store import Store, replacing

FOLDER = "set-aside"
_DEFINITIONS = """
    select 'view' as kind, schema_name, view_name as name, sql as definition
    from duckdb_views() where database_name = 'old' and not internal
    union all
    select 'macro', schema_name, function_name, '(' || array_to_string(parameters, ', ') || ') as ' || macro_definition
    from duckdb_functions()
    where database_name = 'old' and not internal
        and (schema_name, function_name) not in (
            select (schema_name, function_name) from duckdb_functions() where database_name = 'memory'
        )
"""

_log = logging.getLogger(__name__)


def set_aside(store: Store, storage_version: str) -> list[str]:
    """Copies the tables, views and macros that no run put there to a file of their own. Returns a line for each.

    Views and macros are kept as text, and never run.
    """
    if not store.warehouse_path.is_file():
        return []
    ours = {("main", name) for name in (*dictionary(), *(name for run in store.runs() for name in result_files(run)))}
    ours |= {(SCHEMA, name) for run in store.runs() for name in table_files(run)}
    path = store.path / FOLDER / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.duckdb"
    with connect() as connection:
        define_audit_macros(connection)
        try:
            connection.execute(f"attach {literal(store.warehouse_path)} as old (type duckdb, read_only)")
        except duckdb.Error as error:
            path.parent.mkdir(exist_ok=True)
            path.hardlink_to(store.warehouse_path)
            why = str(error).splitlines()[0]
            return [f"The old warehouse could not be searched for added tables ({why}), so all of it is in {path}"]
        held = connection.execute("select schema_name, table_name from duckdb_tables() where database_name = 'old'")
        tables = sorted(set(held.fetchall()) - ours - {("meta", "format")})
        defined = connection.execute(f"select kind, schema_name, name from ({_DEFINITIONS}) order by all").fetchall()
        if not (tables or defined):
            return []
        with replacing(path) as scratch:
            connection.execute(f"attach {literal(scratch)} as kept (storage_version '{storage_version}')")
            for schema, table in tables:
                name = f"{identifier(schema)}.{identifier(table)}"
                connection.execute(f"create schema if not exists kept.{identifier(schema)}")
                connection.execute(f"create table kept.{name} as from old.{name}")
            connection.execute("create schema if not exists kept.meta")
            connection.execute(f"create table if not exists kept.meta.definitions as {_DEFINITIONS}; detach kept")
    added = [*(("table", *table) for table in tables), *defined]
    return [
        f"The {kind} {schema}.{name}, which no run put in the warehouse, is in {path}" for kind, schema, name in added
    ]


def warn(line: str) -> None:
    _log.warning("Set aside: %s", line)
