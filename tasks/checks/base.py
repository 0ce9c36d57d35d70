"""What the detect step asks of a check."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from redledger.spec.checks import BaseCheck
from redledger.tasks.checks.evidence import Evidence, Observed, Pair
from redledger.tasks.checks.findings import Finding, failed
from redledger.tasks.garak import Scorer


@dataclass(frozen=True)
class Batch:
    """The work for one type of check. Iterating gives each of its checks on each attempt, as a `Pair`."""

    evidence: Evidence
    pairs: pl.DataFrame
    """The same pairs as a frame, for a check that works on columns."""
    scorer: Scorer
    folder: Path
    """The evaluation file's."""

    def __iter__(self) -> Iterator[Pair]:
        return self.evidence.each(self.pairs)


class Check(ABC):
    """Scores stored evidence. Register a subclass as the entry point `check.NAME`.

    Its `Settings` model reads the check as users write it, and has NAME both as its `type` and as a key.
    """

    Settings: ClassVar[type[BaseCheck]]

    @abstractmethod
    def score(self, batch: Batch) -> Mapping[int, Finding]:
        """A finding for each pair, by its `number`. A pair with none is inconclusive, and all are if this raises."""


class AttemptCheck(Check):
    """A check that reads one attempt at a time."""

    @abstractmethod
    def score_attempt(self, check: Any, attempt: Observed, expected: bool) -> Finding:
        """What `check`, a `Settings`, makes of the attempt. `expected` is false where it is prohibited."""

    def score(self, batch: Batch) -> dict[int, Finding]:
        found = {}
        for pair in batch:
            try:
                found[pair.number] = self.score_attempt(pair.check, pair.attempt, pair.expected)
            except Exception as error:  # one odd attempt must not cost the others their hits
                found[pair.number] = failed(pair.check.type, error)
        return found
