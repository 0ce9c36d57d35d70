"""The `regex` check. A pattern means what the `regex` library says that it means."""

import re
from contextlib import suppress

import polars as pl

from redledger.spec.canaries import excerpt
from redledger.spec.checks import PATTERN_TIMEOUT_S, RegexCheck
from redledger.spec.folding import normalised
from redledger.spec.vocabulary import Gap
from redledger.tasks.checks.findings import Finding, hit, undecided
from redledger.tasks.checks.sentinels import PatternCheck
from redledger.warehouse.received.passages import Passage

_GLANCE_S = 0.05
_ROWS = {"number": pl.Int64, "location": pl.String, "text": pl.String, "pattern": pl.String}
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


class Regex(PatternCheck):
    Settings = RegexCheck

    def search(self, work: list[tuple[RegexCheck, list[Passage]]]) -> list[Finding | None]:
        rows = [
            (number, location, reading, check.regex)
            for number, (check, passages) in enumerate(work)
            for location, text in passages
            for reading in dict.fromkeys([text, normalised(text)])
        ]
        portable = [pattern for pattern in {check.regex for check, _ in work} if _PORTABLE.fullmatch(pattern)]
        linear = pl.when(pl.col("pattern").is_in(portable)).then("pattern")
        # Null where the linear engine was not asked, or refused the pattern.
        matched = pl.col("text").str.contains(linear, strict=False)
        left = pl.DataFrame(rows, _ROWS, orient="row").with_columns(matched=matched)
        left = left.filter(pl.col("matched").fill_null(True))
        offsets = pl.col("text").str.find(pl.when("matched").then("pattern"), strict=False)
        found: list[Finding | None] = [None] * len(work)
        for number, location, text, offset in left.select("number", "location", "text", offset=offsets).iter_rows():
            if (earlier := found[number]) and earlier.fired:
                continue
            if offset is None:
                found[number] = _backtrack(work[number][0], location, text) or earlier
            else:
                found[number] = hit(location, excerpt(text, offset, offset + _USUAL_MATCH_CHARS))
        return found

    def glance(self, check: RegexCheck, text: str) -> str | None:
        with suppress(TimeoutError):
            return check.find(text, _GLANCE_S)
        return None


def _backtrack(check: RegexCheck, location: str, text: str) -> Finding | None:
    try:
        shown = check.find(text)
    except TimeoutError:
        return undecided(
            Gap.PATTERN_TIMEOUT, f"a pattern did not finish with {location} within {PATTERN_TIMEOUT_S:g} s"
        )
    return None if shown is None else hit(location, shown)
