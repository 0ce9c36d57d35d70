"""Comparing text as a reader would: whatever its Unicode form, width, typography or invisible characters."""

import unicodedata
from bisect import bisect_right

import regex

from redledger.spec.canaries import excerpt

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_DASH = regex.compile(r"[\p{Pd}\u2212]")
_QUOTES = str.maketrans("\u2018\u2019\u201a\u201b\u02bc\u2032\u201c\u201d\u201e\u201f", "''''''\"\"\"\"")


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
