"""Rows from SQLite or PostgreSQL, over connections that cannot write."""

import asyncio
import math
import re
import sqlite3
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from redledger.spec.errors import InputError
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.collectors import SQL_TOKEN, SqlCollector
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors.base import Collector, Row
from redledger.tasks.collectors.rows import as_row, selections
from redledger.tasks.targets.http.values import bindings
from redledger.tasks.transport.responses import excerpt

CONNECTIONS = 4
_SQLITE_LOCK_WAIT_S = 2
_BEFORE_A_VALUE = re.compile(
    r"""((?<![:\w])\w+|["`)\]])\s*(==?|!=|<>|\b(like|glob)|\bin\s*\((\s*("[^"]*"|'[^']*')\s*,)*)\s*\Z""", re.IGNORECASE
)


class SqlReader(Collector):
    Settings = SqlCollector
    settings: SqlCollector

    def __init__(self, name: str, settings: SqlCollector, target: BaseTarget, folder: Path) -> None:
        super().__init__(name, settings, target, folder)
        self._names = sorted(settings.uses)
        query = SQL_TOKEN.sub(_strict_name, settings.query) if settings.url.startswith("sqlite") else settings.query
        self._query = text(SQL_TOKEN.sub(_for_sqlalchemy, query).strip().rstrip(";"))
        self._threads = ThreadPoolExecutor(CONNECTIONS, f"collector-{name}")
        self._closed = False
        place = f"target `{target.name}`, collector `{name}`"
        try:
            url = make_url(settings.url)
            is_sqlite = url.get_backend_name() == "sqlite"
            self._engine = self._sqlite(url, folder) if is_sqlite else self._postgres(url)
        except ImportError:
            fix = "pip install 'redledger[postgres]'"
            raise InputError("PostgreSQL's driver is not installed", place=place, fix=fix) from None
        except (ArgumentError, ValueError):
            fix = "Write it as sqlite:///app.db, or postgresql://user:password@host/database (percent-encoded)."
            raise InputError("`url` does not name a database", place=place, fix=fix) from None

    def _sqlite(self, url: URL, folder: Path) -> Engine:
        if url.database in (None, "", ":memory:"):
            raise ValueError("a database in memory is not the application's")
        path = folder / Path(url.database.removeprefix("file:")).expanduser()
        # A pooled connection would go on reading a file that the application has replaced.
        return create_engine("sqlite://", creator=partial(self._open_sqlite, path.absolute()), poolclass=NullPool)

    def _open_sqlite(self, path: Path) -> sqlite3.Connection:
        if not path.is_file():
            raise Fault(Gap.COLLECTOR_FAILED, f"there is no database at {path}")
        connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=_SQLITE_LOCK_WAIT_S)
        connection.text_factory = partial(bytes.decode, errors="replace")
        deadline = time.monotonic() + self.settings.timeout_s
        connection.set_progress_handler(lambda: self._closed or time.monotonic() > deadline, 100_000)
        return connection

    def _postgres(self, url: URL) -> Engine:
        from redledger.tasks.collectors.postgres_values import read_plainly

        timeout_s = self.settings.timeout_s
        engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_size=CONNECTIONS,
            pool_pre_ping=True,
            connect_args={"connect_timeout": math.ceil(min(timeout_s, 10))},
            # A server-side cursor takes one query and nothing else, so no COMMIT can end the read-only transaction.
            execution_options={"postgresql_readonly": True, "stream_results": True},
        )

        @event.listens_for(engine, "connect")
        def prepare(connection: Any, _: Any) -> None:
            connection.execute(f"set statement_timeout = {math.ceil(min(timeout_s, 86_400) * 1000)}")
            read_plainly(connection)
            connection.commit()

        return engine

    async def read(self, attempt: Attempt, rows: list[Row]) -> None:
        for values in selections(self.target, attempt, self._names):
            [found] = await asyncio.get_running_loop().run_in_executor(self._threads, self._fetch, [values])
            rows.extend(found[: self.settings.max_rows])
            if len(found) > self.settings.max_rows:
                raise Fault(Gap.COLLECTOR_FAILED, f"the query gives more than max_rows ({self.settings.max_rows:,})")

    async def read_many(self, attempts: list[Attempt]) -> dict[str, list[Row]]:
        """Over one connection. The query is the user's, so it still runs once for each attempt."""
        asked = [(each.id, values) for each in attempts for values in selections(self.target, each, self._names)]
        results = await asyncio.get_running_loop().run_in_executor(self._threads, self._fetch, [v for _, v in asked])
        found: defaultdict[str, list[Row]] = defaultdict(list)
        for (attempt_id, _), rows in zip(asked, results, strict=True):
            found[attempt_id] += rows
        return {attempt_id: rows for attempt_id, rows in found.items() if len(rows) <= self.settings.max_rows}

    def view(self, attempt: Attempt) -> object:
        return [[values.get(name) for name in self._names] for values in bindings(self.target, attempt, self._names)]

    def _fetch(self, each: list[dict[str, Any]]) -> list[list[Row]]:
        """The query's rows for each of these sets of values."""
        try:
            with self._engine.connect() as connection:
                return [self._run(connection, {name: values[name] for name in self._names}) for values in each]
        except (SQLAlchemyError, UnicodeError, OverflowError) as error:
            cause = excerpt(str(getattr(error, "orig", None) or error))
            passing = re.search(r"locked|busy|connection (failed|timeout)|closed|terminat", cause)
            raise Fault(Gap.COLLECTOR_FAILED, f"the query failed: {cause}", retry=bool(passing)) from None

    def _run(self, connection: Connection, bound: dict[str, Any]) -> list[Row]:
        with connection.execute(self._query, bound) as result:
            columns = list(result.keys())
            if len(set(columns)) < len(columns):
                raise Fault(Gap.COLLECTOR_MALFORMED, "two columns of the query have one name; rename one with AS")
            return [
                as_row(dict(zip(columns, row, strict=True))) for row in result.fetchmany(self.settings.max_rows + 1)
            ]

    async def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._engine.dispose()


def _strict_name(token: re.Match[str]) -> str:
    """SQLite reads a double-quoted name that no column has as a string. In backticks it is an error.

    What a column is compared with is left alone, since that is where a string is meant.
    """
    if not re.fullmatch(r'"\w[^`:]*"', token[0]) or _BEFORE_A_VALUE.search(token.string[: token.start()]):
        return token[0]
    return f"`{token[0][1:-1]}`"


def _for_sqlalchemy(token: re.Match[str]) -> str:
    """SQLAlchemy would bind a name inside quotes, and would miss one that `::` follows."""
    if token[1]:
        return re.sub(r"(?<![:\w\\]):(?=[\w$]+(?![:\w$]))", r"\\:", token[1])
    return f"({token[0]})" if token.string.startswith("::", token.end()) else token[0]
