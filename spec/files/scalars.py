"""Unquoted YAML scalars, which stay text until a field asks for their type."""

import math
import re
from typing import Any

_WORDS = {
    spelling: value
    for word, value in (("true", True), ("false", False), ("null", None))
    for spelling in (word, word.title(), word.upper())
}
# The YAML 1.2 core schema, less leading zeros (which mark an identifier) and .inf and .nan (which JSON lacks).
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,299})|0o[0-7]{1,32}|0x[0-9a-fA-F]{1,32}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


class Plain(str):
    """The text of an unquoted YAML scalar."""

    __slots__ = ()


def typed(value: Any) -> Any:
    """A copy of free-form data in which each `Plain` value is the JSON type that it spells. Keys stay text."""
    if isinstance(value, Plain):
        return _spelled(str(value))
    if isinstance(value, dict):
        return {str(key) if isinstance(key, Plain) else key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, tuple):
        return tuple(typed(item) for item in value)
    return value


def _spelled(text: str) -> str | int | float | bool | None:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    if _FLOAT.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return text
