"""A stream's pieces, joined field by field."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from redledger.warehouse.received.parsing import Piece

_MOST_LABELS = 8
_CONSTANT_CHARS = 8


def joined(pieces: Iterable[Piece]) -> list[str]:
    """Each text that the pieces under one key may spell.

    Which label tells interleaved texts apart is not known, so each is tried alone, and then they are tried together.
    """
    fields: dict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        if piece.is_value and piece.text:
            fields[piece.key].append(piece)
    return list(dict.fromkeys(text for field in fields.values() if len(field) > 1 for text in _texts(field)))


def _texts(field: list[Piece]) -> Iterator[str]:
    texts = [piece.text for piece in field]
    if len(texts[0]) >= _CONSTANT_CHARS and len(set(texts)) == 1:
        return  # such as the model's name in every event
    yield "".join(texts)
    kinds: dict[Any, int] = {}
    kind_of = [kinds.setdefault((piece.path, piece.labels), len(kinds)) for piece in field]
    if len(kinds) == 1:
        return
    labels = [dict(found, path=path) for path, found in kinds]
    tried = set()
    for names in _groupings(labels, len(field)):
        numbers: dict[Any, int] = {}
        group_of = tuple(numbers.setdefault(tuple(map(each.get, names)), len(numbers)) for each in labels)
        if len(numbers) > 1 and group_of not in tried:
            tried.add(group_of)
            groups: dict[int, list[str]] = defaultdict(list)
            for kind, text in zip(kind_of, texts, strict=True):
                groups[group_of[kind]].append(text)
            yield from ("".join(group) for group in groups.values() if len(group) > 1)


def _groupings(labels: list[dict[str, Any]], count: int) -> Iterator[list[str]]:
    """A label that never changes, or never repeats, separates nothing."""
    values = defaultdict(list)
    for each in labels:
        for name, value in each.items():
            values[name].append(value)
    telling = [
        name
        for name, seen in values.items()
        if 1 < len(set(seen)) + (len(seen) < len(labels)) < count and name != "path"
    ]
    indexes = [name for name in telling if name.lower().endswith(("index", "idx"))]
    ids = [name for name in telling if name.lower().endswith("id")]
    for names in ([], *([name] for name in telling[:_MOST_LABELS]), indexes, ids, indexes + ids, telling):
        yield names
        yield [*names, "path"]
