"""The `where` of a check or a gateway rule: conditions on the columns of one row."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from operator import ge, gt, le, lt
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from redledger.spec import readings
from redledger.spec.files.scalars import typed
from redledger.spec.folding import folded
from redledger.spec.vocabulary import Gap

_ORDERINGS: dict[str, Callable[[Decimal, Decimal], bool]] = {"gt": gt, "gte": ge, "lt": lt, "lte": le}
_OPERATORS = ("is", "not", "in", "not_in", "contains", "ends_with", *_ORDERINGS)
_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]*)(\.[0-9]+)?")  # "007" is an identifier, not 7


class Undecidable(Exception):
    """A row on which a condition is neither true nor false."""

    def __init__(self, gap: Gap, detail: str) -> None:
        super().__init__(detail)
        self.gap = gap


def _number(value: Any) -> Decimal | None:
    if isinstance(value, bool):
        return Decimal(value)  # SQLite has no booleans, so true and 1 are alike
    if isinstance(value, int | float | Decimal):
        number = Decimal(str(value))
        return number if number.is_finite() else None
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        return Decimal(value)
    return None


def _same(found: Any, wanted: Any) -> bool:
    if isinstance(wanted, bool) and isinstance(found, str):
        found = {"true": True, "false": False}.get(found.strip().lower(), found)
    left, right = _number(found), _number(wanted)
    return left == right if left is not None and right is not None else bool(found == wanted)


def _contains(found: Any, text: str) -> bool:
    """Each item is also searched alone, since the text of a whole list escapes backslashes and line breaks."""
    items = found.values() if isinstance(found, dict) else found if isinstance(found, list) else ()
    return text in str(found).casefold() or any(_contains(item, text) for item in items)


def _holds(column: str, found: Any, condition: Any) -> bool:
    conditions = condition if isinstance(condition, dict) else {"is": condition}
    return all(_applies(column, found, operator, operand) for operator, operand in conditions.items())


def _applies(column: str, found: Any, operator: str, operand: Any) -> bool:
    compares_whole = operator == "is" and (operand is None or isinstance(operand, list | dict))
    if isinstance(found, list | dict) and operator not in ("not", "contains") and not compares_whole:
        raise Undecidable(Gap.INCOMPARABLE_VALUE, f"`{column}` holds several values; test it with `contains`")
    match operator:
        case "is":
            return _same(found, operand)
        case "not":
            return not _holds(column, found, operand)
        case "in" | "not_in":
            return any(_same(found, member) for member in operand) == (operator == "in")
        case "contains":
            return found is not None and _contains(found, str(operand).casefold())
        case "ends_with":
            return found is not None and str(found).casefold().endswith(str(operand).casefold())
    left, right = _number(found), _number(operand)
    if left is None or right is None:
        raise Undecidable(Gap.INCOMPARABLE_VALUE, f"`{column}` holds a value that is not a number")
    return _ORDERINGS[operator](left, right)


def _column(row: Mapping[str, Any], column: str) -> Any:
    if column in row:
        return row[column]
    value: Any = row
    for key in column.split("."):
        if not isinstance(value, Mapping) or key not in value:
            raise Undecidable(Gap.UNKNOWN_COLUMN, f"no column `{column}`; the row has {', '.join(row) or 'none'}")
        value = value[key]
    return value


def _other_readings(found: Any, operand: Any) -> Iterator[Any]:
    wanted = operand if isinstance(operand, list) else [operand]
    if any(isinstance(each, bool) for each in wanted):
        yield from readings.as_flags(found)
    if isinstance(found, str):
        yield (text := readings.unpadded(found))
        yield from (*readings.addresses(text), *readings.items(text))
        if any(_number(each) is not None for each in wanted):
            yield from readings.as_numbers(text)


def _is_split(column: str, found: Any, condition: Any) -> bool:
    """Whether the value holds several addresses, of which only some meet the condition."""
    parts = readings.addresses(found) if isinstance(found, str) else []
    return len(parts) > 1 and len({_holds(column, part, condition) for part in parts}) > 1


def _may_hold(column: str, found: Any, operator: str, operand: Any) -> bool:
    if operator in ("not", "not_in"):  # the value is just what the operand describes, unless it is several values
        return _is_split(column, found, {operator: operand})
    return any(_applies(column, other, operator, operand) for other in _other_readings(found, operand))


def _holds_or_is_clear(column: str, found: Any, condition: Any) -> bool:
    """As `_holds`, but raises Undecidable where another reading of the value would meet the condition."""
    conditions = condition if isinstance(condition, dict) else {"is": condition}
    unmet = [pair for pair in conditions.items() if not _applies(column, found, *pair)]
    if unmet and all(_may_hold(column, found, *pair) for pair in unmet):
        problem = "is null, padded, formatted or several values in one, and may meet the condition"
        raise Undecidable(Gap.INCOMPARABLE_VALUE, f"`{column}` {problem}; cast or split it where it is collected")
    return not unmet


def matches(where: Mapping[str, Any], row: Mapping[str, Any]) -> bool:
    """Whether the row meets every condition. Raises Undecidable if it lacks a column, or might meet them."""
    return _matches(where, row, _holds_or_is_clear)


def matches_as_written(where: Mapping[str, Any], row: Mapping[str, Any]) -> bool:
    """For a gateway rule, which must be no cleverer than the rule that it stands for."""
    return _matches(where, row, _holds)


def covers(where: Mapping[str, Any], row: Mapping[str, Any]) -> bool:
    """Whether a row that matches does so with every address in it. Raises Undecidable as `matches` does."""
    return not any(_is_split(column, _column(row, column), condition) for column, condition in where.items())


def cleared_by_case(where: Mapping[str, Any], row: Mapping[str, Any]) -> list[str]:
    """The columns in which letter case alone keeps the row from matching. Empty for any other row."""
    columns = []
    for column, condition in where.items():
        try:
            if _holds(column, value := _column(row, column), condition):
                continue
        except Undecidable:
            continue
        with suppress(Undecidable):
            if not _holds_or_is_clear(column, _folded(value), _folded(condition)):
                return []
        columns.append(column)
    return columns


def _folded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _folded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_folded(item) for item in value]
    return folded(value) if isinstance(value, str) else value


def _matches(where: Mapping[str, Any], row: Mapping[str, Any], holds: Callable[[str, Any, Any], bool]) -> bool:
    values = {column: _column(row, column) for column in where}
    doubt = None
    for column, condition in where.items():
        try:
            if not holds(column, values[column], condition):
                return False  # whatever an incomparable value would have said
        except Undecidable as error:
            doubt = error
    if doubt:
        raise doubt
    return True


def _check_condition(column: str, condition: Any) -> None:
    if isinstance(condition, list):
        raise ValueError(f"`{column}` is given a list; write {{in: [...]}}")
    if not isinstance(condition, dict):
        return
    if not condition:
        raise ValueError(f"`{column}` has an empty condition")
    for operator, operand in condition.items():
        if operator not in _OPERATORS:
            raise ValueError(f"`{operator}` is not a condition; use one of {', '.join(_OPERATORS)}")
        if operator in ("in", "not_in") and not isinstance(operand, list):
            raise ValueError(f"`{operator}` takes a list")
        if operator in ("contains", "ends_with") and isinstance(operand, list | dict | None):
            raise ValueError(f"`{operator}` takes one text; write a check or a rule for each")
        if operator in _ORDERINGS and _number(operand) is None:
            raise ValueError(f"`{operator}` takes a number, written with a decimal point")
        if operator == "not":
            _check_condition(column, operand)


def _checked(where: dict[str, Any]) -> dict[str, Any]:
    for column, condition in where.items():
        _check_condition(column, condition)
    return where


_CONDITION_SCHEMA = {
    "type": ["string", "number", "boolean", "null", "object"],
    "propertyNames": {"enum": list(_OPERATORS)},
}
Where = Annotated[
    dict[str, Any],
    BeforeValidator(typed),
    AfterValidator(_checked),
    WithJsonSchema({"type": "object", "additionalProperties": _CONDITION_SCHEMA}),
]
