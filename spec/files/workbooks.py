"""Tables saved as .xlsx workbooks."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from redledger.spec.errors import InputError
from redledger.spec.files.cells import Grid, Numeric, Unusable
from redledger.spec.files.headers import HEADER_SEARCH_ROWS, Headers
from redledger.spec.files.limits import MIB, SHEET_CELLS, SHEET_CELLS_PER_ROW, open_archive

_Rows = list[tuple[int, list[str]]]

_LAST_ROW = 1_048_576
_FORMULA = Unusable("the cell is a formula with no saved result")
_CONTROL_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')


def read_workbook(path: Path, headers: Headers) -> Grid:
    """The rows of the one visible sheet that has the header."""
    with open_archive(path) as archive, warnings.catch_warnings():
        # openpyxl warns of styles and extensions that it would drop on saving.
        warnings.simplefilter("ignore")
        try:
            title, rows = _table(path, archive, headers)
        except InputError:
            raise
        except Exception as error:  # openpyxl raises a dozen unrelated types on damaged files
            raise InputError(
                "the file is damaged, or is not an .xlsx workbook", file=path, fix="Save it again as .xlsx or CSV."
            ) from error
    (number, header), *below = rows
    return Grid(header, number, iter(below), unit=f"sheet {title!r}, row")


def _table(path: Path, archive: zipfile.ZipFile, headers: Headers) -> tuple[str, _Rows]:
    # Imported here because it takes longer to import than most text tables take to read.
    from openpyxl import load_workbook

    with ExitStack() as stack:

        def load(*, results: bool) -> Any:
            file = stack.enter_context(path.open("rb"))
            return stack.enter_context(closing(load_workbook(file, read_only=True, data_only=results)))

        sheet, rows = _find_sheet(load(results=False), headers, path)
        if any(cell is _FORMULA for _, cells in rows for cell in cells):
            _fill_formulas(rows, load(results=True)[sheet.title], path)
        _fill_merged(rows, _merged_ranges(archive, sheet))
        return sheet.title, [(number, cells) for number, cells in rows if "".join(cells).strip()]


def _find_sheet(book: Any, headers: Headers, path: Path) -> tuple[Any, _Rows]:
    """The sheet that holds the table, and its rows from the header on."""
    found, seen = [], []
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        rows = ((number, [_text(cell) for cell in cells]) for number, cells in _cells(sheet, path))
        filled = ((number, cells) for number, cells in rows if any(cells))
        top = list(islice(filled, HEADER_SEARCH_ROWS))
        seen += [cells for _, cells in top]
        if (index := headers.find([cells for _, cells in top])) is not None:
            found.append((sheet, list(chain(top[index:], filled))))
    if not found:
        raise headers.not_found(path, seen)
    if len(found) > 1:
        titles = ", ".join(repr(sheet.title) for sheet, _ in found)
        raise InputError(f"several sheets have the header: {titles}", file=path, fix="Hide or remove all but one.")
    return found[0]


def _cells(sheet: Any, path: Path) -> Iterator[tuple[int, Any]]:
    # Some writers declare a sheet smaller than it is, which would hide rows.
    sheet.reset_dimensions()
    spanned = rows = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        spanned, rows = spanned + len(cells), rows + bool(cells)
        if spanned > SHEET_CELLS + SHEET_CELLS_PER_ROW * rows:
            problem = f"the sheet {sheet.title!r} is wider than the limit of {SHEET_CELLS_PER_ROW} columns"
            raise InputError(problem, file=path, fix="Delete the columns to the right of the table.")
        if number > _LAST_ROW:
            raise ValueError("a row lies beyond the last one that a sheet can have")
        yield number, cells


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "f":
        return _FORMULA
    if cell.data_type == "e":
        return Unusable(f"the cell holds the spreadsheet error {value}")
    if isinstance(value, str):
        return _CONTROL_ESCAPE.sub(lambda found: chr(int(found[1], 16)), value) if "_x" in value else value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float):
        # Spreadsheets show 15 digits, and 007 is stored as 7 with the format 000.
        text = str(value) if isinstance(value, int) else f"{value:.15g}"
        return Numeric(text.zfill(len(cell.number_format)) if not cell.number_format.strip("0") else text)
    return str(value)


def _fill_formulas(rows: _Rows, results: Any, path: Path) -> None:
    by_number = dict(rows)
    for number, saved in _cells(results, path):
        cells = by_number.get(number, [])
        for index, cell in enumerate(cells):
            # A formula whose result is empty text has no value, but keeps the type of a text result.
            if cell is _FORMULA and (saved[index].value is not None or saved[index].data_type == "str"):
                cells[index] = _text(saved[index])


def _merged_ranges(archive: zipfile.ZipFile, sheet: Any) -> set[bytes]:
    """The sheet's merged ranges, which openpyxl's streaming mode does not give."""
    ranges, tail = set(), b""
    with archive.open(sheet._worksheet_path) as source:
        while chunk := source.read(MIB):
            if b"mergeCell" in (window := tail + chunk):
                ranges.update(_MERGED.findall(window))
            tail = chunk[-100:]
    return ranges


def _fill_merged(rows: _Rows, ranges: set[bytes]) -> None:
    """Give each row of a merged cell the value that it shows, which is stored in its first row alone."""
    from openpyxl.utils.cell import coordinate_to_tuple

    by_number = dict(rows[1:])
    for reference in ranges:
        (top, column), (bottom, _) = (coordinate_to_tuple(end) for end in reference.decode().split(":"))
        if value := by_number.get(top, [])[column - 1 : column]:
            for number in range(top + 1, min(bottom, rows[-1][0]) + 1):
                if cells := by_number.get(number):
                    cells.extend([""] * (column - len(cells)))
                    cells[column - 1] = value[0]
