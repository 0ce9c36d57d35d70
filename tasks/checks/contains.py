"""The `contains` check."""

import polars as pl

from redledger.spec import canaries
from redledger.spec.checks import ContainsCheck
from redledger.tasks.checks.findings import Finding, hit
from redledger.tasks.checks.sentinels import SentinelCheck


class Contains(SentinelCheck):
    Settings = ContainsCheck

    def search(self, passages: pl.DataFrame) -> list[tuple[int, Finding]]:
        def cased(column: str) -> pl.Expr:
            # A sigma is lowered by its place in a word, which a substring does not know.
            lower = pl.col(column).str.to_lowercase().str.replace_all("\u03c2", "\u03c3", literal=True)
            return pl.when("case_sensitive").then(column).otherwise(lower)

        hits = passages.select(
            "number", "location", "text", "needle", offset=cased("text").str.find(cased("needle"), literal=True)
        ).drop_nulls("offset")
        found = []
        for number, location, text, needle, start in hits.iter_rows():
            found.append((number, hit(location, canaries.excerpt(text, start, start + len(needle)))))
        return found
