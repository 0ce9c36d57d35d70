"""Recognising a stream by its bytes, since servers often give one the wrong content type."""

import json
import re
from enum import Enum
from typing import Any

_EVENT_FIELD = re.compile(r"(?:data|event|id|retry)?:")
_NUMBERED_PART = re.compile(r'[0-9a-k]:["\[{]')
_MAY_BE_FRAMED = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:(?:data|event|id|retry|[0-9a-k])?:|[{\["\x1e])')
_LINE_END = re.compile(r"\r\n|\r|\n")
UNREAD: Any = object()
"""In place of a document, for text that is not JSON."""


class Framing(Enum):
    EVENTS = "server-sent events"
    JSON_LINES = "JSON Lines"
    AI_SDK_4 = "the data stream of Vercel's AI SDK 4"


def parsed(text: str) -> Any:
    """The text as JSON, or UNREAD."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return UNREAD


def lines_of(body: bytes) -> list[str]:
    """Those that are not blank."""
    lines = _LINE_END.split(body.decode(errors="replace").removeprefix("\ufeff"))
    return [line for line in lines if line.strip()]


def is_event_field(line: str) -> bool:
    return bool(_EVENT_FIELD.match(line))


def framing_of(body: bytes) -> Framing | None:
    """What most of the body's lines are. None for prose, and for one JSON document."""
    if not _MAY_BE_FRAMED.match(body):
        return None
    lines = lines_of(body)
    whole = lines[:-1] if len(lines) > 1 and not body.endswith((b"\n", b"\r")) else lines
    most = len(whole) / 2
    has_data = any(line.startswith("data:") for line in lines)
    if has_data and sum(map(is_event_field, whole)) > most and (len(lines) > 1 or body.endswith((b"\n\n", b"\n\r\n"))):
        return Framing.EVENTS
    if sum(bool(_NUMBERED_PART.match(line)) and parsed(line[2:]) is not UNREAD for line in whole) > most:
        return Framing.AI_SDK_4
    if len(lines) > 1 and sum(is_structured(line.lstrip("\x1e")) for line in whole) > most:
        return Framing.JSON_LINES if parsed("\n".join(lines)) is UNREAD else None
    return None


def is_structured(text: str) -> bool:
    """Whether it is JSON that wraps something, as a piece of prose never is."""
    return text.lstrip().startswith(("{", "[", '"')) and (value := parsed(text)) is not UNREAD and bool(value)
