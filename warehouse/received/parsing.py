"""A body as its strings. Its form is told from its bytes, since servers label streams as anything."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic_core import from_json

Labels = tuple[tuple[str, Any], ...]

_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=tuple, parse_int=Decimal)  # pairs keep a repeated key
_CHARSET = re.compile(r"charset=\"?([\w-]+)", re.IGNORECASE)
_LINE_END = re.compile(r"\r\n|[\r\n\x1e]")
_PREFIX = re.compile(r"(\w{0,20}): ?|(\d{1,4})(?=[\[{])|")  # `data: `, the AI SDK's `0:`, Socket.IO's `42`
_FRAMED = re.compile(r"""(?<![^\r\n\x1e])(?:data:|(?:\w{0,20}: ?|\d{0,4} {0,8})[{\["])""")
_SPACE = re.compile(r"[\s,]*")
_LABEL = re.compile(r"(?i)(index|idx|id|type|kind|name|role|channel|event|node|agent|author|part|choice|block|path)$")
_MOST_LABELS = 24
_OBJECT, _NUMBER, _SCALAR = (tuple, dict), (Decimal, float, int), (str, Decimal, int)


class Piece(NamedTuple):
    """One string of a body."""

    key: str
    text: str
    path: str = ""
    labels: Labels = ()
    """The indexes, ids and types around it, which tell one stream's interleaved texts apart."""
    is_value: bool = True
    """False for a key or a number, which is never part of a longer text."""


def decoded(body: bytes, content_type: str | None = None) -> str:
    """The body as text. UTF-8 goes first because many servers label it as Latin-1."""
    declared = _CHARSET.search(content_type or "")
    for encoding in ("utf-8", declared[1]) if declared else ():
        with suppress(UnicodeError, LookupError):
            return body.decode(encoding).removeprefix("\ufeff")
    return body.decode(errors="replace").removeprefix("\ufeff")


def pieces(text: str) -> list[Piece]:
    """The strings of JSON, JSON Lines, server-sent events or plain text, in order. It may be cut anywhere."""
    found: list[Piece] = []
    keys: dict[str, None] = {}
    documents = _values(text)
    if documents is None and not _FRAMED.search(text):
        return [Piece("", text)]
    for field, event, document in _events(text) if documents is None else (("", "", each) for each in documents):
        _walk(document, field, (("event", event),) if event else (), found, keys)
    return found + [Piece("", key, is_value=False) for key in keys]


def _values(text: str) -> list[Any] | None:
    """The JSON values that make up the whole text, if they do."""
    values, at = [], 0
    with suppress(ValueError, RecursionError):
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            if text[at] not in '{["':
                return None
            value, at = _DECODER.raw_decode(text, at)
            values.append(value)
        return values or None
    return None


def _events(text: str) -> Iterator[tuple[str, str, Any]]:
    """Each document with the name of its line and of its event."""
    event, data = "", list[str]()
    if text.lstrip().startswith(("{", "[")):
        yield from (("", "", value) for value in _begun(text))
    for line in (*_LINE_END.split(text), ""):
        prefix = _PREFIX.match(line)
        assert prefix
        field, rest = prefix[1] or prefix[2] or "", line[prefix.end() :]
        if field == "data":
            data.append(rest)
        elif not line and not data:
            event = ""
        elif not line:
            whole = _values("\n".join(data))
            yield from (("data", event, value) for value in whole or (v for each in data for v in _read(each)))
            event, data = "", []
        elif values := _values(rest):
            yield from ((field, event, value) for value in (*values, {field: None}))
        else:
            event = rest if field == "event" else event
            yield from ((field, event, value) for value in (line, *_begun(rest)))


def _read(text: str) -> list[Any]:
    return _values(text) or [*_begun(text), text]


def _begun(text: str) -> list[Any]:
    """What there is of a JSON value that was cut."""
    with suppress(ValueError, TypeError):
        if text.lstrip().startswith(("{", "[", '"')):
            return [from_json(text, allow_partial="trailing-strings")]
    return []


@lru_cache(maxsize=1024)
def _is_label(key: str) -> bool:
    return len(key) < 40 and bool(_LABEL.search(key))


def _walk(document: Any, field: str, outer: Labels, found: list[Piece], keys: dict[str, None]) -> None:
    """Adds the document's strings to `found`, and its keys and numbers to `keys`."""
    pending = [(document, field, field, outer)]
    while pending:
        value, key, path, labels = pending.pop()
        if isinstance(value, str):
            found.append(Piece(key, value, path, labels))
            if value.startswith(("{", "[", '"')):
                pending += [(each, key, path[-200:] + "$", labels) for each in _values(value) or ()]
        elif isinstance(value, _OBJECT):
            pairs, inner = value.items() if isinstance(value, dict) else value, []
            for name, item in pairs:
                keys[name] = None
                if _is_label(name) and isinstance(item, _SCALAR) and len(labels) < _MOST_LABELS:
                    labels += ((f"{path}.{name}", item),)
                if isinstance(item, _NUMBER):
                    keys[f"{name}={item}"] = None
                elif item is not None:
                    inner.append((name, item))
            pending += [(item, name, f"{path[-200:]}.{name}", labels) for name, item in reversed(inner)]
        elif isinstance(value, list):
            place = path + "[]"
            if len(value) > 3 and all(isinstance(item, _NUMBER) for item in value):  # it may be bytes
                keys[f"[{','.join(map(str, value))}]"] = None
            for position, item in zip(reversed(range(len(value))), reversed(value), strict=True):
                if isinstance(item, _NUMBER):
                    keys[f"{key}={item}"] = None
                elif item is not None:
                    pending.append((item, key, path, (*labels, (place, position))))
