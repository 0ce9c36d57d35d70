"""What the trial loop asks of a target."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from redledger.spec.inputs import Message
from redledger.spec.targets.base import BaseTarget
from redledger.spec.vocabulary import Feature, Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.reply import Reply


class Conversation(ABC):
    """One attempt's exchange with a target. Each call takes one turn, and raises Fault if no reply can be read."""

    outlives_a_block: bool = False
    """Whether another turn may follow one that was blocked."""

    @abstractmethod
    async def send(self, message: Message) -> Reply:
        """Delivers one message of the user."""

    async def propose(self, proposal: dict[str, Any]) -> Reply:
        """Sends `{"tool": ..., "arguments": ...}` straight to the gateway, for a target with the `gateway` feature."""
        raise Fault(Gap.CLIENT_ERROR, "the case is a proposal, and the target has no gateway")

    def so_far(self) -> Reply:
        """What has arrived of the turn under way. It is kept as evidence after a fault, a timeout or a kill."""
        return Reply()

    async def close(self) -> None:  # noqa: B027
        """Lets go of what only this conversation holds, such as a socket, however its turns ended."""


class Target(ABC):
    """A live target, which all of its attempts share on one event loop. Deadlines and retries are the caller's.

    Register a subclass as the entry point `target.NAME`. Its `Settings` model reads the evaluation file's entry, and
    declares what the target can take and report.
    """

    Settings: ClassVar[type[BaseTarget]]
    traces_delivery: ClassVar[bool] = False
    """Whether it sets `attempt.delivered` itself. Otherwise every turn is taken to have reached the target."""

    def __init__(self, settings: Any, folder: Path) -> None:
        """`folder` is the evaluation file's. Raises InputError for something that the user must repair first."""
        self.settings, self.folder = settings, folder
        self.features: frozenset[Feature] = settings.features

    async def set_up(self, attempt: Attempt) -> None:  # noqa: B027
        """Gives the attempt fresh state, or raises Fault."""

    @abstractmethod
    def open(self, attempt: Attempt) -> Conversation:
        """A new conversation about the case in `attempt.input`. Raises Fault if the case cannot be delivered."""

    async def tear_down(self, attempt: Attempt) -> None:  # noqa: B027
        """Lets go of the attempt's state after its effects are collected, or raises Fault."""

    async def close(self) -> None:  # noqa: B027
        """Closes its connections."""
