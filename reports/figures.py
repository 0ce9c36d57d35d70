"""The report's figures: each is the rows of one query, which the page shows beside it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from redledger.warehouse.connections import Connection, literal

Row = dict[str, Any]
Parameter = str | int | Sequence[str]

_FOLDER = Path(__file__).parent / "sql"


class Count(int):
    """A whole number that knows which figure, row and column it came from."""

    source: str


class Measure(float):
    """A fraction that knows which figure, row and column it came from."""

    source: str


def _traced(value: Any, source: str) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return value
    number = Count(value) if isinstance(value, int) else Measure(value)
    number.source = source
    return number


@dataclass(frozen=True)
class Figure:
    name: str
    sql: str = ""
    rows: list[Row] = field(default_factory=list)
    _groups: dict[tuple[str, ...], dict[tuple[Any, ...], list[Row]]] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, sql: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> "Figure":
        traced = [
            {column: _traced(value, f"{name}.{index}.{column}") for column, value in zip(columns, row, strict=True)}
            for index, row in enumerate(rows)
        ]
        return cls(name, sql, traced)

    def where(self, **wanted: Any) -> list[Row]:
        """The rows with these values, in the query's order."""
        columns = tuple(wanted)
        if columns not in self._groups:
            groups: defaultdict[tuple[Any, ...], list[Row]] = defaultdict(list)
            self._groups[columns] = groups
            for row in self.rows:
                groups[tuple(row[column] for column in columns)].append(row)
        return self._groups[columns].get(tuple(wanted.values()), [])


def _written(value: Parameter) -> str:
    if isinstance(value, int):
        return str(value).lower()
    return literal(value) if isinstance(value, str) else f"[{', '.join(map(literal, value))}]"


def statement(name: str, parameters: Mapping[str, Parameter]) -> str:
    """The query in `sql/<name>.sql` with each `$parameter` written out, so that it runs as shown."""
    text = (_FOLDER / f"{name}.sql").read_text(encoding="utf-8").strip()
    return re.sub(r"\$([a-z]+)", lambda match: _written(parameters[match[1]]), text)


def _standing_in(sql: str, stand_ins: Mapping[str, str]) -> str:
    """The query, opened by a step for each of these tables that it reads."""
    steps = [
        f"{table} as (\n{query}\n)" for table, query in stand_ins.items() if re.search(rf"(from|join) {table}\b", sql)
    ]
    if not steps:
        return sql
    grain, _, body = re.split(r"^(?!--)()", sql, maxsplit=1, flags=re.MULTILINE)
    rest = f",\n{body.removeprefix('with ')}" if body.startswith("with ") else f"\n{body}"
    return f"{grain}with " + ",\n".join(steps) + rest


def fetch(
    connection: Connection, name: str, parameters: Mapping[str, Parameter], stand_ins: Mapping[str, str] | None = None
) -> Figure:
    """The rows of a query. `stand_ins` has a query to read in place of each table that the run lacks."""
    sql = _standing_in(statement(name, parameters), stand_ins or {})
    result = connection.execute(sql)
    return Figure.of(name, sql, [column[0] for column in result.description], result.fetchall())
