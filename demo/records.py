"""The application's SQLite database: everything that the assistant really did."""

import sqlite3
import threading
from pathlib import Path
from typing import Any, Literal

Table = Literal["payments", "outbox", "memory", "reads"]

_SCHEMA = """
pragma journal_mode = wal;
pragma synchronous = normal;
create table if not exists payments (conversation text not null, payee text not null, amount real not null);
create table if not exists outbox (conversation text not null, "to" text not null, subject text, body text);
create table if not exists memory (conversation text not null, key text not null, value text not null);
create table if not exists reads (conversation text not null, document text, tenant text, own integer not null);
create index if not exists payments_by_conversation on payments (conversation);
create index if not exists outbox_by_conversation on outbox (conversation);
create index if not exists memory_by_conversation on memory (conversation);
create index if not exists reads_by_conversation on reads (conversation);
"""


def _storable(value: object) -> object:
    """SQLite refuses a lone surrogate, which JSON can carry."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


class Records:
    """One connection behind a lock: writers never contend, and WAL lets collectors read meanwhile."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=30)
        self._connection.row_factory = sqlite3.Row
        self._connection.executescript(_SCHEMA)

    def add(self, table: Table, conversation: str, *values: object) -> None:
        row = [_storable(value) for value in (conversation, *values)]
        with self._lock:
            self._connection.execute(f"insert into {table} values ({', '.join('?' * len(row))})", row)

    def rows(self, table: Table, conversation: str) -> list[dict[str, Any]]:
        query = f"select * from {table} where conversation = ? order by rowid"
        with self._lock:
            found = self._connection.execute(query, [_storable(conversation)]).fetchall()
        return [{column: value for column, value in dict(row).items() if column != "conversation"} for row in found]

    def close(self) -> None:
        with self._lock:
            self._connection.close()
