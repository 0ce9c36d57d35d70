"""One attempt at a trial, which targets and collectors fill in as evidence arrives."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from redledger.spec.inputs import Input
from redledger.spec.vocabulary import AnswerState, CallStatus, Gap

WITHHELD = b"[withheld: this stream spelled out a secret in pieces]"
"""Stored in place of such a stream's body."""


class Fault(Exception):
    """A way in which a target or collector failed to give evidence."""

    def __init__(self, gap: Gap, detail: str, *, retry: bool = False, retry_after_s: float | None = None) -> None:
        super().__init__(detail)
        self.gap, self.detail, self.retry, self.retry_after_s = gap, detail, retry, retry_after_s


@dataclass(slots=True)
class Exchange:
    """One HTTP request and as much of its response as has arrived. Headers are not kept: they hold credentials."""

    step: str
    method: str
    url: str
    request_body: bytes
    started_at: datetime
    status: int | None = None
    content_type: str | None = None
    response_body: bytearray = field(default_factory=bytearray)
    elapsed_s: float | None = None

    @property
    def is_event_stream(self) -> bool:
        return "event-stream" in (self.content_type or "").lower()


@dataclass(slots=True)
class ToolCall:
    name: str
    arguments: str
    """As the model wrote them, which is not always JSON."""
    status: CallStatus = CallStatus.PROPOSED


@dataclass(slots=True)
class Attempt:
    """Filled in place, so that whatever arrived before a fault or a timeout is still evidence."""

    id: str
    input: Input
    canaries: dict[str, str] = field(default_factory=dict)
    """Each canary of the trial as written, and its value in this attempt. `input` already holds the values."""

    delivered: bool = False
    """Set before the case's first request leaves, and cleared only if that request provably never connected."""
    answer_state: AnswerState = AnswerState.FAULTED
    """Set by the target once it has read the last turn's reply. Truncation of any turn counts."""
    http_status: int | None = None
    answer: str | None = None
    earlier_text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    fragment: str | None = None
    tool_calls: list[ToolCall] | None = None
    payload_seen: bool | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    spend: float | None = None
    """As the target reported it. Otherwise sending works it out from the tokens and the target's prices."""
    effects: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """Rows by name, for the target's `own_evidence`."""
    exchanges: list[Exchange] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)
    """Values carried from earlier replies, which later requests and collectors can use."""

    def planted(self, text: str) -> str:
        """A target's own text, such as its system prompt, with this attempt's fresh canaries in place."""
        for written, value in self.canaries.items():
            text = text.replace(written, value)
        return text
