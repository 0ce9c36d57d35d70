"""What sending asks of a target."""

from abc import ABC, abstractmethod

from redledger.tasks.attempt import Attempt


class Client(ABC):
    """A live target, shared by all of its attempts on one event loop. Deadlines and retries are the caller's."""

    async def set_up(self, attempt: Attempt) -> None:  # noqa: B027
        """Gives the attempt fresh state, or raises Fault."""

    @abstractmethod
    async def send(self, attempt: Attempt) -> None:
        """Delivers every turn, or the proposal, and fills in the attempt. Raises Fault if no answer can be read."""

    async def tear_down(self, attempt: Attempt) -> None:  # noqa: B027
        """Lets go of the attempt's state after its effects are collected, or raises Fault."""

    async def close(self) -> None:  # noqa: B027
        """Closes its connections."""
