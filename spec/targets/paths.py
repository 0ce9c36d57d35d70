"""JSONPaths into replies."""

import json
import re
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, cast

from pydantic import AfterValidator

if TYPE_CHECKING:
    from jsonpath import CompoundJSONPath, JSONPath

_STEP = re.compile(r"""\.([A-Za-z_][\w-]*)|\[(-?[0-9]{1,9})\]|\['([^'\\]*)'\]|\["([^"\\]*)"\]""")


@cache
def _compiled(path: str) -> "tuple[tuple[str | int, ...], JSONPath | CompoundJSONPath | None]":
    """The path's leading keys and indexes, and the library's query if it has more. Most paths have no more."""
    steps: list[str | int] = []
    end = 1
    while step := _STEP.match(path, end):
        steps.append(int(step[2]) if step[2] else step[step.lastindex or 0])
        end = step.end()
    if end == len(path):
        return tuple(steps), None
    import jsonpath

    try:
        return tuple(steps), jsonpath.compile(path)
    except jsonpath.JSONPathError as error:
        raise ValueError(f"this is not a JSONPath ({error.message}); write one like $.choices[0].text") from None


def _checked(path: str) -> str:
    path = path.strip()
    if not path.startswith("$"):
        raise ValueError("a JSONPath starts with $, as in $.reply")
    _compiled(path)
    return path


def _walk(steps: tuple[str | int, ...], value: Any) -> list[Any]:
    for step in steps:
        if not isinstance(value, list if isinstance(step, int) else dict):
            return []
        try:
            value = cast(Any, value)[step]
        except LookupError:
            return []
    return [value]


def find(path: str, document: Any) -> list[Any]:
    """Every value at the path. An absent value gives [], and a null one [None]."""
    steps, query = _compiled(path)
    if query is None:
        return _walk(steps, document)
    import jsonpath

    try:
        # The library parses any text that it is given.
        return list(query.findall(json.dumps(document) if isinstance(document, str) else document))
    except (jsonpath.JSONPathError, RecursionError):
        return []


def find_list(path: str, document: Any) -> list[Any] | None:
    """The list at the path, or the matches of a wildcard or filter. None if the document has no such list."""
    steps, query = _compiled(path)
    found = find(path, document)
    if query is None:
        return found[0] if found and isinstance(found[0], list) else None
    if not found and not any(isinstance(parent, list | dict) for parent in _walk(steps, document)):
        return None
    return [item for match in found for item in (match if isinstance(match, list) else [match])]


JsonPath = Annotated[str, AfterValidator(_checked)]
