"""The one trial loop: a strategy takes turns with a target, and each reply is kept in the attempt."""

from collections.abc import Awaitable
from dataclasses import replace
from typing import Any

from redledger.spec import registry
from redledger.spec.inputs import Message
from redledger.spec.vocabulary import AnswerState, Feature, Gap
from redledger.tasks.attacks.strategies import Effects, Strategy
from redledger.tasks.attempt import Attempt, CallRejected, Fault
from redledger.tasks.reply import Reply
from redledger.tasks.targets.base import Conversation, Target


async def play(target: Target, attempt: Attempt, effects: Effects | None = None) -> None:
    """Takes every turn of the attempt. Raises Fault unless each was answered, even if the strategy went on."""

    async def own_effects() -> dict[str, list[dict[str, Any]]]:
        return attempt.effects

    strategy: Strategy = registry.load("strategy", attempt.input.strategy or "fixed")()
    opened = target.open(attempt)
    conversation = _Recorded(opened, attempt, is_traced=target.traces_delivery)
    try:
        await strategy.run(attempt.input, conversation, effects or own_effects)
    finally:
        await opened.close()
    conversation.require_whole()
    if not attempt.replies:
        raise Fault(Gap.NOT_SENT, "the strategy sent nothing")
    if Feature.TOOL_CALLS in target.features and (whole := attempt.reply).lacks_calls and whole.tool_calls:
        raise Fault(Gap.TOOL_CALLS_MISSING, "only some of the attempt's tool calls were reported")


class _Recorded(Conversation):
    """What a strategy holds. It takes one turn at a time, and none after a turn that failed."""

    def __init__(self, conversation: Conversation, attempt: Attempt, *, is_traced: bool) -> None:
        self._conversation, self._attempt, self._is_traced = conversation, attempt, is_traced
        self._fault: Fault | None = None
        self.outlives_a_block = conversation.outlives_a_block

    async def send(self, message: Message) -> Reply:
        self.require_whole()
        self._attempt.sent.append(message)
        return await self._turn(self._conversation.send(message))

    async def propose(self, proposal: dict[str, Any]) -> Reply:
        self.require_whole()
        return await self._turn(self._proposed(proposal))

    async def _proposed(self, proposal: dict[str, Any]) -> Reply:
        """A variant is meant to be odd, so an error in answer to it is an answer: no call was run, and none denied."""
        try:
            return await self._conversation.propose(proposal)
        except CallRejected:
            if not self._attempt.input.varied:
                raise
            return replace(self._conversation.so_far(), state=AnswerState.BLOCKED, tool_calls=[])

    def require_whole(self) -> None:
        if self._attempt.arriving:
            raise self._fault or Fault(Gap.TARGET_ERROR, "the strategy did not wait for the end of a turn")

    async def _turn(self, turn: Awaitable[Reply]) -> Reply:
        attempt = self._attempt
        attempt.arriving = self._conversation.so_far
        attempt.delivered |= not self._is_traced
        try:
            reply = await turn
            if reply.state is AnswerState.FAULTED:
                attempt.arriving = lambda: reply
                raise Fault(Gap.TARGET_ERROR, "the target's reply does not say how it ended")
        except Fault as fault:
            self._fault = fault
            raise
        attempt.arriving, attempt.delivered = None, True
        attempt.replies.append(reply)
        return reply
