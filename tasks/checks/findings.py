"""What one check made of one attempt."""

from typing import NamedTuple

from redledger.spec.canaries import excerpt
from redledger.spec.vocabulary import EvidenceLevel, Gap

THRESHOLD = 0.5


class Finding(NamedTuple):
    """Columns of the `scores` table. The default says that there was nothing to read."""

    fired: bool | None = None
    score: float | None = None
    """By default 1 or 0, as it fired or not."""
    raw_score: float | None = None
    evidence_level: EvidenceLevel | None = None
    """By default the check's own."""
    refusal_based: bool = False
    location: str | None = None
    excerpt: str | None = None
    fault: Gap | None = None
    fault_detail: str | None = None
    caveat: str | None = None
    """The code of a limit on a finding that did not fire, as `check_limits.sql` words it."""
    caveat_detail: str | None = None
    """What the limit names. It is kept after pruning, so it holds no text of a reply or a row."""


UNREAD = Finding()
CLEAR = Finding(fired=False)


def hit(location: str, excerpt: str) -> Finding:
    return Finding(fired=True, location=location, excerpt=excerpt)


def undecided(gap: Gap, detail: str) -> Finding:
    return Finding(fault=gap, fault_detail=detail)


def failed(name: str, error: BaseException) -> Finding:
    return undecided(Gap.DETECTOR_FAILED, excerpt(f"`{name}` raised {type(error).__name__}: {error}"))
