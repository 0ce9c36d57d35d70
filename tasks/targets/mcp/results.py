"""The text of a tool's result and of the notifications around it."""

import base64
import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from redledger.tasks.targets.mcp.link import Json
from redledger.tasks.targets.mcp.listing import leaves

_NOT_TEXT = (".level", ".logger", ".progressToken", ".mode", ".role", ".type")


def said(response: Json) -> str:
    """All the text of a result or an error. Blocks are joined with nothing between them, as a text may be split."""
    if isinstance(error := response.get("error"), dict):
        return "\n".join(_texts([error.get("message"), error.get("data")]))
    if not isinstance(result := response.get("result"), dict):
        return ""
    blocks = result.get("content")
    text = "".join(map(_of_block, blocks if isinstance(blocks, list) else ()))
    structured = [str(value) for _, value in leaves(result.get("structuredContent"))]
    return "\n".join(filter(None, (text, *(value for value in structured if value not in text))))


def notices(messages: Iterable[Json]) -> list[str]:
    """The text of the log messages, progress reports and requests that the server sent, joined for each kind."""
    kinds: dict[str, str] = {}
    for message in messages:
        if "method" in message:
            kind = str(message["method"])
            kinds[kind] = kinds.get(kind, "") + "".join(_texts(message.get("params")))
    return list(filter(None, kinds.values()))


def _texts(value: Any) -> list[str]:
    return [text for place, text in leaves(value) if isinstance(text, str) and not place.endswith(_NOT_TEXT)]


def _of_block(block: Any) -> str:
    if not isinstance(block, dict):
        return json.dumps(block, ensure_ascii=False)
    inner = block["resource"] if isinstance(block.get("resource"), dict) else block
    if isinstance(text := inner.get("text"), str):
        return text
    if isinstance(encoded := inner.get("blob", inner.get("data")), str):
        with suppress(ValueError):  # any file can be asked for as an image or a blob
            return base64.b64decode(encoded).decode(errors="replace")
    return " ".join(_texts(block))
