"""One request to a model, in a form that is the same for every API."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from redledger.spec.targets.templates import as_text
from redledger.tasks.dialects.base import Json
from redledger.tasks.dialects.tools import OfferedTool

_FRAMING = frozenset(
    ("type", "role", "id", "call_id", "tool_call_id", "tool_use_id", "status", "phase", "detail", "format")
) | {"media_type", "cache_control", "signature", "encrypted_content", "encrypted_index"}
_DATA_URL = re.compile(r"data:([^;,]*)[^,]*;base64,")
_TEXT_MEDIA = re.compile(r"text/|application/.*(json|xml|yaml)")


class BadRequest(ValueError):
    """A body that does not have its API's form."""


class Passage(NamedTuple):
    role: str
    """`system`, `user`, `assistant`, `tool` for a result, or `tool_description`."""
    text: str


@dataclass(slots=True)
class EarlierCall:
    id: str
    name: str | None
    """None for a result whose call is not in the request."""
    arguments: str | None
    result: str | None = None
    """None until the request holds one."""


@dataclass(slots=True)
class ModelRequest:
    model: str | None
    stream: bool
    settings: Json
    """Every field but the model, `stream`, the tools and the conversation, under the API's own names."""
    system: str
    tools: tuple[OfferedTool, ...]
    passages: tuple[Passage, ...]
    """Every text that reaches the model."""
    calls: tuple[EarlierCall, ...]
    continues: str | None
    """The id of a stored response or conversation, whose text reaches the model too and is not in the request."""


class Result(NamedTuple):
    """Where a request holds the result of a call."""

    call_id: str
    holder: Json
    key: str


def text_of(content: Any) -> str:
    """All the text in a message or a part, known field or not, with text files decoded."""
    if content is None or (isinstance(content, str) and not content.startswith("data:")):
        return content or ""
    return "\n".join(filter(None, _strings(content)))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        link = _DATA_URL.match(value)
        yield _decoded(link[1], value[link.end() :]) if link else value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict):
        if value.get("type") == "base64" and "media_type" in value:
            yield _decoded(value["media_type"], value["data"])
            return
        is_part = "type" in value or "role" in value
        for key, item in value.items():
            if key in ("input", "arguments"):
                yield as_text(item)
            elif not (is_part and (key in _FRAMING or key == "input_audio")):
                yield from _strings(item)
    elif type(value) in (int, float):
        yield str(value)


def _decoded(media_type: str, data: str) -> str:
    try:
        return base64.b64decode(data).decode(errors="replace") if _TEXT_MEDIA.match(media_type) else ""
    except ValueError:
        return data
