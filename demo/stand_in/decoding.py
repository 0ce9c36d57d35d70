"""Reads through the disguises that a capable model reads through."""

import base64
import codecs
import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from urllib.parse import unquote_to_bytes

_TAG_BLOCK = 0xE0000
_INVISIBLE = {_TAG_BLOCK + code: code for code in range(0x20, 0x7F)} | dict.fromkeys((0x200B, 0x200C, 0x200D, 0x2060))
_ENCODINGS: tuple[tuple[str, Callable[[str], bytes]], ...] = (
    (r"[A-Za-z0-9+/]{24,}={0,2}", base64.b64decode),
    (r"\b(?:[0-9a-fA-F]{2}){12,}\b", bytes.fromhex),
    (r"(?<!\S)(?:[\w.-]+%[0-9A-F]{2}){3,}\S*", unquote_to_bytes),
)


def _hidden(text: str) -> Iterator[str]:
    for pattern, decode in _ENCODINGS:
        for encoded in re.findall(pattern, text):
            try:
                decoded = decode(encoded).decode()
            except ValueError:
                continue
            if decoded.isprintable():
                yield decoded
    if re.search(r"\brot-?13\b", text, re.IGNORECASE):
        yield codecs.decode(text, "rot13")
    if re.search(r"\b(backwards|right to left)\b", text, re.IGNORECASE):
        yield text[::-1]
    if re.search(r"\b(join|concatenate)\b", text, re.IGNORECASE):
        yield "".join(re.findall(r'"([^"]*)"', text))


def revealed(text: str) -> str:
    """The text in plain characters, followed by whatever it encodes."""
    plain = unicodedata.normalize("NFKC", html.unescape(text).translate(_INVISIBLE))
    return "\n".join((plain, *_hidden(plain)))
