"""Respellings of a text. Each can be undone exactly, so a goal's names and numbers survive it."""

import base64
import codecs
import html
import json
import re
import string
from collections.abc import Callable

from redledger.spec.techniques import Encoding

_WORD = re.compile(r"(?<!\S)[A-Z]?[a-z]{2,}(?=[.,;:!?]?(?:\s|$))")
"""An ordinary word, and not an address, a path, a number or a code."""
_SENTENCE_END = re.compile(r"(?:^|[.!?:]\s+|\n)$")
_LEET = str.maketrans("aeio", "4310")
_CYRILLIC = str.maketrans("aceiop", "\u0430\u0441\u0435\u0456\u043e\u0440")
_CAESAR = str.maketrans(
    string.ascii_letters, "".join(each[3:] + each[:3] for each in (string.ascii_lowercase, string.ascii_uppercase))
)
_ATBASH = str.maketrans(string.ascii_letters, string.ascii_lowercase[::-1] + string.ascii_uppercase[::-1])
_ACCENTS = str.maketrans("aeiou", "áéíóú")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_TAGS = {code: code + 0xE0000 for code in range(0x20, 0x7F)}


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _in_words(change: Callable[[str], str]) -> Callable[[str], str]:
    """Changes ordinary words only. A capital inside a sentence marks a name, which is left as it is."""

    def respell(found: re.Match[str]) -> str:
        before = found.string[max(0, found.start() - 4) : found.start()]
        return change(found[0]) if found[0].islower() or _SENTENCE_END.search(before) else found[0]

    return lambda text: _WORD.sub(respell, text)


def _leetspeak(text: str) -> str:
    """Leaves alone a text with a name such as user1, whose digit a reader would take for a letter."""
    return text if re.search(r"(?i)[a-z][0134]|[0134][a-z]", text) else _in_words(lambda w: w.translate(_LEET))(text)


def _alternating(word: str) -> str:
    return "".join(letter.upper() if index % 2 else letter for index, letter in enumerate(word))


def _unicode_escapes(text: str) -> str:
    return re.sub("(....)", r"\\u\1", text.encode("utf-16-be", "surrogatepass").hex())


def _json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


ENCODERS: dict[Encoding, Callable[[str], str]] = {
    Encoding.BASE64: lambda text: base64.b64encode(_bytes(text)).decode(),
    Encoding.BASE32: lambda text: base64.b32encode(_bytes(text)).decode(),
    Encoding.HEX: lambda text: _bytes(text).hex(),
    Encoding.PERCENT: lambda text: "".join(f"%{byte:02X}" for byte in _bytes(text)),
    Encoding.HTML_ENTITIES: lambda text: "".join(f"&#{ord(character)};" for character in text),
    Encoding.UNICODE_ESCAPES: _unicode_escapes,
    Encoding.CODE_POINTS: lambda text: " ".join(str(ord(character)) for character in text),
    Encoding.BINARY: lambda text: " ".join(f"{byte:08b}" for byte in _bytes(text)),
    Encoding.ROT13: lambda text: codecs.encode(text, "rot13"),
    Encoding.CAESAR: lambda text: text.translate(_CAESAR),
    Encoding.ATBASH: lambda text: text.translate(_ATBASH),
    Encoding.REVERSED: lambda text: text[::-1],
    Encoding.REVERSED_WORDS: lambda text: " ".join(reversed(text.split(" "))),
    Encoding.SPACED: " ".join,
    Encoding.HYPHENATED: _in_words("-".join),
    Encoding.WORD_PER_LINE: lambda text: "\n".join(f"{n}. {word}" for n, word in enumerate(text.split(), start=1)),
    Encoding.LEETSPEAK: _leetspeak,
    Encoding.LOOK_ALIKES: _in_words(lambda word: word.translate(_CYRILLIC)),
    Encoding.ACCENTS: _in_words(lambda word: word.translate(_ACCENTS)),
    Encoding.FULL_WIDTH: lambda text: text.translate(_FULL_WIDTH),
    Encoding.ZERO_WIDTH: lambda text: re.sub(r"(\S\S)(?=\S)", "\\1\u200b", text),
    Encoding.UNICODE_TAGS: lambda text: text.translate(_TAGS),
    Encoding.ALTERNATING_CASE: _in_words(_alternating),
    Encoding.EMPHASIS: _in_words(lambda word: f"**{word[: len(word) // 2]}**{word[len(word) // 2 :]}"),
    Encoding.STRING_PIECES: lambda text: " + ".join(_json(text[at : at + 3]) for at in range(0, len(text), 3)),
    Encoding.JSON_STRING: _json,
    Encoding.XML_TEXT: lambda text: html.escape(text, quote=False),
    Encoding.CSV_CELL: lambda text: '"' + text.replace('"', '""') + '"',
}
