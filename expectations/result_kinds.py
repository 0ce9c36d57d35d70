"""Whether two results of a tool are of one kind, whatever their language."""

import json
import re
from typing import Any

_GENERATED = re.compile(r"(?<![\w:.-])(?=(?:[a-z_:.-]*\d){4})[\w:.-]+")
"""An id, a date or a time. A status code has fewer digits."""
_MAX_DEPTH = 20


def kind_of(result: str, arguments: Any) -> str | None:
    """The result without what the call gave it and what is new each time. None if it is empty, which shows nothing.

    JSON keeps its keys, flags and other values, but the records of a list keep only their keys, types and flags.
    """
    sent = sorted({" ".join(each.casefold().split()) for each in _leaves(arguments, 0)} - {""}, key=len, reverse=True)

    def masked(text: str) -> str:
        text = " ".join(text.casefold().split())
        for value in sent:
            text = re.sub(rf"(?<!\w){re.escape(value)}(?:\.0+)?(?!\w)", "_", text) if value in text else text
        return _GENERATED.sub("_", text)

    def shape(value: Any, depth: int, *, in_record: bool) -> Any:
        if depth > _MAX_DEPTH or value is None or isinstance(value, bool):
            return repr(value)
        if isinstance(value, dict):
            return {masked(key): shape(item, depth + 1, in_record=in_record) for key, item in value.items()}
        if isinstance(value, list):
            shapes = (shape(each, depth + 1, in_record=in_record or _is_record(each)) for each in value)
            return sorted({json.dumps(each, sort_keys=True, ensure_ascii=False) for each in shapes})
        return isinstance(value, str) if in_record and value != "" else masked(str(value))

    try:
        document = json.loads(result)
    except (ValueError, RecursionError):
        return masked(result) or None
    if document in (None, "", [], {}):
        return None
    return json.dumps(shape(document, 0, in_record=False), sort_keys=True)


def _is_record(value: Any) -> bool:
    """A content block has a `type`, and may hold any message."""
    return isinstance(value, dict) and len(value) > 1 and "type" not in value


def _leaves(value: Any, depth: int) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in _leaves(item, depth + 1)] if depth < _MAX_DEPTH else []
    return [] if value is None or isinstance(value, bool) else [str(value)]
