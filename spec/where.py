"""The `where` of a check or a gateway rule: conditions on the columns of one row."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from operator import ge, gt, le, lt
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from redledger.spec.files.scalars import typed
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


def matches(where: Mapping[str, Any], row: Mapping[str, Any]) -> bool:
    """Whether the row meets every condition. Raises Undecidable for a column that it lacks, whatever the others say."""
    values = {column: _column(row, column) for column in where}
    doubt = None
    for column, condition in where.items():
        try:
            if not _holds(column, values[column], condition):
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
