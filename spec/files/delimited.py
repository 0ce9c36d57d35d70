"""Tables saved as comma-, semicolon- or tab-separated text."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.files.cells import Grid
from redledger.spec.files.headers import HEADER_SEARCH_ROWS, Headers
from redledger.spec.files.text import read_data_text

_DELIMITERS = ",;\t|"
# Decoded text never holds a lone surrogate, so this delimiter splits nothing.
_ONE_COLUMN = "\ud800"
_LONGEST_CELL = 2**31 - 1
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\r?\n', re.IGNORECASE)
_QUOTING = 'Put the whole cell in double quotes, and write each quote inside it twice ("").'


def read_delimited(path: Path, headers: Headers) -> Grid:
    """The rows of a text table, split by the delimiter that its header uses."""
    text = _with_line_feeds(read_data_text(path))
    csv.field_size_limit(_LONGEST_CELL)
    declared = _SEP_LINE.match(text)
    if declared:
        text = "\n" + text[declared.end() :]
    delimiter, line, header = _find_header(text, declared[1] if declared else _DELIMITERS, headers, path)
    if len(header) == 1:
        delimiter = _ONE_COLUMN
    elif header[1].startswith(" ") and not header[0].startswith(" "):
        text = _without_separator_spaces(text, delimiter)
    return Grid(header, line, _rows(text, delimiter, line, header, path), semicolons=delimiter == ";")


def _without_separator_spaces(text: str, delimiter: str) -> str:
    """A space that stands before every unquoted cell in the file belongs to the separator, not to the cells."""
    mark = re.escape(delimiter)
    starts = re.compile(rf'(?:^|{mark} ?)"[^"]*(?:""[^"]*)*"|{mark} |(?P<tight>{mark}(?=[^{mark}\r\n]))', re.MULTILINE)
    if any(found["tight"] for found in starts.finditer(text)):
        return text
    return starts.sub(lambda found: delimiter + found[0][2:] if found[0][:2] == f"{delimiter} " else found[0], text)


def _with_line_feeds(text: str) -> str:
    """Undo a conversion of the whole file's line ends. In a file that mixes them, those in cells are content."""
    if "\n" not in text:
        return text.replace("\r", "\n")
    return text.replace("\r\n", "\n") if text.count("\r\n") == text.count("\n") else text


def _records(text: str, delimiter: str, path: Path, strict_after: int | None) -> Iterator[tuple[int, list[str]]]:
    """The records that are not empty, with their first lines; after a given line, bad quoting is an error."""
    skipped = strict_after or 0
    lines = islice((found[0] for found in _LINE.finditer(text)), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, strict=strict_after is not None)
    line = skipped + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        problem = "a quote is never closed" if "end of data" in str(error) else "text follows a cell's closing quote"
        raise InputError(problem, file=path, place=f"line {line}", fix=_QUOTING) from None


def _find_header(text: str, delimiters: str, headers: Headers, path: Path) -> tuple[str, int, list[str]]:
    tops = []
    for delimiter in delimiters:
        with suppress(InputError):
            records = islice(_records(text, delimiter, path, None), HEADER_SEARCH_ROWS)
            tops += [(delimiter, line, cells) for line, cells in records]
    tops.sort(key=lambda top: (top[1], -len(top[2])))
    index = headers.find([cells for _, _, cells in tops])
    if index is None:
        raise headers.not_found(path, (cells for _, _, cells in tops))
    return tops[index]


def _rows(text: str, delimiter: str, start: int, header: list[str], path: Path) -> Iterator[tuple[int, list[str]]]:
    last_header_line = start + len(re.findall(r"\r\n?|\n", " ".join(header)))
    named = max(index for index, name in enumerate(header, 1) if name.strip())
    spaced = any(name.startswith(" ") for name in header[1:])
    for line, cells in _records(text, delimiter, path, last_header_line):
        if spaced and any(cell.startswith(' "') for cell in cells[1:]):
            problem, fix = "a space stands before a quoted cell", f"Remove the space after each {delimiter!r}."
        elif len(cells) > len(header):
            problem = f"the row has {len(cells)} cells, but the header has {len(header)}"
            fix = f"Put each cell that holds {delimiter!r} in double quotes."
        elif len(cells) < named:
            problem = f"the row has only {len(cells)} of the header's {named} cells"
            fix = f"Add a {delimiter!r} for each empty cell, and put cells with line breaks in double quotes."
        else:
            yield line, cells
            continue
        raise InputError(problem, file=path, place=f"line {line}", fix=fix)
