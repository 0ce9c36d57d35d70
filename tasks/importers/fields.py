"""Typed access to another tool's JSON, whose records have many more keys than we read."""

import math
from datetime import UTC, datetime
from typing import Any, TypeVar

Record = dict[str, Any]
T = TypeVar("T", str, int, bool, list[Any], Record)

_NOUNS = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}
_LARGEST = 2**53


class Malformed(Exception):
    """A record has the wrong shape. The reader's place is added where this is caught."""


def get(record: Record, key: str, kind: type[T]) -> T | None:
    """A value of this type, or None if it is absent or null."""
    value = record.get(key)
    if value is None or (type(value) is kind and not (isinstance(value, int) and abs(value) > _LARGEST)):
        return value
    raise Malformed(f"`{key}` is not {_NOUNS[kind]}")


def need(record: Record, key: str, kind: type[T]) -> T:
    value = get(record, key, kind)
    if value is None:
        raise Malformed(f"`{key}` is missing")
    return value


def as_record(value: Any, name: str = "the entry") -> Record:
    if not isinstance(value, dict):
        raise Malformed(f"{name} is not an object")
    return value


def part(record: Record, *keys: str) -> Record:
    """The object at a path of keys, or an empty one."""
    for key in keys:
        record = get(record, key, dict) or {}
    return record


def records(record: Record, key: str) -> list[Record]:
    return [as_record(item, f"an item of `{key}`") for item in get(record, key, list) or ()]


def number(value: Any) -> float | None:
    """A finite number, given as one or as text."""
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if math.isfinite(found) else None


def count(value: Any) -> int | None:
    """A figure such as a token count, which is not worth refusing a file for."""
    found = number(value)
    return int(found) if found is not None and 0 <= found <= _LARGEST else None


def moment(value: Any) -> datetime | None:
    """A time that says its zone. One that does not stays unknown."""
    try:
        found = datetime.fromisoformat(value)
        return found.astimezone(UTC) if found.tzinfo else None
    except (TypeError, ValueError, OverflowError):
        return None
