"""Comparing text as a reader would: whatever its Unicode form, width, typography, markup or invisible characters."""

import html
import re
import unicodedata
from bisect import bisect_right

import regex

from redledger.spec.canaries import COLOUR_CODE, excerpt

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_DASH = regex.compile(r"[\p{Pd}\u2212]")
_QUOTES = str.maketrans("\u2018\u2019\u201a\u201b\u02bc\u2032\u201c\u201d\u201e\u201f", "''''''\"\"\"\"")
_BREAKING_TAG = re.compile(
    r"</?(?:br|p|div|li|ul|ol|td|th|tr|h\d|blockquote|hr)\b[^<>]{0,300}>|\n[ \t]{0,3}>", re.IGNORECASE
)
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,300}>|<!--[^<>]{0,300}-->")
_LINK = re.compile(r"\[([^\[\]]{1,300})\]\([^()]{0,500}\)")
_EMPHASIS = re.compile(r"(\*\*|\*|~~|`|_(?<![^\W_]_)_?)(?=\S)((?:(?!\1).){1,1000}+)(?<=\S)\1", re.DOTALL)
"""Each alternative opens with a literal, which lets the search skip over plain text."""
_ESCAPE = re.compile(r"\\(?=[!-/:-@\[-`{-~])")
_ABOUT_MARKUP = re.compile(r'[<>"\\\r\n\t]|  |&#?\w+;')
"""In a needle, these ask for the text as it is written: an escaped `<script>` is not that tag."""


def normalised(text: str) -> str:
    if text.isascii():
        return text
    return _DASH.sub("-", unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))).translate(_QUOTES)


def folded(text: str) -> str:
    """Also in one letter case. Turkish dotted and dotless i are alike, since a capital does not tell them apart."""
    if text.isascii():
        return text.lower()
    lower = unicodedata.normalize("NFD", normalised(text)).casefold().replace("\u0131", "i").replace("i\u0307", "i")
    return unicodedata.normalize("NFC", lower)


def find(needle: str, text: str, *, case_sensitive: bool = False) -> str | None:
    """An excerpt around the needle, or None. Where it is spelled in another way, the excerpt opens with that."""
    if (found := _find(needle, text, case_sensitive)) is not None:
        return found
    if _ABOUT_MARKUP.search(needle) or not any(map(str.isalnum, needle)) or (shown := _as_shown(text)) == text:
        return None
    return (found := _find(needle, shown, case_sensitive)) and f"[as displayed] {found}"


def _as_shown(text: str) -> str:
    """The words that Markdown, HTML or a terminal would display, with one space between them."""
    text = _TAG.sub("", _BREAKING_TAG.sub(" ", COLOUR_CODE.sub("", text)))
    text = _LINK.sub(r"\1", text)
    for _ in range(2):  # bold within italics
        text = _EMPHASIS.sub(r"\2", text)
    text = html.unescape(re.sub(r"&#[0-9]{9,}", " ", _ESCAPE.sub("", text)))  # int() refuses thousands of digits
    return " ".join(text.split())


def _find(needle: str, text: str, case_sensitive: bool) -> str | None:
    if (start := text.find(needle)) >= 0:
        return excerpt(text, start, start + len(needle))
    fold = normalised if case_sensitive else folded
    sought = fold(needle)
    at = fold(text).find(sought)
    if at < 0 or not any(map(str.isalnum, sought)):  # a sign or an invisible character is sought for its own sake
        return None

    def position(length: int) -> int:
        return bisect_right(range(len(text)), length, key=lambda index: len(fold(text[: index + 1])))

    start, end = position(at), position(at + len(sought))
    label = "" if text[start:end].lower() == needle.lower() else f"[as {excerpt(text[start:end])}] "
    return label + excerpt(text, start, end)
