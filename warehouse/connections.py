"""DuckDB connections that fetch nothing and stay within a memory limit, and the quoting of SQL text."""

import re
import secrets
import tempfile
from pathlib import Path

import duckdb

Connection = duckdb.DuckDBPyConnection

MEMORY_LIMIT = "1200MB"
"""Beyond this DuckDB spills to disk, which keeps a build of any size under 2 GB."""


def connect() -> Connection:
    """An empty database in memory, in UTC."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(Path(tempfile.gettempdir()) / f"redledger-{secrets.token_hex(8)}"),
        }
    )
    connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
    return connection


def literal(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_literal(path: Path) -> str:
    """A path for DuckDB's readers, which would take some of its characters for wildcards."""
    return literal(re.sub(r"[*?\[]", r"[\g<0>]", str(path)))


def parquet(*files: Path, mixed: bool = False) -> str:
    """The SQL that reads these files as one table. With `mixed` columns, a file gives null for those it lacks."""
    listed = ", ".join(file_literal(file) for file in files)
    return f"read_parquet([{listed}], hive_partitioning = false, union_by_name = {mixed})"
