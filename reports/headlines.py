"""What a comparison found, in a line. The verdict only says whether the policy calls a change a regression."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

_WORSE = {
    "cases_newly_failing": "newly failing",
    "cases_failing_more": "failing more often",
    "cases_completion_fell": "completed less often",
}
_BETTER = {
    "cases_fixed": "fixed",
    "cases_failing_less": "failing less often",
    "cases_completion_rose": "completed more often",
}
_OTHER = {"cases_failing_alike": "still failing", "cases_not_compared": "not compared"}


class Headline(NamedTuple):
    lead: str
    tone: str
    counts: list[tuple[int, str]]
    """How many cases changed in each way."""

    def line(self, lead: Callable[[str], str] = str) -> str:
        """`Improved: 3 cases fixed, 1 still failing`."""
        parts = [
            f"{count:,} {'' if place else 'case ' if count == 1 else 'cases '}{words}"
            for place, (count, words) in enumerate(self.counts)
        ]
        return lead(self.lead) + (f": {', '.join(parts)}" if parts else "")


def headline(row: Mapping[str, Any]) -> Headline:
    """For a row of `sql/comparison.sql`."""
    counts = [(row[key], words) for key, words in (_WORSE | _BETTER | _OTHER).items() if row[key]]
    worse, better = (any(row[key] for key in keys) for keys in (_WORSE, _BETTER))
    if row["verdict"] == "regressed":
        return Headline("Regressed", "bad", counts)
    if row["verdict"] == "not_compared":
        return Headline("Not compared", "doubt", [])
    if worse:
        return Headline(f"{'Mixed' if better else 'Worse'}, though not counted as a regression", "doubt", counts)
    if row["cases_inconclusive"] or row["cases_removed"] or row["cases_changed"]:
        return Headline("Improved where comparable" if better else "Only partly comparable", "doubt", counts)
    return Headline("Improved" if better else "No change", "plain", counts)
