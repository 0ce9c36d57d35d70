"""What the agent protocols share: a turn is texts and tool calls, each of which arrives in pieces under an id."""

import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from redledger.spec.targets.templates import as_text
from redledger.spec.vocabulary import CallStatus, Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.transport.framing import UNREAD
from redledger.tasks.transport.responses import excerpt

Json = dict[str, Any]


def new_id() -> str:
    return str(uuid.uuid4())


@dataclass(slots=True)
class Text:
    id: str
    pieces: list[str] = field(default_factory=list)

    def add(self, piece: Any) -> None:
        if not isinstance(piece, str):
            raise TypeError
        self.pieces.append(piece)

    @property
    def text(self) -> str:
        return "".join(self.pieces)


@dataclass(slots=True)
class Call(Text):
    """Its text is its arguments."""

    name: str | None = None
    """None for a call whose start was never seen."""
    status: CallStatus = CallStatus.PROPOSED
    result: Any = UNREAD


class ProtocolTurn(ABC):
    """One reply, put together as its events arrive."""

    def __init__(self) -> None:
        self.items: list[Text] = []
        """Texts and calls, in the order in which they began."""
        self._texts: dict[str, Text] = {}
        self._calls: dict[str, Call] = {}
        self._reasoning = Text("")
        self._finish_reasons: list[Any] = []
        self.fault: Fault | None = None
        self.has_ended = False
        """Whether nothing more can follow."""
        self.may_end = False
        """Whether the reply is whole if its stream stops here."""

    @staticmethod
    @abstractmethod
    def message(role: str, text: str) -> Json:
        """A message of plain text, as a request carries it."""

    @abstractmethod
    def history(self) -> list[Json]:
        """The messages that a client sends back with the next turn."""

    @abstractmethod
    def _take(self, kind: str, event: Json) -> None: ...

    def take(self, event: Any, data: str) -> None:
        """Takes an event's data, parsed and as text. One of the wrong shape becomes the fault, and reading goes on."""
        try:
            self._take(event["type"], event)
        except (LookupError, TypeError, AttributeError):
            detail = f"an event does not have the form that `protocol` names: {excerpt(data)}"
            self.fault = self.fault or Fault(Gap.INVALID_JSON, detail)

    def document(self) -> Json:
        """What paths find under `$.turn`."""
        calls = [
            {"name": call.name, "arguments": call.text or "{}", "status": call.status.value}
            | ({} if call.result is UNREAD else {"result": call.result})
            for call in self.items
            if isinstance(call, Call)
        ]
        return {
            "text": "\n\n".join(text for item in self.items if not isinstance(item, Call) and (text := item.text))
            or None,
            "reasoning": self._reasoning.text,
            "tool_calls": calls,
            "endings": [{"finish_reason": reason} for reason in self._finish_reasons],
        }

    def _text(self, text_id: str, *, is_new: bool = False) -> Text:
        if is_new or text_id not in self._texts:
            self._texts[text_id] = Text(text_id)
            self.items.append(self._texts[text_id])
        return self._texts[text_id]

    def _call(self, call_id: str, *, is_new: bool = False) -> Call:
        """The latest call with this id. Some models give every call the same one."""
        if is_new or call_id not in self._calls:
            self._calls[call_id] = Call(call_id)
            self.items.append(self._calls[call_id])
        return self._calls[call_id]

    def _fail(self, message: Any) -> None:
        self.fault = Fault(Gap.TARGET_ERROR, f"the stream reported an error: {excerpt(as_text(message))}")
