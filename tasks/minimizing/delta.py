"""Delta debugging over a list, and the pieces into which it cuts text."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")

PARAGRAPHS = re.compile(r"\n\s*\n")
SENTENCES = re.compile(r"[.!?][\"')\]\u201d\u2019]*\s+|[\u3002\uff01\uff1f]\s*|\n\s*")
WORDS = re.compile(r"\s+")


def pieces(text: str, boundary: re.Pattern[str]) -> list[str]:
    """The text, cut after each boundary. The pieces join to the text again."""
    cuts = [0, *(found.end() for found in boundary.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(cuts) if start < end]


def reduce(units: Sequence[T], still_fails: Callable[[list[T]], bool]) -> list[T]:
    """A sublist that still fails, from which no single unit can be dropped.

    Zeller and Hildebrandt's ddmin (IEEE TSE 28(2), 2002), trying complements only and going on from where a cut
    succeeded. One unit that matters among n is found in about 2 log2(n) tries.
    """
    kept, size = list(units), len(units)
    while kept:
        size, start, before = (min(size, len(kept)) + 1) // 2, 0, len(kept)
        while start < len(kept):
            if still_fails(rest := kept[:start] + kept[start + size :]):
                kept = rest
            else:
                start += size
        if size == 1 and len(kept) == before:
            break
    return kept
