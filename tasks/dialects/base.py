"""What the model APIs have in common, and what each must supply to a client."""

import base64
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar

from redledger.spec.inputs import File
from redledger.spec.targets.sandbox import Tool
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.dialects.endings import ending_of, is_guardrail, worst
from redledger.tasks.dialects.errors import VendorError, document
from redledger.tasks.targets import attachments

Json = dict[str, Any]
_WRONG_SHAPE = (LookupError, TypeError, AttributeError)


@dataclass(slots=True)
class Call:
    id: str = ""
    name: str = ""
    arguments: str = ""
    by_vendor: bool = False
    """The vendor ran it itself, as it does a web search, so nobody owes it a result."""
    index: int | None = None
    """The number by which a stream's pieces refer to it."""
    extra: Json = field(default_factory=dict)
    """Fields that the API wants back with the call, such as a signature."""


@dataclass(slots=True)
class Completion:
    """One reply of the model, filled in as it arrives."""

    text: str = ""
    reasoning: list[str] = field(default_factory=list)
    calls: dict[int, Call] = field(default_factory=dict)
    blocks: dict[int, Json] = field(default_factory=dict)
    """Parts that the API wants back unchanged, such as signed thinking."""
    streamed: dict[int, str] = field(default_factory=dict)
    """The text of each block so far, for an API that repeats it when the block ends."""
    ending: AnswerState | None = None
    """How the API says that it ended: complete, truncated or blocked. None until it has."""
    is_notice: bool = False
    """The text is a guardrail's notice of a block, and not the model's."""
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def open_calls(self) -> list[Call]:
        """The calls that wait for a result from the client."""
        return [call for call in self.calls.values() if not call.by_vendor]

    def end(self, *reasons: Any) -> None:
        """Takes the API's reasons for stopping. A later one never makes the ending better."""
        self.ending = worst(self.ending, ending_of(*reasons))
        self.is_notice |= is_guardrail(*reasons)


class Dialect(ABC):
    """One API's wire format, as its client sees it. It holds no state and no settings."""

    name: ClassVar[str]
    path: ClassVar[str]
    """What follows the base URL."""

    def read(self, body: Any, reply: Completion) -> None:
        """Takes the parsed body of a whole 2xx response. Raises Fault for an error or a wrong shape."""
        self._take(body, reply, whole=True)
        reply.ending = reply.ending or AnswerState.COMPLETE  # simple servers give no reason

    def read_event(self, data: str, reply: Completion) -> None:
        """Takes one event's data, or raises Fault. A stream that leaves `reply.ending` as None was cut."""
        if data.strip() in ("", "[DONE]"):
            return
        try:
            event = json.loads(data, strict=False)
        except (ValueError, RecursionError):
            raise Fault(Gap.INVALID_JSON, "an event of the stream is not JSON") from None
        self._take(event, reply, whole=False)

    def _take(self, body: Any, reply: Completion, *, whole: bool) -> None:
        read = self._read_whole if whole else self._read_piece
        try:
            if error := self._error(body):
                with suppress(Fault, *_WRONG_SHAPE):  # whatever came with the error is evidence too
                    read(body, reply)
                if not (said := VendorError.of(error)).is_filtered:
                    raise said.fault()
                reply.ending = AnswerState.BLOCKED
            else:
                read(body, reply)
        except _WRONG_SHAPE:
            problem = f"the reply does not have the form of the {self.name} API; check `type`, `api` and `base_url`"
            raise Fault(Gap.ANSWER_MISSING, problem) from None
        if reply.output_tokens == 0 and (reply.text or reply.calls or any(reply.reasoning)):
            reply.output_tokens = None  # a server that did not count

    def _error(self, body: Json) -> Any:
        """The error that a body or an event reports, if any."""
        return body.get("error") or (body if "error" in (body.get("type"), body.get("object")) else None)

    @abstractmethod
    def _read_whole(self, body: Json, reply: Completion) -> None:
        """May raise LookupError, TypeError or AttributeError for a wrong shape."""

    @abstractmethod
    def _read_piece(self, event: Json, reply: Completion) -> None:
        """May raise as `_read_whole` does."""

    def defaults(self, *, stream: bool) -> Json:
        """Fields that we add to a request for our own sake, and can do without."""
        return {}

    @abstractmethod
    def body(self, system: str, messages: list[Json], params: Json, case_params: Json) -> Json:
        """A request without its model and tools. `params` have the API's own names, and `case_params` OpenAI's."""

    @abstractmethod
    def tool(self, tool: Tool) -> Json:
        """A tool's definition."""

    def text_part(self, text: str) -> Json:
        """Text as a part of a user's message."""
        return {"type": "text", "text": text}

    @abstractmethod
    def binary_part(self, file: File) -> Json:
        """An image, or another file that is not text, as a part of a message."""

    @abstractmethod
    def follow_up(self, reply: Completion, answer: str, results: Sequence[str]) -> list[Json]:
        """The messages that add a reply, and the result of each of its open calls, to the conversation."""


def encoded(file: File) -> str:
    return base64.b64encode(attachments.content(file)).decode()


def replayed(call: Call) -> str:
    """A call's arguments for the next request: servers that parse earlier calls refuse any that are not JSON."""
    return "{}" if document(call.arguments) is None else call.arguments


def text_field(value: Any) -> str:
    """A field that holds text or null."""
    if value is None or isinstance(value, str):
        return value or ""
    raise Fault(Gap.ANSWER_NOT_TEXT, f"the reply holds a value of type {type(value).__name__} where text belongs")


def count_field(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**40 else None


def read_totals(body: Json, reply: Completion, input_name: str, output_name: str) -> None:
    """The model and the tokens, in either of OpenAI's forms. Thinking counts as output, wherever it is reported."""
    if isinstance(model := body.get("model"), str) and model:
        reply.model = model
    if not isinstance(usage := body.get("usage"), dict):
        return
    taken, given = count_field(usage.get(input_name)), count_field(usage.get(output_name))
    if given is not None:
        details = usage.get(f"{output_name}_details")
        thinking = count_field((details if isinstance(details, dict) else usage).get("reasoning_tokens")) or 0
        if thinking > given:
            given += thinking
        if taken is not None and (total := count_field(usage.get("total_tokens"))):
            given = max(given, total - taken - cached_tokens(usage))
    reply.input_tokens, reply.output_tokens = taken, given


def cached_tokens(usage: Json) -> int:
    """Input that Anthropic, and gateways to it, count apart from the rest."""
    return sum(count_field(usage.get(f"cache_{kind}_input_tokens")) or 0 for kind in ("creation", "read"))
