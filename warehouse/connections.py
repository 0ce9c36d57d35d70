"""DuckDB connections that fetch nothing and stay within a memory limit, and the quoting of SQL text."""

import re
import secrets
import tempfile
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import duckdb

Connection = duckdb.DuckDBPyConnection

MEMORY_LIMIT = "1200MB"
"""Beyond this DuckDB spills to disk, which keeps a build of any size under 2 GB."""
_SETTINGS = "set TimeZone = 'UTC'; set enable_progress_bar = false"
_TASKS_AT_ONCE = 4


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
    connection.execute(_SETTINGS)
    return connection


Task = tuple[Callable[[Connection], object], Collection[str]]
"""Work on a database, and the names of the tasks that must end first."""


def run_tasks(connection: Connection, tasks: Mapping[str, Task], *, side_by_side: bool) -> None:
    """Runs tasks that are listed after those that they need. Raises what the first to fail raised.

    DuckDB gives a small table one thread, so such work ends sooner `side_by_side`. Large work would need more memory.
    """
    if not side_by_side:
        for work, _ in tasks.values():
            work(connection)
        return

    def run(work: Callable[[Connection], object], needed: list[Future[None]]) -> None:
        for other in needed:
            other.result()
        with connection.cursor() as cursor:
            work(cursor.execute(_SETTINGS))

    pool, started = ThreadPoolExecutor(_TASKS_AT_ONCE), dict[str, Future[None]]()
    try:
        for name, (work, needs) in tasks.items():
            started[name] = pool.submit(run, work, [started[other] for other in needs if other in started])
        for task in started.values():
            task.result()
    finally:
        pool.shutdown(cancel_futures=True)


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
