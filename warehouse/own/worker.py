"""The program that builds one of a user's models: a request as JSON in, a table's file and a line of JSON out.

It is run by its path. A process of its own can be ended whatever the query does, and can reach only the files that
the request lists.
"""

import json
import sys
from typing import Any

import duckdb

_PLAIN = {"BOOLEAN", "BIGINT", "DOUBLE", "VARCHAR", "DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"}
_MOST_COLUMNS = 200
_MOST_BYTES = 256 * 2**20
_MOST_MEMORY_BYTES = 3 * 2**30
"""DuckDB's own limit leaves out the values of a single row."""


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _stored_type(name: str) -> str | None:
    """One of the few types that Parquet, an old client and a later change of type all keep. None for no such type."""
    if name.endswith("[]"):
        return (item := _stored_type(name[:-2])) and f"{item}[]"
    if name in _PLAIN:
        return name
    if name.endswith(("INT", "INTEGER")):
        return "BIGINT"
    return "DOUBLE" if name == "FLOAT" or (name.startswith("DECIMAL") and name.endswith(")")) else None


def _column(name: str, sql_type: str) -> str:
    value = _quoted(name)
    if sql_type.startswith(("STRUCT", "MAP")):
        value = f"to_json({value})"
    return f"{value}::{_stored_type(sql_type) or 'VARCHAR'} as {_quoted(name.lower())}"


def _build(sql: str, views: dict[str, str], files: list[str], output: str, run_id: str, most_rows: int) -> int:
    """The number of rows. With `most_rows` of 0 the query is only bound, which gives its columns."""
    settings: dict[str, Any] = {
        **dict.fromkeys(("autoinstall_known_extensions", "autoload_known_extensions"), False),
        **{"python_enable_replacements": False, "memory_limit": "1200MB", "temp_directory": ""},
        "threads": 1,  # so that rows come in the same order when `verify` builds it again
    }
    connection = duckdb.connect(config=settings)
    connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
    connection.execute("create schema own; set search_path = 'main,own'")
    for name, query in views.items():
        connection.execute(f"create view {name} as {query}")
    connection.execute("set allowed_paths = ?", [[*files, output]])
    connection.execute("set enable_external_access = false; set lock_configuration = true")

    result = connection.sql(sql).limit(most_rows and most_rows + 1).select("*")
    types = {name: str(each) for name, each in zip(result.columns, result.types, strict=True)}
    columns = [_column(name, each) for name, each in types.items() if name.lower() != "run_id"]
    if len(columns) > _MOST_COLUMNS:
        raise ValueError(f"it has {len(columns):,} columns, and the limit is {_MOST_COLUMNS}")
    result.select(", ".join([f"{duckdb.ConstantExpression(run_id)} as run_id", *columns])).to_table("main._built")
    [(rows, *sizes)] = connection.sql("select count(*), sum(strlen(columns(*)::varchar)) from _built").fetchall()
    if rows > most_rows:
        raise ValueError(f"it gives more than the limit of {most_rows:,} rows")
    if sum(filter(None, sizes)) > _MOST_BYTES:
        raise ValueError(f"its result is over the limit of {_MOST_BYTES // 2**20} MiB")
    connection.execute("copy _built to ? (format parquet, compression zstd)", [output])
    return int(rows)


def main() -> None:
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY_BYTES, _MOST_MEMORY_BYTES))
    try:
        print(json.dumps(_build(**json.load(sys.stdin))))
    except (MemoryError, duckdb.OutOfMemoryException):
        print(json.dumps("it needs more memory than a model may use"))
    except (duckdb.Error, ValueError) as error:
        print(json.dumps(" ".join(str(error).partition("\n\n")[0].split())[:500]))


if __name__ == "__main__":
    main()
