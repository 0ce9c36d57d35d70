"""Loads the tables of a run's own models into the warehouse's schema `own`."""

from redledger.warehouse.connections import Connection, identifier, literal, parquet
from redledger.warehouse.integrity.differences import column_types
from redledger.warehouse.own.files import SCHEMA, table_files
from redledger.warehouse.store import Run


def held_tables(connection: Connection) -> list[str]:
    """The tables of that schema, in the database `warehouse`, that are keyed by run."""
    rows = connection.execute(f"""
        select table_name from duckdb_columns()
        where (database_name, schema_name, column_name) = ('warehouse', '{SCHEMA}', 'run_id')
            and table_oid in (select table_oid from duckdb_tables() where database_name = 'warehouse')
        order by all
    """)
    return [name for (name,) in rows.fetchall()]


def qualified(table: str) -> str:
    return f"warehouse.{SCHEMA}.{identifier(table)}"


def load_own_tables(connection: Connection, run: Run, *, replace: bool) -> None:
    """Runs share a table, which has the columns of them all. One whose type has changed takes a type that fits both."""
    files = table_files(run)
    if not (files or replace):
        return
    held = held_tables(connection)
    for table, file in files.items():
        name, rows = qualified(table), f"from {parquet(file)}"
        if table not in held:
            connection.execute(f"create schema if not exists warehouse.{SCHEMA}; create table {name} as {rows} limit 0")
        before = column_types(connection, f"from {name}")
        for column, sql_type in column_types(connection, rows).items():
            if column not in before:
                connection.execute(f"alter table {name} add column {identifier(column)} {sql_type}")
            elif (both := _common_type(before[column], sql_type)) != before[column]:
                connection.execute(f"alter table {name} alter {identifier(column)} type {both}")
    # DuckDB cannot alter a table whose rows have changed in the same transaction.
    for table in held if replace else ():
        connection.execute(f"delete from {qualified(table)} where run_id::varchar = {literal(run.id)}")
    for table, file in files.items():
        connection.execute(f"insert into {qualified(table)} by name from {parquet(file)}")


def _common_type(one: str, other: str) -> str:
    return one if one == other else "DOUBLE" if {one, other} == {"BIGINT", "DOUBLE"} else "VARCHAR"
