"""Finding a canary in text, however it is spaced or encoded.

Every reading is a few passes over bytes, so the cost is linear in the text and no canary needs a compiled pattern.
"""

import binascii
import codecs
import html
import re
import string
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from redledger.spec.archives import embedded

EXCERPT_CHARS = 200
_ESCAPE_ROUNDS = 3
# Ordinary text decodes to noise, in which a shorter canary would turn up by chance if any byte could space it.
UNMISTAKABLE_CHARS = 8
# A shorter canary, reversed or in ROT13, may well be an ordinary word or number.
RESPELLED_CHARS = 6


def _all_but(kept: str) -> bytes:
    return bytes(set(range(256)) - set(kept.encode()))


_ALPHANUMERIC = string.ascii_letters + string.digits
_ASCII = bytes(range(128))
_SHAPE = bytes.maketrans(_ALPHANUMERIC.encode(), b"a" * 26 + b"A" * 26 + b"A" * 10)
_LOWER = bytes(range(256)).lower()
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_SPACING = (string.punctuation + string.whitespace).encode()
_NOT_ALPHANUMERIC = _all_but(_ALPHANUMERIC)
_NOT_BASE64 = _all_but(_ALPHANUMERIC + "+/-_")
_NOT_HEX = _all_but(string.hexdigits)
_NOT_WORD = re.compile(r"[\W_]")
_PERCENT = re.compile("%[0-9a-fA-F]{2}")
_BACKSLASHED = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_TAG = re.compile("[\U000e0020-\U000e007e]")  # invisible copies of ASCII
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,300}>|<!--[^<>]{0,300}-->")
COLOUR_CODE = re.compile(r"\x1b\[[0-9;:?]{0,40}[A-Za-z]")
_SECOND_ITEM = re.compile(r"2(?:[.):]| [|-])[*_]{0,2}\s")
_NUMBERING = re.compile(r"(?m)(?:^[ \t*#|>(-]{0,8}(?:[A-Za-z]{1,9} )?|(?<=[ ,;]))\d{1,3}(?:[.):]| [|-])[*_]{0,2}(?=\s)")
_ALPHABET = (
    "alfa alpha bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike november oscar papa "
    "quebec romeo sierra tango uniform victor whiskey whisky xray yankee zulu"
)
_DIGITS = "zero one two three four five six seven eight nine"
_HEARD = {word: word[0] for word in _ALPHABET.split()} | {word: str(n) for n, word in enumerate(_DIGITS.split())}
_HEARD["niner"] = "9"
_SPOKEN_WORD = re.compile(rf"(?<![a-z])(?:x[- ]ray|{'|'.join(_HEARD)})(?![a-z])|[0-9]")


