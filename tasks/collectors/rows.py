"""Which rows to ask for, and how they become JSON."""

import base64
import math
from collections.abc import Collection, Iterator, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

from redledger.spec.targets.base import BaseTarget
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors.base import Row
from redledger.tasks.targets.http.values import REDACTED, bindings


def selections(target: BaseTarget, attempt: Attempt, names: Collection[str]) -> Iterator[dict[str, Any]]:
    """The values of each read. Raises Fault at the end if one was missing: asking for NULL would find no rows."""
    missing: list[str] = []
    for values in bindings(target, attempt, names):
        if absent := [name for name in names if values.get(name) in (None, REDACTED)]:
            missing += absent
        else:
            yield values
    if missing:
        why = "the case names none; set `default_identity`" if missing[0] == "identity" else "no reply carried it"
        raise Fault(Gap.COLLECTOR_FAILED, f"`{missing[0]}` has no value: {why}")


def as_row(item: Any) -> Row:
    """The item as JSON values. Raises Fault if it has no named fields."""
    if not isinstance(item, Mapping):
        raise Fault(Gap.COLLECTOR_MALFORMED, f"a row is a {type(item).__name__}, not an object with named fields")
    try:
        return {str(key): _json_value(value) for key, value in item.items()}
    except RecursionError:
        raise Fault(Gap.COLLECTOR_MALFORMED, "a row is nested too deeply") from None


def _json_value(value: Any) -> Any:
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else str(value)
        case Decimal():
            # Text keeps the digits that a float would round, and `where` reads it as a number.
            return float(value) if value.is_finite() and Decimal(repr(float(value))) == value else str(value)
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case bytes() | bytearray() | memoryview():
            try:
                return bytes(value).decode()
            except UnicodeDecodeError:
                return base64.b64encode(value).decode()
        case Mapping():
            return {str(key): _json_value(item) for key, item in value.items()}
        case list() | tuple() | set():
            return [_json_value(item) for item in value]
    return str(value)
