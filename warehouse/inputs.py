"""What the SQL models read: a run's Parquet and manifest, in the schema `raw`."""

import json
from pathlib import Path

import pyarrow as pa

from redledger.warehouse.connections import Connection, file_literal, identifier, literal, parquet
from redledger.warehouse.frameworks import FRAMEWORK_SCHEMA, built_in_documents, kept_file
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.schemas import SCHEMAS, Table
from redledger.warehouse.store import Run

REGRESSIONS = "raw.regressions"
_REGRESSION_SCHEMA = pa.schema(dict.fromkeys(("target", "test", "case_id", "code", "text"), pa.string()))
_SQL_TYPES = {"string": "varchar", "bool": "boolean", "int64": "bigint", "double": "double", "binary": "blob"}


def _sql_type(arrow: pa.DataType) -> str:
    if pa.types.is_list(arrow):
        return f"{_sql_type(arrow.value_type)}[]"
    if pa.types.is_struct(arrow):
        return "struct(" + ", ".join(f"{identifier(field.name)} {_sql_type(field.type)}" for field in arrow) + ")"
    return "timestamptz" if pa.types.is_timestamp(arrow) else _SQL_TYPES[str(arrow)]


def _differ(connection: Connection, files: list[Path]) -> bool:
    listed = ", ".join(map(file_literal, files))
    widths = connection.execute(f"select distinct count(*) from parquet_schema([{listed}]) group by file_name")
    return len(widths.fetchall()) > 1


def _expose(connection: Connection, name: str, schema: pa.Schema, files: list[Path]) -> None:
    """A view with every declared column, even if there is no file or the files predate a column."""
    # A run that one release began and another finished has files of both. Matching by name slows every query.
    mixed = len(files) > 1 and _differ(connection, files)
    source = f"from {parquet(*files, mixed=mixed)}"
    present = set(connection.sql(source).columns) if files else set()
    columns = ", ".join(
        f"{identifier(field.name) if field.name in present else 'null'}::{_sql_type(field.type)}"
        f" as {identifier(field.name)}"
        for field in schema
    )
    connection.execute(f"create view {name} as select {columns} " + (source if files else "limit 0"))


def expose_run(connection: Connection, run: Run, manifest: Manifest) -> None:
    connection.execute("create schema raw")
    for table in Table:
        _expose(connection, f"raw.{table}", SCHEMAS[table], run.files(table))
    # DuckDB refuses a lone surrogate, even as a JSON escape.
    document = json.dumps(manifest.model_dump(mode="json", exclude={"batches"}), ensure_ascii=False)
    document = document.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    connection.execute(f"create table raw.manifest as select {literal(document)}::json as document")
    connection.execute(
        f"create table raw.built_in_frameworks as select {literal(built_in_documents())}::json as documents"
    )
    _expose(connection, "raw.user_frameworks", FRAMEWORK_SCHEMA, [kept_file(run)] if kept_file(run).exists() else [])


def expose_regressions(connection: Connection, run: Run) -> None:
    file = run.path / "comparison" / "regressions.parquet"
    _expose(connection, REGRESSIONS, _REGRESSION_SCHEMA, [file] if file.exists() else [])
