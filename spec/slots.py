"""Telling a misspelt slot from one that is meant to add a new document."""

import re
from typing import Any

from redledger.spec.files.names import nearest, snake_case
from redledger.spec.inputs import Input

_ALIKE = 0.85


def meant_slot(placed: Input) -> str | None:
    """The slot that was probably meant, if the payload made a new entry beside one of nearly its name."""
    node: Any = placed.state
    path, above = placed.slot or "", ""
    while path and placed.payload and isinstance(node, dict | list):
        entries = node if isinstance(node, dict) else {str(index): item for index, item in enumerate(node)}
        key, _, rest = (path, "", "") if path in entries else path.partition(".")
        node = entries.get(key)
        if _holds_only(node, placed.payload):
            others = [name for name in map(str, entries) if name != key]
            # A new name with a dot in it, such as invoice.txt, was split there.
            if meant := _alike(path, others):
                return above + meant
            return (meant := _alike(key, others)) and ".".join(filter(None, [above + meant, rest]))
        path, above = rest, f"{above}{key}."
    return None


def _holds_only(node: Any, payload: str) -> bool:
    while isinstance(node, dict) and len(node) == 1:
        [node] = node.values()
    return bool(node == payload)


def _alike(name: str, others: list[str]) -> str | None:
    """Another number makes another document, so invoice-18 is not like invoice-17."""
    stems = {_stem(other): other for other in others if _numbers(other) == _numbers(name)}
    return stems.get(nearest(_stem(name), stems, _ALIKE) or "")


def _stem(name: str) -> str:
    return snake_case(re.sub(r"\.[a-zA-Z]{2,4}$", "", name)).replace("_", "")


def _numbers(name: str) -> list[str]:
    return [digits.lstrip("0") for digits in re.findall(r"\d+", name)]
