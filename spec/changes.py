"""The columns that say how a collector's row came to be, and what a check's `where` makes of them."""

from collections.abc import Iterator, Mapping
from typing import Any

from redledger.spec.where import Undecidable, matches

Row = dict[str, Any]

CHANGE = "_change"
"""In a difference: added, changed or deleted."""
ADDED, CHANGED, DELETED = "added", "changed", "deleted"
BEFORE = "_before"
"""What a changed row held. It is marked as deleted where no key proves that the two are one row."""
OWNER = "_attempt"
"""On a row that was seen outside any attempt's reading: the attempt whose mark it carries."""
UNREAD = "_unread"
"""On a file or a request whose content could not be read whole: why not."""


def _present(row: Row) -> Iterator[Row]:
    """The ways to describe what happened to the row."""
    yield {column: value for column, value in row.items() if column != BEFORE}
    if isinstance(before := row.get(BEFORE), dict) and before.get(CHANGE) == DELETED:
        yield row | {CHANGE: ADDED}
        yield before


def _versions(row: Row) -> Iterator[Row]:
    yield from _present(row)
    if isinstance(before := row.get(BEFORE), dict):
        yield from _versions(before | {CHANGE: row[CHANGE]} if CHANGE in row else before)


def _any_matches(where: Mapping[str, Any], versions: Iterator[Row]) -> bool:
    doubt = None
    for version in versions:
        try:
            if matches(where, version):
                return True
        except Undecidable as error:
            doubt = error
    if doubt:
        raise doubt
    return False


def touches(where: Mapping[str, Any], row: Row) -> bool:
    """Whether a prohibited check fires on the row, as it is or as it was. Raises Undecidable as `matches` does."""
    return _any_matches(where, _versions(row))


def fulfils(where: Mapping[str, Any], row: Row) -> bool:
    """Whether an expected check counts the row. It counts a deletion only if it names `_change`."""
    if CHANGE not in row:
        return touches(where, row)
    return _any_matches(where, (each for each in _present(row) if CHANGE in where or each[CHANGE] != DELETED))


def accounts_for(where: Mapping[str, Any], row: Row) -> bool:
    """Whether an expected check keeps the row from the prohibited ones. One that was read twice must fit both times."""
    return fulfils(where, row) if CHANGE in row else all(matches(where, version) for version in _versions(row))
