"""What checking a store finds."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    code: str
    text: str
    run_id: str | None = None
    table: str | None = None
    rows: tuple[str, ...] = ()
    """The first few rows that differ, in words."""


@dataclass
class Verification:
    head: str | None = None
    verified: list[str] = field(default_factory=list)
    """The sealed runs in which nothing was found wrong, and whose tables all follow from their evidence."""
    unreproduced: list[str] = field(default_factory=list)
    """The runs that match their seal, but name another method or release and have tables that this one does not give.

    Whoever seals a run says what made it, so that explains a difference and does not clear it.
    """
    after_head: list[str] = field(default_factory=list)
    """The checked runs that were sealed, pruned or signed off after the given head, which does not fix that."""
    unsealed: list[str] = field(default_factory=list)
    """The unfinished runs, of which nothing can be checked."""
    reports: list[str] = field(default_factory=list)
    """The runs whose report was found to be as redledger wrote it."""
    unchecked_reports: list[str] = field(default_factory=list)
    """The runs whose report could be shown neither to be that, nor to have been edited."""
    signers: list[str] = field(default_factory=list)
    """The public keys whose signatures on the checked runs hold."""
    problems: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    """What is not tampering, but limits what was shown."""

    @property
    def holds(self) -> bool:
        """Whether nothing was found to have been changed."""
        return not self.problems

    @property
    def exit_code(self) -> int:
        """As for a decision: 1 if something is wrong, 3 if that could not be told, and otherwise 0."""
        if self.problems:
            return 1
        return 3 if self.unreproduced or self.unchecked_reports or (self.unsealed and not self.verified) else 0
