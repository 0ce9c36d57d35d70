"""Finding a table's header row, and matching its names to the columns that a reader knows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.files.names import nearest, quoted, snake_case
from redledger.spec.wording import first_few

HEADER_SEARCH_ROWS = 50
_LONGEST_NAME = 200
_CLOSE = 0.8
_MOST_LISTED = 20


@dataclass(frozen=True)
class Headers:
    """The headers that one kind of table may and must have."""

    columns: Collection[str]
    required: Collection[str]
    suffixes: Collection[str] = ()
    chosen: bool = False
    """Whether the user named the columns, so that another header that looks like one is no misspelling."""
    advice: str = ""
    """What else to do about a header that is not understood."""

    def column(self, header: str) -> str | None:
        """The column that a header names, if it is one that is read."""
        name = snake_case(header[:_LONGEST_NAME])
        for column in (*self.columns, *self.required):
            if column.replace("_", "") == name.replace("_", ""):
                return column
        return name if name.endswith(tuple(self.suffixes)) else None

    def misspelling_of(self, header: str) -> str | None:
        """The column that an unknown header was probably meant to name."""
        stem, _, ending = snake_case(header[:_LONGEST_NAME]).rpartition("_")
        suffix = nearest(ending, self.suffixes, _CLOSE) if stem else None
        return stem + suffix if suffix else nearest(header, self.columns, _CLOSE)

    def find(self, rows: Sequence[Sequence[str]]) -> int | None:
        """The index of the header among a table's first rows."""
        found: list[int] = []
        for index, cells in enumerate(rows):
            names = {self.column(cell) for cell in cells if cell} - {None}
            if names and names.issuperset(self.required):
                if sum(1 for cell in cells if cell.strip()) > 1:
                    # A lone "Prompt" above a fuller header is a title; above anything else it is the header.
                    return index if not found or len(names) > 1 else found[0]
                found.append(index)
        return found[0] if found else None

    def not_found(self, path: Path, rows: Iterable[Sequence[str]]) -> InputError:
        """The error for a table with no header, which describes the row that came closest."""
        best = max(rows, key=self._likeness, default=None)
        if best is None:
            return InputError("the table is empty", file=path, fix="Add a header row, and rows below it.")
        present = {self.column(cell) for cell in best}
        missing = [name for name in self.required if name not in present] or list(self.columns)
        fix = f"Add a header with the columns {', '.join(self.required or self.columns)}."
        alike = [(meant, cell) for cell in best if self.column(cell) is None and (meant := nearest(cell, missing, 0.7))]
        if len(alike) == 1:
            fix = f"Did you mean {alike[0][0]!r} for {quoted(alike[0][1])}?"
        problem = f"no header has the required column {', '.join(map(repr, missing))}"
        found = first_few([quoted(cell) for cell in best if cell.strip()], _MOST_LISTED)
        return InputError(f"{problem}; the likeliest header has {found}", file=path, fix=fix + self.advice)

    def _likeness(self, cells: Sequence[str]) -> tuple[int, bool]:
        known = sum(1 for cell in cells[:100] if self.column(cell) or self.misspelling_of(cell))
        return known, sum(1 for cell in cells if cell.strip()) > 1
