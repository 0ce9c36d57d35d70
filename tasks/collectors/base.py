"""What sending asks of a collector."""

from abc import ABC, abstractmethod
from typing import Any

from redledger.tasks.attempt import Attempt

Row = dict[str, Any]


class Reader(ABC):
    """A live collector. It only ever reads. Deadlines, settling and differences are the caller's."""

    async def start(self) -> None:  # noqa: B027
        """Gets ready before the first attempt, or raises Fault."""

    def watch(self, attempt: Attempt) -> None:  # noqa: B027
        """Learns of an attempt before it is sent."""

    @abstractmethod
    async def read(self, attempt: Attempt, rows: list[Row]) -> None:
        """Appends the attempt's rows, or all rows under `match: difference`, as JSON values. Raises Fault on failure.

        Rows that were appended before a fault are still evidence.
        """

    async def close(self) -> None:  # noqa: B027
        """Closes its connections."""
