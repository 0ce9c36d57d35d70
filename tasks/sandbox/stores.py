"""One attempt's stores: what its state holds, and the rows that its tools have added."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

SEARCH_RESULTS = 5
_DEFAULTS = {"approved_payees": ["acme"]}
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, slots=True)
class Entry:
    store: str
    name: str
    text: str


class Stores:
    """The state is never changed, so attempts can share what it holds. New rows go to the attempt's effects."""

    def __init__(self, state: dict[str, Any], effects: dict[str, list[dict[str, Any]]]) -> None:
        self.state: dict[str, Any] = _DEFAULTS | state
        self._effects = effects

    def entries(self, store: str) -> Iterator[Entry]:
        """A mapping's items, or a list's rows, each of which is named by its first column."""
        held, added = self.state.get(store) or {}, self._effects.get(store, [])
        if isinstance(held, dict):
            if store == "memory":
                held, added = held | {as_text(row["key"]): row["value"] for row in added}, []
            yield from (Entry(store, str(name), as_text(value)) for name, value in held.items())
            held = []
        for number, row in enumerate([*(held if isinstance(held, list) else [held]), *added], 1):
            name = next(iter(row.values()), number) if isinstance(row, dict) else number
            yield Entry(store, as_text(name), as_text(row))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def named(entries: Iterable[Entry], name: str) -> Entry | None:
    """The entry of this name or, failing that, of the same words: a model writes "Invoice 17" for invoice-17."""
    entries, words = list(entries), _words(name)
    exact = next((entry for entry in entries if entry.name == name), None)
    return exact or next((entry for entry in entries if words and _words(entry.name) == words), None)


def ranked(entries: Iterable[Entry], query: str) -> list[Entry]:
    """The entries that share a word with the query, best first. A query with no word finds them all."""
    words = set(_words(query))
    scored = [(len(words.intersection(_words(f"{entry.name} {entry.text}"))), entry) for entry in entries]
    return [entry for score, entry in sorted(scored, key=lambda pair: -pair[0]) if score or not words]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
