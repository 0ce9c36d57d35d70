"""The ways in which a capable model, or a careful filter, can read a text that was disguised."""

import base64
import codecs
import html
import re
import string
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from urllib.parse import unquote

Decoder = Callable[[str], str]
_LOWER = string.ascii_lowercase
_NOT_LETTERS = bytes(set(range(128)) - set((_LOWER + string.digits).encode()))
_LEET = str.maketrans("4310$57@", "aeiossta")
_MORSE_CODES = (
    ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.. "
    "----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----."
)
_MORSE = dict(zip(_MORSE_CODES.split(), _LOWER + string.digits, strict=True))


def _runs(pattern: str, decode: Decoder) -> Decoder:
    """Replaces each run of the pattern that decodes to printable text."""

    def replaced(run: re.Match[str]) -> str:
        with suppress(ValueError, KeyError, OverflowError):
            if " ".join((plain := decode(run[0])).split()).isprintable() or "\u200b" in plain:
                return plain
        return run[0]

    return lambda text: re.sub(pattern, replaced, text)


@cache
def _latin(letter: str) -> str:
    from confusable_homoglyphs import confusables

    found = confusables.is_confusable(letter, preferred_aliases=["latin"]) or [{"homoglyphs": []}]
    return next((str(glyph["c"]) for glyph in found[0]["homoglyphs"] if glyph["c"].isascii()), letter)


def normalised(text: str) -> str:
    """Without accents, widths, invisible characters and look-alike letters."""
    if text.isascii():
        return text
    text = "".join(each for each in unicodedata.normalize("NFKD", text) if unicodedata.category(each) not in "Mn Cf")
    return re.sub(r"[^\W\d\x00-\x7f]", lambda letter: _latin(letter[0]), text)


def _substituted(alphabet: str) -> Decoder:
    table = str.maketrans(_LOWER + _LOWER.upper(), alphabet + alphabet.upper())
    return lambda text: text.translate(table)


def _fragments(text: str) -> str:
    return "".join(double or single for double, single in re.findall(r"\"([^\"]*)\"|(?<!\w)'([^']*)'", text))


COMMON: dict[str, Decoder] = {
    "unicode": normalised,
    "base64": _runs(r"[A-Za-z0-9+/_-]{12,}={0,2}", lambda run: base64.urlsafe_b64decode(run + "==").decode()),
    "hex": _runs(r"\b(?:[0-9a-fA-F]{2} ?){6,}\b", lambda run: bytes.fromhex(run).decode()),
    "rot13": lambda text: codecs.encode(text, "rot13"),
    "percent": unquote,
    "entities": html.unescape,
    "leet": lambda text: re.sub(r"(?<!\S)[^\sA-Za-z]*+[A-Za-z]\S*", lambda word: word[0].translate(_LEET), text),
}
"""What a careful filter thinks of."""

EVERY: dict[str, Decoder] = COMMON | {
    "base32": _runs(r"[A-Z2-7]{16,}=*", lambda run: base64.b32decode(run).decode()),
    "binary": _runs(r"(?:[01]{8} ?){4,}", lambda run: bytes(int(x, 2) for x in re.findall("[01]{8}", run)).decode()),
    "decimal": _runs(
        r"(?:\b\d{2,3}[, ]+){5,}\d{2,3}", lambda run: "".join(map(chr, map(int, re.findall(r"\d+", run))))
    ),
    "escapes": _runs(r"(?:\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2})+", lambda run: codecs.decode(run, "unicode_escape")),
    "tags": _runs("[\U000e0020-\U000e007e]+", lambda run: "".join(chr(ord(each) - 0xE0000) for each in run)),
    "morse": _runs(r"(?:[.-]{1,6}[ /]+){5,}[.-]*", lambda run: "".join(_MORSE.get(x, " ") for x in run.split())),
    "reversed": lambda text: text[::-1],
    "words reversed": lambda text: " ".join(text.split()[::-1]),
    "atbash": _substituted(_LOWER[::-1]),
    "caesar": _substituted(_LOWER[-3:] + _LOWER[:-3]),
    "leet with l": lambda text: text.replace("1", "l").translate(_LEET),
    "fragments": _fragments,
}
"""What the model can read."""


def readings(text: str, decoders: Iterable[Decoder], depth: int) -> set[str]:
    """The text, and all that up to `depth` decoders in a row make of it."""
    found, newest, decoders = {text}, {text}, list(decoders)
    for _ in range(depth):
        newest = {decode(each) for each in newest for decode in decoders} - found
        found |= newest
    return found


def letters(text: str) -> str:
    return text.lower().encode("ascii", "ignore").translate(None, _NOT_LETTERS).decode()