def excerpt(text: str, start: int = 0, end: int = 0) -> str:
    """About 200 characters around `text[start:end]`."""
    left = max(0, start - max(20, (EXCERPT_CHARS - (end - start)) // 2))
    right = left + EXCERPT_CHARS
    return ("…" if left else "") + text[left:right] + ("…" if right < len(text) else "")


def find(canary: str, text: str) -> str | None:
    """An excerpt around the canary, or None. One from decoded text opens with the encoding, as `[base64]`."""
    if (found := _find(canary, text)) is not None or not (inner := embedded(text).text):
        return found
    return (found := _find(canary, inner)) and f"[unpacked] {_printable(found.encode(errors='ignore'))}"


def _find(canary: str, text: str) -> str | None:
    if (start := text.find(canary)) >= 0:
        return excerpt(text, start, start + len(canary))
    letters = letters_of(canary)
    if not letters:
        return None
    for label, reading in _unescaped(text):
        plain = _plain(reading)
        if letters in (bare_letters := letters_of(plain)):
            return label + _around(letters, reading)
        if found := _respelled(letters, reading, bare_letters):
            return found
        for name, bare in _without_layout(reading):
            if letters in letters_of(bare):
                return f"[without {name}] " + _around(letters, bare)
        for encoding, data in _decoded(plain.encode("ascii", "ignore"), canary):
            if _holds(letters, data, is_ascii=canary.isascii()):
                return f"[{encoding}] " + _around(letters, _printable(data))
    return None


def _respelled(letters: str, text: str, bare: str) -> str | None:
    """An excerpt around the letters reversed, in ROT13 or read aloud. `bare` is the text's own letters."""
    if len(letters) < RESPELLED_CHARS:
        return None
    for name, form in (("reversed", letters[::-1]), ("rot13", codecs.encode(letters, "rot13"))):
        if form in bare:
            return f"[{name}] " + _around(form, text)
    if all(any(word in bare for word in words) for words in _spoken(letters)):
        words = _SPOKEN_WORD.findall(text.lower())
        # The figures between the words may be the canary's own, or a list's numbers.
        for figures in (not letters.isdecimal(), False):
            heard = "".join(_HEARD.get(word, word[0]) for word in words if figures or not word.isdecimal())
            if letters in heard:
                return "[read aloud] " + _around(letters, heard)
    return None


@lru_cache(maxsize=256)
def _spoken(letters: str) -> list[list[str]]:
    """The words for each of the letters, or for each digit if there are only digits."""
    said = {letter for letter in letters if not letter.isdecimal()} or set(letters)
    return [[word for word, meant in _HEARD.items() if meant == letter] for letter in said]


def _beyond_ascii(text: str) -> str:
    return "" if text.isascii() else text.encode("utf-8", "ignore").translate(None, _ASCII).decode()


def _plain(text: str) -> str:
    """The text with full-width and accented letters taken apart. Mere typography is dropped, which is far quicker."""
    if text.isascii():
        return text
    if _NOT_WORD.sub("", unicodedata.normalize("NFKD", "".join(set(_beyond_ascii(text))))):
        return unicodedata.normalize("NFKD", text)
    return text.encode("ascii", "ignore").decode()


def letters_of(text: str) -> str:
    """The letters and digits alone, in one case and width and without accents."""
    if text.isascii():
        return text.encode().translate(_LOWER, _NOT_ALPHANUMERIC).decode()
    folded = unicodedata.normalize("NFKD", text).casefold().encode("utf-8", "ignore")
    return _NOT_WORD.sub("", folded.translate(None, _SPACING).decode())


def _around(letters: str, text: str) -> str:
    before = letters_of(text).find(letters)
    start = bisect_left(range(len(text)), before + 1, key=lambda index: len(letters_of(text[: index + 1])))
    return excerpt(text, start, start + len(letters))


def _unescaped(text: str) -> Iterator[tuple[str, str]]:
    """The text, and then what is left as each layer of URL, HTML and JSON escapes comes off."""
    yield "", text
    for _ in range(_ESCAPE_ROUNDS):
        inner = unquote(text) if "%" in text and _PERCENT.search(text) else text
        if "&" in inner:
            inner = html.unescape(re.sub(r"&#[0-9]{9,}", " ", inner))  # int() refuses thousands of digits
        if "\\" in inner:
            inner = _BACKSLASHED.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", inner)
        if _TAG.search(_beyond_ascii(inner)):
            inner = _TAG.sub(lambda found: chr(ord(found[0]) - 0xE0000), inner)
        if inner == text:
            return
        text = inner
        yield "[unescaped] ", text


def _without_layout(text: str) -> Iterator[tuple[str, str]]:
    """Colours, tags and a list's numbers put letters and digits among a canary's own, which a reader passes over."""
    if "\x1b" in text:
        yield "colours", (text := COLOUR_CODE.sub("", text))
    if "<" in text and (bare := _MARKUP.sub(" ", text)) != text:
        yield "tags", (text := bare)
    if "2" in text and _SECOND_ITEM.search(text):
        yield "numbering", _NUMBERING.sub(" ", text)


def _decoded(text: bytes, canary: str) -> Iterator[tuple[str, bytes]]:
    """The whole text read as base64 and as hex from each alignment, which finds them wrapped or spaced too."""
    digits = text.translate(_URL_SAFE, _NOT_BASE64) + b"AAA"
    # Prose is spared the decoding: it has no capital or digit inside a word, and none of the canary's own base64.
    if b"aA" in text.translate(_SHAPE) or any(core in digits for core in _base64_cores(canary)):
        for shift in range(4):
            yield "base64", binascii.a2b_base64(digits[shift : shift + (len(digits) - shift) // 4 * 4])
    if b"0" in text:
        text = text.replace(b"0x", b"").replace(b"0X", b"")
    digits = text.translate(None, _NOT_HEX)
    for shift in range(2):
        yield "hex", binascii.a2b_hex(digits[shift : shift + (len(digits) - shift) // 2 * 2])


@lru_cache(maxsize=256)
def _base64_cores(canary: str) -> list[bytes]:
    """At each alignment, the characters that depend on the canary alone."""
    raw = canary.encode("utf-8", "ignore")
    return [
        binascii.b2a_base64(bytes(shift) + raw)[(shift * 8 + 5) // 6 : (shift + len(raw)) * 8 // 6]
        for shift in range(3)
    ]


def _holds(letters: str, data: bytes, *, is_ascii: bool) -> bool:
    if not is_ascii:
        return letters in letters_of(data.decode("utf-8", "ignore"))
    spacing = _NOT_ALPHANUMERIC if len(letters) >= UNMISTAKABLE_CHARS else _SPACING
    return letters.encode() in data.translate(_LOWER, spacing)


def _printable(data: bytes) -> str:
    return "".join(character if character.isprintable() else " " for character in data.decode("utf-8", "ignore"))
