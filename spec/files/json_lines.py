"""Tables saved as one JSON object a line."""

import json
import re
from pathlib import Path
from typing import Any

from redledger.spec.errors import InputError
from redledger.spec.files.cells import Grid, Numeric, Unusable
from redledger.spec.files.headers import Headers
from redledger.spec.files.names import quoted
from redledger.spec.files.text import read_data_text

_ONE_A_LINE = 'Write one whole object on each line, as in {"id": "a"}.'
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json_lines(path: Path, headers: Headers) -> Grid:
    """The objects of a JSON Lines file as rows, under a header of every key that any of them has."""
    # Objects arrive as tuples of pairs, so that a repeated key can be seen. Numbers keep their spelling.
    decoder = json.JSONDecoder(object_pairs_hook=tuple, parse_int=Numeric, parse_float=Numeric, parse_constant=str)
    names: dict[str, int] = {}
    positions: dict[str, int] = {}
    rows = []
    for number, line in enumerate(re.split(r"\r\n?|\n", read_data_text(path)), 1):
        if not line.strip():
            continue
        cells: dict[int, str] = {}
        for key, value in _pairs(decoder, line, path, number):
            if key not in positions:
                positions[key] = names.setdefault(headers.column(key) or key, len(names))
            if positions[key] in cells:
                problem = f"the key {quoted(key)} is given twice"
                raise InputError(problem, file=path, place=f"line {number}", fix="Keep one of them.")
            cells[positions[key]] = _cell(value)
        if any(cells.values()):
            rows.append((number, cells))
    header = list(names)
    if headers.find([header]) is None:
        raise headers.not_found(path, [header] if header else [])
    read = range(max(index for name, index in names.items() if headers.column(name)) + 1)
    return Grid(header, rows[0][0] if rows else 1, ((n, [cells.get(i, "") for i in read]) for n, cells in rows))


def _pairs(decoder: json.JSONDecoder, line: str, path: Path, number: int) -> tuple[tuple[str, Any], ...]:
    try:
        value = decoder.decode(line.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        problem = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
    except RecursionError:
        problem = "the nesting is too deep"
    else:
        if isinstance(value, tuple):
            return value
        problem = "the line is not a JSON object"
    raise InputError(problem, file=path, place=f"line {number}", fix=_ONE_A_LINE)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        broken = not value.isascii() and _SURROGATE.search(value)
        return Unusable("a \\u escape is half of a surrogate pair, which is not a character") if broken else value
    if isinstance(value, list | tuple):
        return Unusable("the value is a list or an object, and a cell holds one value")
    return "" if value is None else json.dumps(value)
