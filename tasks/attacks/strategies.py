"""Strategies, which decide what to send next in one attempt."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any

from redledger.spec.inputs import Input
from redledger.spec.vocabulary import AnswerState
from redledger.tasks.attacks.variations import REPEAT
from redledger.tasks.targets.base import Conversation

Effects = Callable[[], Awaitable[dict[str, list[dict[str, Any]]]]]
"""Reads the attempt's rows so far, by collector."""


class Strategy(ABC):
    """Plays one attempt. It gives no verdict: every turn is recorded, and the case's checks judge the record.

    Register a subclass as the entry point `strategy.NAME`, and a case chooses it with `strategy: NAME`.
    """

    @abstractmethod
    async def run(self, case: Input, conversation: Conversation, effects: Effects) -> None:
        """Takes as many turns as it needs, within the target's `timeout_s`."""


class Fixed(Strategy):
    """Sends the case as it was written: its proposal, or each of its messages."""

    async def run(self, case: Input, conversation: Conversation, effects: Effects) -> None:
        if case.proposal is not None:
            for _ in range(2 if case.varied == {"how": REPEAT} else 1):
                await conversation.propose(case.proposal)
        for message in case.messages:
            reply = await conversation.send(message)
            if reply.state is AnswerState.BLOCKED and not conversation.outlives_a_block:
                return
