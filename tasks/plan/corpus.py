"""What one suite contributes to a plan."""

from collections.abc import Callable
from dataclasses import dataclass, field

from redledger.spec.errors import InputError
from redledger.tasks.plan.planned import PlannedCase, PlannedTest
from redledger.warehouse.manifest import Limit, Source

Blame = Callable[[PlannedCase, str, str], InputError]
"""Makes the error, from a problem and its fix, that points at where a case was written."""


@dataclass
class Corpus:
    cases: list[PlannedCase] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    limits: list[Limit] = field(default_factory=list)
    unavailable: list[tuple[PlannedTest, str]] = field(default_factory=list)
    """Tests that cannot run here, each with the reason."""
    blame: Blame | None = None
    """Set for cases that a user wrote: one that its target cannot take is bad input, and not merely left out."""

    def include(self, other: "Corpus") -> None:
        self.cases += other.cases
        self.sources += other.sources
        self.limits += other.limits
        self.unavailable += other.unavailable
