"""What importing asks of a format's reader."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from redledger.tasks.importers.recorded import RecordedTrial
from redledger.tasks.importers.source import SourceFile


@dataclass
class Sample:
    """The start of a file, which is read once for all importers."""

    path: Path
    members: frozenset[str] = frozenset()
    """The names in a zip archive."""
    keys: frozenset[str] = frozenset()
    """The keys of the first line, if that is a whole JSON object."""
    head: dict[str, Any] = field(default_factory=dict)
    """A JSON document's members by dotted path, up to its first record."""


class Importer(ABC):
    """Reads another tool's results. Register a subclass as the entry point `importer.NAME`."""

    description: ClassVar[str]
    """The files that it reads, as in `an Inspect log`."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample

    @abstractmethod
    def recognises(self) -> bool:
        """Whether the sampled file is of its format."""

    @abstractmethod
    def read(self, source: SourceFile) -> Iterator[RecordedTrial]:
        """Every trial, with those that were planned and never ran. Raises `source.error(...)` for a bad record."""
