"""Which version of its object each file of a working copy is."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from redledger.spec.errors import StoreError


def stamp(path: Path) -> str | None:
    """Changes when the file is written or replaced. None if there is no such file."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


class Versions:
    def __init__(self, root: Path, database: Path) -> None:
        self._root, self._database = root, database

    def known(self, names: Mapping[str, object] | list[str]) -> dict[str, str]:
        """The ETag of each of these files that has not changed here since it was fetched or published."""
        with self._connection() as connection:
            rows = [connection.execute("select * from versions where name = ?", [name]).fetchone() for name in names]
        return {name: etag for name, etag, seen in filter(None, rows) if seen == stamp(self._root / name)}

    def note(self, etags: Mapping[str, str | None]) -> None:
        rows = [(name, etag, seen) for name, etag in etags.items() if etag and (seen := stamp(self._root / name))]
        with self._connection() as connection:
            connection.executemany("insert or replace into versions values (?, ?, ?)", rows)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._database, timeout=60)) as connection, connection:
                connection.execute("create table if not exists versions (name text primary key, etag text, stamp text)")
                yield connection
        except sqlite3.Error as error:
            fix = "Free some space, or delete this file, which only saves downloads."
            raise StoreError(f"cannot be used ({error})", file=self._database, fix=fix) from None
