"""Tables in any of the formats that people keep them in, as rows of verbatim text."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.files.cells import Grid, Unusable, decimal_marks, readings
from redledger.spec.files.delimited import read_delimited
from redledger.spec.files.headers import Headers
from redledger.spec.files.json_lines import read_json_lines
from redledger.spec.files.limits import checked_size
from redledger.spec.files.names import quoted, snake_case
from redledger.spec.files.workbooks import read_workbook

_READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".xlsx": read_workbook,
}
TABLE_SUFFIXES = tuple(_READERS)
_TOTAL_LABELS = ("total", "totals", "grand_total", "sum")


@dataclass
class _Layout:
    """What the rows of one table share."""

    path: Path
    grid: Grid
    positions: dict[str, int]
    cells: list[tuple[str, ...]] = field(default_factory=list, repr=False)
    """Not the rows, which point here: such a cycle would keep a large table in memory long after it was read."""
    marks: dict[str, set[str]] = field(default_factory=dict)

    def cell(self, cells: tuple[str, ...], column: str) -> str:
        position = self.positions.get(column)
        return "" if position is None or position >= len(cells) else cells[position]

    def decimal_mark(self, column: str, cell: str) -> str | None:
        """The mark under which to read a cell such as 1,234 or 1.234, if the rest of its column settles it."""
        if column not in self.marks:
            self.marks[column] = decimal_marks(self.cell(cells, column) for cells in self.cells)
        marks = self.marks[column]
        if len(marks) == 1:
            return next(iter(marks))
        return "." if not marks and "." in cell and not self.grid.semicolons else None


class Row:
    """One row. A column that the table lacks reads as empty."""

    __slots__ = ("_cells", "_layout", "_number")

    def __init__(self, layout: _Layout, number: int, cells: list[str]) -> None:
        self._layout, self._number, self._cells = layout, number, tuple(cells)

    @property
    def place(self) -> str:
        """Where the row starts, as in `line 7`."""
        return f"{self._layout.grid.unit} {self._number}"

    def text(self, column: str) -> str | None:
        """The cell exactly as written."""
        return str(self._cell(column)) or None

    def word(self, column: str) -> str | None:
        """The cell without the space around it, for ids and enumerated values."""
        return self._cell(column).strip() or None

    def number(self, column: str) -> float | None:
        """The cell as a finite number, written with a decimal point or a decimal comma."""
        cell = self._cell(column)
        if not cell.strip():
            return None
        found = readings(cell)
        if not found:
            fix = "Write digits alone, as in 12.5, or leave the cell empty."
            raise self._error(column, f"{quoted(cell)} is not a number", fix)
        if len(set(found.values())) == 1:
            return found.popitem()[1]
        if mark := self._layout.decimal_mark(column, cell):
            return found[mark]
        decimal, whole = sorted(found.values(), key=abs)
        raise self._error(
            column,
            f"{quoted(cell)} is ambiguous: its mark may be a decimal mark or a thousands separator",
            f"Write {whole:.0f} or {decimal:.4f}.",
        )

    def _cell(self, column: str) -> str:
        return self._layout.cell(self._cells, column)

    def _error(self, column: str, problem: str, fix: str) -> InputError:
        return InputError(problem, file=self._layout.path, place=f"{self.place}, {column}", fix=fix)


@dataclass(frozen=True)
class Table:
    """A table's rows, the normalised names of the columns that were read, and the headers of those that were not."""

    path: Path
    columns: tuple[str, ...]
    ignored: tuple[str, ...]
    rows: list[Row] = field(repr=False)

    def cells(self, column: str) -> list[str]:
        """Every row's cell exactly as written, which is far quicker than asking each row."""
        if not self.rows or (position := self.rows[0]._layout.positions.get(column)) is None:
            return [""] * len(self.rows)
        return [str(row._cells[position]) if position < len(row._cells) else "" for row in self.rows]


def read_table(
    path: Path,
    *,
    columns: Collection[str],
    required: Collection[str],
    suffixes: Collection[str] = (),
    chosen: bool = False,
    advice: str = "",
) -> Table:
    """The rows below the header that has the `required` columns.

    A column is read if it is in `columns` or ends in one of `suffixes`. `Headers` explains the other arguments.
    """
    checked_size(path)
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        fix = f"Save it as one of {', '.join(TABLE_SUFFIXES)}."
        raise InputError("the file's name does not end as a table's does", file=path, fix=fix)
    headers = Headers(columns, required, suffixes, chosen, advice)
    grid = reader(path, headers)
    positions, ignored = _match_columns(grid, headers, path)
    layout, rows = _Layout(path, grid, positions), []
    # An unnamed first column is the index that pandas and R write.
    unnamed = [index for index, name in enumerate(grid.header) if index and not name.strip()]
    for number, cells in grid.rows:
        row = Row(layout, number, cells)
        if unnamed or len(cells) > len(grid.header) or Unusable in map(type, cells):
            _check_cells(row, layout, unnamed)
        if len(cells) > 1 and cells == grid.header and reader is not read_json_lines:
            raise InputError("the header is repeated", file=path, place=row.place, fix="Remove this row.")
        rows.append(row)
        layout.cells.append(row._cells)
    if rows and _is_total(rows[-1]):
        raise InputError("the last row is a total", file=path, place=rows[-1].place, fix="Remove this row.")
    return Table(path, tuple(positions), tuple(ignored), rows)


def _match_columns(grid: Grid, headers: Headers, path: Path) -> tuple[dict[str, int], list[str]]:
    positions: dict[str, int] = {}
    ignored: dict[str, int] = {}
    place = f"{grid.unit} {grid.header_number}"
    for index, header in enumerate(grid.header):
        if not header.strip():
            continue
        column = headers.column(header)
        if column is None and not headers.chosen and (meant := headers.misspelling_of(header)):
            fix = f"Did you mean {meant!r}? If not, give the column a name that is less like it.{headers.advice}"
            raise InputError(f"unknown column {quoted(header)}", file=path, place=place, fix=fix)
        name = column or header.strip()
        first = (positions if column else ignored).setdefault(name, index)
        if first != index:
            problem = f"the column {quoted(name)} is given twice, as columns {first + 1} and {index + 1}"
            raise InputError(problem, file=path, place=place, fix="Remove or rename one of them.")
    return positions, list(ignored)


def _is_total(row: Row) -> bool:
    label, *sums = [cell for cell in row._cells if cell.strip()] or [""]
    return snake_case(label) in _TOTAL_LABELS and bool(sums) and all(readings(cell) for cell in sums)


def _check_cells(row: Row, layout: _Layout, unnamed: list[int]) -> None:
    for column in layout.positions:
        if isinstance(cell := row._cell(column), Unusable):
            raise row._error(column, str(cell), "Enter the value as plain text.")
    for index in (*unnamed, *range(len(layout.grid.header), len(row._cells))):
        if index < len(row._cells) and row._cells[index].strip():
            raise row._error(f"column {index + 1}", "the cell has no header", "Name the column, or empty the cell.")
