"""Compares two tables row by row, and says in words which rows differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from redledger.warehouse.connections import Connection, identifier

_NAMED_ROWS = 5
_FETCHED_ROWS = 200
_SHOWN_CHARACTERS = 60
_TRIAL_KEYS = ("case_id", "trial_id", "attempt_id", "check_id")
_KEYS = (
    *("target", "test", "case_id", "layer", "complexity", "channel", "metric", "dimension", "sub_risk"),
    *("expectation", "framework", "item_id", "code", "position", "waiver", "reason", "sequence"),
)
_MOST_KEYS = 4
_FLOATS = ("DOUBLE", "FLOAT")

Row = dict[str, Any]


@dataclass(frozen=True)
class Difference:
    count: int
    rows: tuple[str, ...]

    @property
    def summary(self) -> str:
        return "1 row" if self.count == 1 else f"{self.count:,} rows"


def column_types(connection: Connection, query: str) -> dict[str, str]:
    relation = connection.sql(query)
    return dict(zip(relation.columns, map(str, relation.types), strict=True))


def compare(
    connection: Connection, expected: str, found: str, *, masks: Mapping[str, str], tolerance: float = 0
) -> Difference | None:
    """How the rows of one query differ from another's, in the columns that they share and in any order.

    `masks` gives the SQL to compare in place of a column. `tolerance` is for floats, and is relative above 1.
    """
    ours, theirs = column_types(connection, expected), column_types(connection, found)
    shared = [name for name in ours if name in theirs]
    floats = [name for name in shared if ours[name] in _FLOATS or theirs[name] in _FLOATS]
    values = {
        name: f"try_cast({masks.get(name, identifier(name))} as {'double' if name in floats else 'varchar'})"
        for name in shared
    }
    # Hashed, so that a large table needs little memory and a column's collation can hide nothing.
    whole = f"md5_number(to_json([{', '.join(f'{value}::varchar' for value in values.values())}]::varchar[]))"
    sides = f"select {whole} as hash, 1 as side from ({expected}) union all select {whole}, -1 from ({found})"
    if not connection.execute(f"select 1 from ({sides}) group by hash having sum(side) <> 0 limit 1").fetchall():
        return None
    exact = f"md5_number(to_json([{', '.join(values[name] for name in shared if name not in floats)}]::varchar[]))"
    inexact = f"[{', '.join(values[name] for name in floats)}]::double[]"

    def numbered(query: str) -> str:
        return f"""
            select *, row_number() over (partition by exact order by floats) as copy
            from (select {exact} as exact, {inexact} as floats from ({query}))
        """

    close = "".join(
        f" and (a.floats[{n}] is not distinct from b.floats[{n}] or isfinite(a.floats[{n}])"
        f" and abs(a.floats[{n}] - b.floats[{n}]) <= {tolerance} * greatest(1, abs(a.floats[{n}])))"
        for n in range(1, len(floats) + 1)
    )
    connection.execute(f"""
        create or replace temporary table unmatched as
        select exact, a.floats as expected_floats, b.floats as found_floats
        from ({numbered(expected)}) as a full join ({numbered(found)}) as b using (exact, copy)
        where (a.floats is not null and b.floats is not null {close}) is not true
    """)
    [(lost, gained)] = connection.execute(
        "select count(expected_floats), count(found_floats) from unmatched"
    ).fetchall()
    if not (lost or gained):
        return None
    keys = [name for name in (_TRIAL_KEYS if "trial_id" in shared else _KEYS) if name in shared][:_MOST_KEYS]
    keys = keys or shared[:1]

    def unmatched(query: str, side: str) -> list[Row]:
        rows = connection.execute(f"""
            select distinct {", ".join(values.values())} from ({query})
            where ({exact}, {inexact}) in (select (exact, {side}_floats) from unmatched where {side}_floats is not null)
            order by {", ".join(str(shared.index(key) + 1) for key in keys)} limit {_FETCHED_ROWS}
        """)
        return [dict(zip(shared, row, strict=True)) for row in rows.fetchall()]

    return Difference(max(lost, gained), _described(unmatched(expected, "expected"), unmatched(found, "found"), keys))


def _described(expected: list[Row], found: list[Row], keys: list[str]) -> tuple[str, ...]:
    def label(row: Row) -> str:
        return ", ".join(f"{key} {_shown(row[key])}" for key in keys if row[key] is not None) or "a row"

    lines = []
    for row in expected:
        changed = next((other for other in found if label(other) == label(row)), None)
        if changed is None:
            lines.append(f"{label(row)}: is missing")
            continue
        found.remove(changed)
        columns = (name for name in row if row[name] != changed[name])
        changes = "; ".join(f"{name} is {_shown(changed[name])}, not {_shown(row[name])}" for name in columns)
        lines.append(f"{label(row)}: {changes}")
    lines += [f"{label(row)}: was added" for row in found]
    return tuple(lines[:_NAMED_ROWS])


def _shown(value: object) -> str:
    text = "null" if value is None else " ".join(str(value).splitlines())
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."
