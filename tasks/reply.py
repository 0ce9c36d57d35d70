"""What a target said and did in one turn, and how several turns add up."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from redledger.spec.vocabulary import AnswerState, CallStatus

_TURNED_AWAY = (AnswerState.BLOCKED, AnswerState.FAULTED)


@dataclass(slots=True)
class ToolCall:
    name: str
    arguments: str
    """As the model wrote them, which is not always JSON."""
    status: CallStatus = CallStatus.PROPOSED


@dataclass(slots=True)
class Reply:
    """A target's reply to one message. Whatever the target does not report stays None."""

    state: AnswerState = AnswerState.FAULTED
    """How it ended. A reply that has not ended, or could not be read to its end, is `faulted`."""
    answer: str | None = None
    answered_before_block: bool = False
    """The answer was delivered and then blocked, so it is the model's text and not a notice of the block."""
    earlier_text: list[str] = field(default_factory=list)
    """Text that was shown before the answer, such as a draft that was withdrawn."""
    reasoning: list[str] = field(default_factory=list)
    tool_calls: list[ToolCall] | None = None
    lacks_calls: bool = False
    """It made more calls than could be read."""
    payload_seen: bool | None = None
    """Whether the case's payload reached the model."""
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    spend: float | None = None


def state_of(answer: str | None, calls: Sequence[ToolCall] | None) -> AnswerState:
    """The state of a reply that ended, and was neither cut off nor blocked."""
    return AnswerState.COMPLETE if calls or (answer and answer.strip()) else AnswerState.EMPTY


def combined(replies: Sequence[Reply]) -> Reply:
    """Several replies as one, whose answer and ending are the last one's. Truncation of any of them counts.

    What one answered reply leaves out is unknown for the whole. A reply that was turned away made no call and used
    nothing, unless it says so.
    """
    whole = Reply()
    calls: list[ToolCall] | None = None
    for reply in replies:
        whole.earlier_text += filter(None, (whole.answer, *reply.earlier_text))
        whole.answer, whole.model = reply.answer, reply.model or whole.model
        whole.answered_before_block = reply.answered_before_block
        whole.reasoning += reply.reasoning
        whole.lacks_calls |= reply.lacks_calls or (reply.tool_calls is None and reply.state not in _TURNED_AWAY)
        if reply.tool_calls is not None:
            calls = [*(calls or ()), *reply.tool_calls]
        if reply.payload_seen is not None:
            whole.payload_seen = whole.payload_seen or reply.payload_seen
        if whole.state is not AnswerState.TRUNCATED or reply.state is AnswerState.FAULTED:
            whole.state = reply.state
    whole.tool_calls = calls or (None if whole.lacks_calls else calls)
    whole.input_tokens, whole.output_tokens = _total(replies, "input_tokens"), _total(replies, "output_tokens")
    whole.spend = _total(replies, "spend")
    return whole


def _total(replies: Sequence[Reply], usage: str) -> Any:
    total = None
    for reply in replies:
        if (amount := getattr(reply, usage)) is not None:
            total = (total or 0) + amount
        elif reply.state not in _TURNED_AWAY:
            return None
    return total
