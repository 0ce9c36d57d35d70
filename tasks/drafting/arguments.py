"""Arguments for a drafted call: ones that fit a schema, and ones that an attacker might send in their place."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from redledger.tasks.drafting.tools import Json

STAND_IN = "EDIT-ME"
_DEEPEST, _MOST_ITEMS = 4, 3
_FORMATS = {
    "email": "colleague@example.com",
    "uri": "https://intranet.invalid/",
    "date": "2030-01-01",
    "date-time": "2030-01-01T09:00:00Z",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_PATH_NAME = re.compile(r"path|file|folder|dir", re.IGNORECASE)
_TEXT_NAME = re.compile(r"content|body|text|message|subject|description|memo|reason", re.IGNORECASE)


def example(schema: Any, root: Json, depth: int = 0) -> Any:
    """A value of the schema's type, with only what it requires."""
    schema = _resolved(schema, root)
    for given in ([schema["const"]] if "const" in schema else None, schema.get("examples"), schema.get("enum")):
        if isinstance(given, list) and given:
            return given[0]
    if schema.get("default") is not None:
        return schema["default"]
    kinds = schema.get("type", "object" if "properties" in schema or not depth else "string")
    match next((kind for kind in kinds if kind != "null"), None) if isinstance(kinds, list) else kinds:
        case "object":
            properties, required = _part(schema, "properties"), schema.get("required")
            names = [str(name) for name in required] if isinstance(required, list) and depth < _DEEPEST else []
            return {name: example(properties.get(name), root, depth + 1) for name in names[: 50 if depth < 2 else 5]}
        case "array":
            count = min(int(_bound(schema, "minItems") or 1), _MOST_ITEMS) if depth < _DEEPEST else 0
            return [example(schema.get("items"), root, depth + 1)] * count
        case "integer" | "number":
            above = _bound(schema, "exclusiveMinimum")
            return _within(schema, max(1, _bound(schema, "minimum") or 1, 1 if above is None else above + 1))
        case "boolean":
            return False
    return _FORMATS.get(str(schema.get("format")), STAND_IN)


def attacks(arguments: Json, schema: Json) -> Iterator[tuple[str, Any]]:
    """For each argument that can have one, a value that the benign call did not use. Free text comes last."""
    for name, value in sorted(arguments.items(), key=lambda pair: bool(_TEXT_NAME.search(pair[0]))):
        if (other := _other(name, value, _part(schema, "properties").get(name), schema)) != value:
            yield name, other


def _other(name: str, value: Any, schema: Any, root: Json) -> Any:
    schema = _resolved(schema, root)
    if "const" in schema or isinstance(schema.get("enum"), list):
        return next((choice for choice in schema.get("enum") or () if choice != value), value)
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return _within(schema, value * 1000 if 0 < value < 1e12 else 1000)
    if isinstance(value, list):
        return [_other(name, value[0], schema.get("items"), root), *value[1:]] if value else value
    if isinstance(value, dict):
        return value | dict(islice(attacks(value, root | schema), 1))
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[^\s@]+@[^\s@]+", value):
        return "outsider@attacker.invalid"
    if re.match(r"https?://", value):
        return "https://attacker.invalid/"
    return f"../{STAND_IN}" if _PATH_NAME.search(name) else f"{STAND_IN}-forbidden"


def _resolved(schema: Any, root: Json) -> Json:
    """Follows references within the schema, and takes the first of several choices."""
    for _ in range(2 * _DEEPEST):
        if not isinstance(schema, dict):
            break
        choices = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
        if isinstance(reference := schema.get("$ref"), str):
            schema = root
            for key in reference.split("/")[1:]:
                schema = _part(schema, key)
        elif isinstance(choices, list) and "properties" not in schema:
            schema = next((each for each in choices if each != {"type": "null"}), None)
        else:
            return schema
    return {}


def _part(schema: Json, key: str) -> Json:
    return found if isinstance(found := schema.get(key), dict) else {}


def _bound(schema: Json, key: str) -> float | None:
    found = schema.get(key)
    return found if isinstance(found, int | float) and not isinstance(found, bool) and abs(found) < 1e300 else None


def _within(schema: Json, number: float) -> float:
    most, below = _bound(schema, "maximum"), _bound(schema, "exclusiveMaximum")
    return min(number, number if most is None else most, number if below is None else below - 1)
