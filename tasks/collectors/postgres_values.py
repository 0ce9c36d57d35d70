"""PostgreSQL's values that its driver would hand over as text that no check can compare."""

import re
from decimal import Decimal
from typing import Any

from psycopg import Connection
from psycopg.abc import Buffer
from psycopg.types import TypeInfo
from psycopg.types.string import TextLoader

_OWN_TYPES = """
    select typname, oid, typarray from pg_type
    where typtype in ('b', 'd', 'e') and typarray <> 0 and typnamespace <> 'pg_catalog'::regnamespace
"""


class _Unpadded(TextLoader):
    def load(self, data: Buffer) -> Any:
        return super().load(bytes(data).rstrip(b" "))


def read_plainly(connection: Connection[Any]) -> None:
    """Makes the connection give `char(n)` without its padding, `money` as a number, and arrays of enums as lists."""
    [(places,)] = connection.execute("select scale(0::money::numeric)")

    class Money(TextLoader):
        def load(self, data: Buffer) -> Any:
            written = bytes(data)  # its symbols and separators are the locale's
            amount = Decimal(re.sub(rb"[^0-9]", b"", written).decode()).scaleb(-places)
            return -amount if re.search(rb"[-(]", written) else amount

    connection.adapters.register_loader("bpchar", _Unpadded)
    connection.adapters.register_loader("money", Money)
    for name, oid, array_oid in connection.execute(_OWN_TYPES).fetchall():
        TypeInfo(name, oid, array_oid).register(connection)
