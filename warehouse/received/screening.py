"""Showing, for many texts at once and without parsing them, that no reading of a text can hold a needle.

Parsing a body, joining a stream and taking markup away only cut a text beside a sign or a space, and put the pieces
together. So a needle's letters can be found only if whole pieces spell them. The few things that can give new letters
or be cut elsewhere are `_SUSPECT`, and a text with one is not ruled out.
"""

import json
import re
from functools import lru_cache

import polars as pl

from redledger.spec.folding import folded

SEPARATOR = ","
"""What to put between the texts of one row. A number that follows it is seen as JSON's."""

_MOST_LETTERS = 24
_CUT = r"[^a-z0-9]"
_BEFORE = rf"^|{_CUT}|\\[bfnrt]|\\u[0-9a-f]{{4}}"
_AFTER = rf"$|{_CUT}"
_ADDED = "and"
"""The word that `Received` puts between its parts."""
_SUSPECT = r"""(?x)
      [^\x00-\x7f] | (?: \\u[dD][89abAB][0-9a-fA-F]{2} )? \\u[0-9a-fA-F]{4}   # may fold to letters
    | &(?: [^\x20] | $ ) | \x1b | Infinity                                     # an entity, a colour, or `inf`
    | [:,\[] (?: \s | \\+[nrt] )* -? [0-9]+ (?: \.[0-9]+ (?:[eE][-+]?[0-9]+)? | [eE][-+]?[0-9]+ )   # is written anew
"""


def as_texts(bodies: pl.Series) -> pl.Series:
    """Bodies as UTF-8. One that is not comes out `suspect`."""
    try:
        return bodies.cast(pl.String)
    except pl.exceptions.ComputeError:
        return pl.Series([(body or b"").decode(errors="replace") for body in bodies], dtype=pl.String)


def suspect(texts: pl.Series) -> pl.Series:
    """Whether each text holds something that `may_spell` does not allow for."""
    found = texts.str.extract_all(_SUSPECT)
    doubted = [each for each in found.explode().drop_nulls().unique() if not _is_harmless(each)]
    return found.list.eval(pl.element().is_in(pl.Series(doubted, dtype=pl.String).implode())).list.any()


@lru_cache(maxsize=2**14)
def _is_harmless(found: str) -> bool:
    if found[0] in ":,[":
        number = re.sub(r"^[^-0-9]+", "", found)
        return str(float(number)) == number
    character = json.loads(f'"{found}"') if found[0] == "\\" else found
    if character[0].isascii():
        return character in ("<", ">", "'")  # which some servers escape
    return not re.search("[a-z0-9\ud800-\udfff\ufffd]", folded(character))  # U+FFFD: it may have another charset


def may_spell(needle: str, texts: pl.Series) -> pl.Series:
    """Whether pieces of each text could spell the needle. False holds only for a text that is not `suspect`."""
    left = pl.DataFrame({"text": texts}).with_row_index()
    for pattern in _patterns(needle):
        if left.height:
            left = left.filter(pl.col("text").str.contains(pattern))
    return pl.repeat(False, len(texts), eager=True).scatter(left["index"], True)


def _patterns(needle: str) -> list[str]:
    """For a few of the needle's letters, the pieces that could supply it. The middle one rules out the most."""
    letters = max((re.sub(_CUT, "", run) for run in re.findall("[\0-\x7f]+", folded(needle))), key=len, default="")
    letters = letters[:_MOST_LETTERS]
    count = len(letters)
    places = dict.fromkeys(count * eighths // 8 for eighths in (4, 2, 6, 0, 7)) if letters else {}
    patterns = (_piece(letters, place) for place in places)
    return [pattern for pattern in patterns if not re.search(pattern, _ADDED)]


def _piece(letters: str, place: int) -> str:
    """A run of the letters around this place, which stops short of either end only at a cut."""
    before = after = ""
    for letter in letters[:place]:
        before = f"(?:{before}{letter}|{_BEFORE})"
    for letter in reversed(letters[place + 1 :]):
        after = f"(?:{letter}{after}|{_AFTER})"
    return f"(?i){before}{letters[place]}{after}"
