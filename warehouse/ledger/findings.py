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
    """The sealed runs in which nothing was found wrong."""
    unsealed: list[str] = field(default_factory=list)
    """The unfinished runs, of which nothing can be checked."""
    signers: list[str] = field(default_factory=list)
    """The public keys whose signatures on the checked runs hold."""
    problems: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    """What is not tampering, but limits what was shown."""

    @property
    def holds(self) -> bool:
        return not self.problems
