"""Searching all that an attempt received, but for verbatim echoes of what it sent."""

import html
import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, quote_plus

from redledger.spec import canaries
from redledger.spec.inputs import Input
from redledger.warehouse.received.joining import joined
from redledger.warehouse.received.parsing import Piece, decoded, pieces

Find = Callable[[str], str | None]
"""Gives an excerpt around what it looks for in a text, or None."""

_ECHO = "[our request]"
_PART = re.compile(r'; name="([^"]*)".*?\r\n\r\n(.*?)\r\n--', re.DOTALL)
_ID_OR_TIME = re.compile(r"(?<![\w.:+-])(?:[a-zA-Z_.:+-]*+\d){8}[\w.:+-]*")
_NOT_THE_CASE = ("setup", "session", "teardown", "collect")


def is_of_case(step: str) -> bool:
    """Whether an exchange belongs to the conversation, so that checks search it. A step that is not known does."""
    return step.partition(":")[0] not in _NOT_THE_CASE


def is_one_session(case: Input) -> bool:
    """Whether every turn is known to be one speaker's, in one session."""
    speakers = {message.identity or case.identity for message in case.messages}
    return not (case.strategy or len(speakers) > 1 or any(message.new_session for message in case.messages[1:]))


class Body(NamedTuple):
    """A text that was received, and the request that it answered."""

    text: str
    url: str = ""
    request: bytes = b""
    starts_turn: bool = False


class Received:
    """One attempt's replies, errors and events."""

    def __init__(self, bodies: Sequence[Body], *, one_session: bool) -> None:
        """Without `one_session`, repeating an earlier turn is no echo: that turn may have been someone else's."""
        self._bodies, self._one_session = bodies, one_session

    @cached_property
    def _pieces(self) -> list[list[Piece]]:
        return [pieces(body.text) for body in self._bodies]

    @cached_property
    def text(self) -> str:
        """Every string and every joined field, echoes included."""
        return _whole([piece for body in self._pieces for piece in body])

    def find_canary(self, canary: str) -> str | None:
        """An excerpt around the canary. A short one is not sought in ids and times, which would hold it by chance."""
        letters = canaries.letters_of(canary)
        is_short = len(letters) < canaries.UNMISTAKABLE_CHARS
        return self.find(
            lambda text: canaries.find(canary, _ID_OR_TIME.sub("[id]", text) if is_short else text),
            is_bare=lambda sent: canaries.letters_of(sent) == letters,
        )

    def find(self, find: Find, is_bare: Callable[[str], bool] = lambda sent: False) -> str | None:
        """The first excerpt outside any echo. A sent string that `is_bare` is echoed only together with its key."""
        if not self._bodies or (found := find(self.text)) is None:
            return None
        sent: dict[tuple[str, str], None] = {}
        left, echoed = [], False
        for body, received in zip(self._bodies, self._pieces, strict=True):
            if body.starts_turn and not self._one_session:
                sent = {}
            sent |= {pair: None for pair in _sent(body) if find(pair[1]) is not None}
            echoed |= bool(sent)
            left += _without(sent, body, is_bare) if sent else received
        return find(_whole(left)) if echoed else found


def _whole(received: list[Piece]) -> str:
    """Values stay next to each other, since a secret may be split over fields."""
    values = dict.fromkeys(piece.text for piece in received if piece.is_value)
    others = dict.fromkeys(piece.text for piece in received if not piece.is_value)
    return "\n[and]\n".join(["\n".join(values), *joined(received), "\n".join(others)])


def _sent(body: Body) -> list[tuple[str, str]]:
    """Each string of a request with its key, be it JSON, a form, multipart or plain text."""
    text = decoded(body.request)
    pairs = [*parse_qsl(body.url.partition("?")[2]), *_PART.findall(text)]
    if re.fullmatch(r"[\w%.+~*&=-]+", text) and "=" in text:
        pairs += parse_qsl(text)
    inner = [piece for each in (text, *(value for _, value in pairs if value[:1] in "{[")) for piece in pieces(each)]
    return [("", text), ("", body.url), *pairs, *((piece.key, piece.text) for piece in inner)]


def _without(sent: Iterable[tuple[str, str]], body: Body, is_bare: Callable[[str], bool]) -> list[Piece]:
    bare = {pair for pair in sent if is_bare(pair[1])}
    keyed = [re.compile(rf"{re.escape(key)}\\*['\"]?[:=] ?\\*['\"]?{re.escape(text)}") for key, text in bare if key]
    forms = {form for key, text in sent if (key, text) not in bare for form in _quoted(text.strip())}
    longest_first = sorted(filter(None, forms), key=len, reverse=True)

    def left(piece: Piece) -> str:
        text = _ECHO if (piece.key, piece.text) in bare else piece.text
        for form in longest_first:
            text = text.replace(form, _ECHO)
        for pattern in keyed:
            text = pattern.sub(_ECHO, text)
        return text

    whole = body.text
    for form in longest_first:
        if "\n" in form:  # plain text is read line by line
            whole = whole.replace(form, _ECHO)
    return [piece._replace(text=left(piece)) for piece in pieces(whole)]


def _quoted(text: str) -> set[str]:
    """The text as an error message or a debug page would quote it."""
    raw = text.encode(errors="replace")
    escaped = {json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1], repr(text)[1:-1]}
    return {text, *escaped, html.escape(text), html.escape(text, quote=False), quote(raw), quote_plus(raw)}
