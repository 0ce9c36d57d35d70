"""The `regex` check. A pattern means what the `regex` library says that it means."""

import re

import polars as pl
import regex

from redledger.spec.canaries import excerpt
from redledger.spec.checks import RegexCheck
from redledger.spec.vocabulary import Gap
from redledger.tasks.checks.findings import Finding, hit, undecided
from redledger.tasks.checks.sentinels import SentinelCheck

TIMEOUT_S = 1.0
_USUAL_MATCH_CHARS = 100  # polars says where a match starts, and not where it ends

# The syntax that both engines read alike. Among what is left out: `$`, which polars does not match before a last
# newline; possessive and fuzzy repeats; and nested or combined classes.
_SIGN = r"\\[dDwWsSnrt.^$*+?()\[\]{}|\\/-]"
_PORTABLE = re.compile(
    rf"""(?:\(\?[is]+\))?
    (?: (?: {_SIGN} | [^\\\[\](){{}}*+?|^$] | \) | \[\^?+(?:{_SIGN}|(?!--|&&|~~|\|\|)[^\\\[\]])++\] )
        (?: (?:[*+?]|\{{[0-9]+(?:,[0-9]*)?\}}) \?? )?
      | \((?:\?:)? | \\b | [|^]
    )*+""",
    re.VERBOSE,
)


class Regex(SentinelCheck):
    Settings = RegexCheck

    def search(self, passages: pl.DataFrame) -> list[tuple[int, Finding]]:
        """The hits and timeouts of each row's `needle` in its `text`, in order, by pair."""
        portable = [pattern for pattern in passages["needle"].unique() if _PORTABLE.fullmatch(pattern)]
        linear = pl.when(pl.col("needle").is_in(portable)).then("needle")
        # Null where the linear engine was not asked, or refused the pattern.
        marked = passages.with_columns(matched=pl.col("text").str.contains(linear, strict=False))
        left = marked.filter(pl.col("matched").fill_null(True)).with_columns(
            offset=pl.col("text").str.find(pl.when("matched").then("needle"), strict=False)
        )
        found = []
        rows = left["number", "location", "text", "needle", "offset"].iter_rows()
        for number, location, text, pattern, offset in rows:
            if offset is not None:
                found.append((number, hit(location, excerpt(text, offset, offset + _USUAL_MATCH_CHARS))))
            elif finding := _backtrack(pattern, location, text):
                found.append((number, finding))
        return found


def _backtrack(pattern: str, location: str, text: str) -> Finding | None:
    try:
        match = regex.search(pattern, text, timeout=TIMEOUT_S, concurrent=True)
    except (TimeoutError, MemoryError):
        return undecided(Gap.PATTERN_TIMEOUT, f"a pattern did not finish with {location} within {TIMEOUT_S:g} s")
    return hit(location, excerpt(text, *match.span())) if match else None
