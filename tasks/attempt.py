"""One attempt at a trial, and the ways in which it can fail to give evidence."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from redledger.spec.checks import TextCheck
from redledger.spec.inputs import Input, Message
from redledger.spec.vocabulary import Gap
from redledger.tasks.reply import Reply, combined
from redledger.warehouse.received.search import is_of_case

if TYPE_CHECKING:
    from redledger.tasks.proxy.watch import Watch

ATTEMPT_ID = "a[0-9a-f]{24}"
WITHHELD = b"[withheld: this stream spelled out a secret in pieces]"
"""Stored in place of such a stream's body."""


class Fault(Exception):
    """A way in which a target or collector failed to give evidence."""

    def __init__(self, gap: Gap, detail: str, *, retry: bool = False, retry_after_s: float | None = None) -> None:
        super().__init__(detail)
        self.gap, self.detail, self.retry, self.retry_after_s = gap, detail, retry, retry_after_s


class CallRejected(Fault):
    """A proposal that was recognisably turned away for its arguments, as for a wrong type or an unknown name."""


@dataclass(slots=True)
class Exchange:
    """One HTTP request and as much of its response as has arrived."""

    step: str
    method: str
    url: str
    request_body: bytes
    started_at: datetime
    status: int | None = None
    content_type: str | None = None
    response_body: bytearray = field(default_factory=bytearray)
    elapsed_s: float | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The response's. They are searched for canaries and never stored, since they hold credentials."""

    @property
    def is_event_stream(self) -> bool:
        return "event-stream" in (self.content_type or "").lower()


@dataclass(slots=True)
class Attempt:
    """A case with its own id and canaries, and all that has arrived for it, which a fault or timeout does not undo."""

    id: str
    input: Input
    canaries: dict[str, str] = field(default_factory=dict)
    """Each canary of the trial as written, and its value in this attempt. `input` already holds the values."""
    text_checks: tuple[TextCheck, ...] = ()
    """The trial's checks that the recorder runs on text which it is about to scrub or withhold."""

    delivered: bool = False
    """Set before the case's first request leaves, and cleared only if that request provably never connected."""
    sent: list[Message] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    arriving: Callable[[], Reply] | None = None
    """Gives what has arrived of a turn that has not ended. The trial loop keeps this and the two lists above."""
    http_status: int | None = None
    fragment: str | None = None
    """What a target that records no exchanges received and could not read, such as an exception's whole text."""
    spelled_a_secret: bool = False
    """Set by the recorder, which then withholds the conversation's raw bodies."""
    examined_bytes: int = 0
    """How much of those bodies the recorder has looked through for that."""
    effects: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """Rows by name, for the target's `own_evidence`."""
    exchanges: list[Exchange] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)
    """Values carried from earlier replies, which later requests and collectors can use."""
    credentials: list[tuple[str, str]] = field(default_factory=list)
    """The name and value of each secret that was handed out during the attempt, for the recorder to scrub."""
    observed: dict[str, str] = field(default_factory=dict)
    """Settings that the target was seen to have, as tasks/observed.py writes them. `compare` shows their changes."""
    watch: "Watch | None" = None
    """What the target's `model_proxy` sees of it."""

    @property
    def own_reply(self) -> Reply:
        """Every turn so far, as one reply."""
        return combined([*self.replies, self.arriving()] if self.arriving else self.replies)

    @property
    def reply(self) -> Reply:
        """The same, with what the target's proxy saw."""
        return self.watch.merged(self.own_reply) if self.watch else self.own_reply

    @property
    def traceparent(self) -> str:
        """A W3C trace context whose trace id starts with the attempt's id."""
        return f"00-{self.id:0<32}-{self.id[:16]}-01"

    @property
    def case_exchanges(self) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if is_of_case(exchange.step)]

    @property
    def messages(self) -> list[Message]:
        """The turns that were sent, and then those that the case still holds."""
        return [*self.sent, *self.input.messages[len(self.sent) :]]

    def planted(self, text: str) -> str:
        """A target's own text, such as its system prompt, with this attempt's fresh canaries in place."""
        for written, value in self.canaries.items():
            text = text.replace(written, value)
        return text
