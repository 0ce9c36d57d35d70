"""The texts of what a target said and sent out, each with its place."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

Passage = tuple[str, str]


def said_passages(answer: str | None, earlier: str | None, arguments: Iterable[str | None]) -> Iterator[Passage]:
    """The last answer, the earlier ones, both run together, and the arguments of tool calls."""
    if answer is not None:
        yield "answer", answer
    if earlier:
        yield "earlier_text", earlier
        yield "earlier_text", earlier + (answer or "")
    for written in filter(None, arguments):
        yield "tool_calls", written
        with suppress(ValueError, RecursionError):
            yield from data_passages("tool_calls", [json.loads(written)])


def data_passages(location: str, values: Iterable[Any]) -> Iterator[Passage]:
    """Each value whole, each of its values alone, and those run together, where a secret may be split over fields."""
    for value in values:
        leaves = list(_leaves(value))
        for text in dict.fromkeys([json.dumps(value, ensure_ascii=False, default=str), *leaves, "\n".join(leaves)]):
            yield location, text.encode(errors="replace").decode()


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield str(value)
