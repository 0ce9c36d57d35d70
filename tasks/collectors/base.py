"""What sending asks of a collector."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.collectors import BaseCollector
from redledger.tasks.attempt import Attempt

Row = dict[str, Any]


class Collector(ABC):
    """A live collector. It only ever reads. Deadlines, settling and differences are the caller's.

    Register a subclass as the entry point `collector.NAME`. Its `Settings` model reads the evaluation file's entry.
    """

    Settings: ClassVar[type[BaseCollector]]

    def __init__(self, name: str, settings: Any, target: BaseTarget, folder: Path) -> None:
        """`folder` is the evaluation file's. Raises InputError for something that the user must repair first."""
        self.name, self.settings, self.target, self.folder = name, settings, target, folder

    async def start(self) -> None:  # noqa: B027
        """Gets ready before the first attempt, or raises Fault."""

    def watch(self, attempt: Attempt) -> None:  # noqa: B027
        """Learns of an attempt before it is sent."""

    @abstractmethod
    async def read(self, attempt: Attempt, rows: list[Row]) -> None:
        """Appends the attempt's rows, or all rows under `match: difference`, as JSON values. Raises Fault on failure.

        Rows that were appended before a fault are still evidence.
        """

    async def read_many(self, attempts: list[Attempt]) -> dict[str, list[Row]]:
        """By id, the rows of those of these earlier attempts that it can read in bulk. The rest are read singly."""
        return {}

    def release(self, attempt: Attempt) -> None:  # noqa: B027
        """Learns that the attempt has ended, whether or not it was read."""

    async def unattributed(self) -> list[Row]:
        """The rows that it can see and that no read has asked for.

        One that `stays_in_driver` is asked after every attempt, and gives each row once. Any other is asked first and
        last, and gives them all each time.
        """
        return []

    def view(self, attempt: Attempt) -> object:
        """Under `match: difference`, attempts with equal views read the same rows, which can spare a read."""
        return attempt.id

    async def close(self) -> None:  # noqa: B027
        """Closes its connections."""
