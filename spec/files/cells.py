"""Table cells, and the numbers that they spell."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_WITH_POINT = re.compile(r"[-+]?(([0-9]+|[1-9][0-9]{0,2}(,[0-9]{3})+)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WITH_COMMA = re.compile(r"[-+]?(([0-9]+|[1-9][0-9]{0,2}(\.[0-9]{3})+)(,[0-9]+)?|,[0-9]+)([eE][-+]?[0-9]+)?")
_SPACED_GROUP = re.compile(r"(?<=[0-9])[ \u00a0\u202f\u2009'\u2019](?=[0-9]{3}(?![0-9]))")
# The minus sign, and the full-width forms that East Asian keyboards type.
_TO_ASCII = {0x2212: ord("-")} | {code + 0xFEE0: code for code in b"0123456789+-.,"}


class Numeric(str):
    """The text of a cell that its file stores as a number, so that its point is a decimal point."""

    __slots__ = ()


class Unusable(str):
    """Stands for a cell that has no text, and holds the reason. It is an error only in a column that is read."""

    __slots__ = ()


@dataclass(frozen=True)
class Grid:
    """A header and the numbered rows below it, as one file format gives them."""

    header: list[str]
    header_number: int
    rows: Iterator[tuple[int, list[str]]]
    unit: str = "line"
    semicolons: bool = False


def readings(cell: str) -> dict[str, float]:
    """The number that a cell spells, for each decimal mark under which it spells one."""
    text = _SPACED_GROUP.sub("", cell.strip()).translate(_TO_ASCII)
    found = {}
    if _WITH_POINT.fullmatch(text):
        found["."] = float(text.replace(",", ""))
    if not isinstance(cell, Numeric) and _WITH_COMMA.fullmatch(text):
        found[","] = float(text.replace(".", "").replace(",", "."))
    return {mark: number for mark, number in found.items() if math.isfinite(number)}


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks of those cells that can be read in only one way."""
    found = (readings(cell) for cell in cells if not isinstance(cell, Numeric) and ("," in cell or "." in cell))
    return {mark for reading in found if len(reading) == 1 for mark in reading}
