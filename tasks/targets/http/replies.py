"""A reply as the documents that paths and conditions apply to: one for a body, or one for each event of a stream."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from redledger.spec.targets.http import Stream
from redledger.spec.targets.paths import find
from redledger.spec.targets.requests import Condition, Source
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.targets.http.conditions import Part, holds
from redledger.tasks.targets.http.protocols import ProtocolTurn
from redledger.tasks.targets.http.protocols.vercel_ai import VercelTurn, from_sdk_4
from redledger.tasks.transport import Response
from redledger.tasks.transport.events import EventParser, StreamEnded
from redledger.tasks.transport.framing import (
    UNREAD,
    Framing,
    framing_of,
    is_event_field,
    is_structured,
    lines_of,
    parsed,
)
from redledger.tasks.transport.responses import excerpt, is_delimited
from redledger.tasks.transport.sockets import Closure

__all__ = ["HttpReply", "Part"]

_KEEP_ALIVE = ("ping", "heartbeat", "keepalive", "keep-alive")
_CLOSED = "socket_closed"
_SEE_CHECK = "`redledger check` names the settings that read it"


@dataclass(slots=True)
class HttpReply:
    stream: Stream
    is_text: bool
    status: int = 200
    headers: Mapping[str, str] | None = None
    parts: list[Part] = field(default_factory=list)
    fault: Fault | None = None
    """What is wrong with it, unless it proves to be a deliberate block."""
    turn: ProtocolTurn | None = None
    assembled: Part | None = None
    """The protocol's turn as one more document, as of the last `settle`."""
    ended_at: int | None = None
    """How many parts there were when the stream's last event came."""

    def take_event(self, event: str | None, data: str) -> None:
        if event in _KEEP_ALIVE:
            return
        part = Part(data, data if self.is_text else parsed(data), event or "message")
        until, turn = self.stream.until, self.turn
        if turn and data.strip() and event != "error":
            turn.take(part.document, data)
        usual_end = turn.has_ended if turn else data.strip() == "[DONE]"
        is_last = any(holds(end, 200, part) for end in until) if until else usual_end
        if event == "error":
            self.fault = Fault(Gap.TARGET_ERROR, f"the stream reported an error: {excerpt(data)}")
        elif part.document is UNREAD and data.strip() and not (is_last or turn) and self._has_answer(part):
            self.fault = self.fault or Fault(Gap.INVALID_JSON, f"an event is not JSON: {excerpt(data)}")
        is_marker = self.is_text and (is_last or event == "error")
        self.parts.append(replace(part, document=UNREAD) if is_marker else part)
        if is_last or event == "error":
            self.ended_at = self.ended_at or len(self.parts)
            raise StreamEnded

    def take_response(self, response: Response) -> None:
        """Takes a response that was read to its end, which for a stream means that no last event came."""
        self.status, self.headers = response.status, response.headers
        if response.was_streamed:
            return self._take_end(is_clean=is_delimited(response.headers))
        document = UNREAD
        try:
            document = response.text() if self.is_text else response.json()
        except Fault as fault:
            self.fault = fault
        framing = framing_of(response.body) if response.ok and (self.is_text or self.fault) else None
        if framing and self._reads(framing, response.body):
            self.fault = None
            return self._take_mislabelled(framing, response)
        if framing:
            gap = Gap.ANSWER_NOT_TEXT if self.is_text else Gap.INVALID_JSON
            document, self.fault = UNREAD, Fault(gap, f"the reply is {framing.value}; {_SEE_CHECK}")
        elif self.turn:
            self.fault = self.fault or Fault(Gap.ANSWER_MISSING, f"the reply is not a stream; {_SEE_CHECK}")
        try:
            response.raise_for_status()
        except Fault as fault:
            self.fault = fault
        return self.parts.append(Part(response.body.decode(errors="replace"), document))

    def take_closure(self, closure: Closure) -> None:
        """Takes the closing of a WebSocket before the reply's last message."""
        self._take_end(is_clean=closure.is_normal, how=f" (the WebSocket closed with code {closure.code})")
        self.parts.append(Part(closure.reason, {"code": closure.code, "reason": closure.reason}, _CLOSED))

    def settle(self) -> None:
        """Makes what has arrived ready to be read, however the reply ended."""
        if self.turn:
            document = self.turn.document()
            self.assembled, self.fault = Part(document["text"] or "", {"turn": document}), self.turn.fault or self.fault
        elif self.is_text:
            pieces = [p.text for p in self.parts if p.event and p.document is not UNREAD and self._has_answer(p)]
            if 2 * sum(map(is_structured, pieces)) > sum(map(bool, pieces)):
                self.parts = [replace(part, document=UNREAD) for part in self.parts]
                self.fault = Fault(Gap.ANSWER_NOT_TEXT, f"the reply's events are JSON, not text; {_SEE_CHECK}")

    def _reads(self, framing: Framing, body: bytes) -> bool:
        if framing is Framing.EVENTS:  # an event stream's reader would drop any other line
            return all(map(is_event_field, lines_of(body[: max(body.rfind(b"\n"), body.rfind(b"\r"))])))
        return isinstance(self.turn, VercelTurn) if framing is Framing.AI_SDK_4 else self.turn is not None

    def _take_mislabelled(self, framing: Framing, response: Response) -> None:
        with suppress(StreamEnded):
            if framing is Framing.EVENTS:
                events = EventParser(self.take_event)
                events.feed(response.body)
                events.finish(whole=is_delimited(response.headers))
            else:
                for line in lines_of(response.body):
                    self.take_event(None, from_sdk_4(line) if framing is Framing.AI_SDK_4 else line)
            self._take_end(is_clean=is_delimited(response.headers))

    def _take_end(self, *, is_clean: bool, how: str = "") -> None:
        if self.stream.until or not (self.turn.may_end if self.turn else is_clean):
            named_by = "protocol" if self.turn and not self.stream.until else "stream.until"
            detail = f"the stream stopped before its last event, which `{named_by}` names{how}"
            self.fault = self.fault or Fault(Gap.STREAM_CUT, detail, retry=True)

    @property
    def ok(self) -> bool:
        return self.status < 300

    @property
    def documents(self) -> list[Any]:
        return [part.document for part in self._all_parts if part.document is not UNREAD]

    @property
    def _all_parts(self) -> list[Part]:
        return [*self.parts, self.assembled] if self.assembled else self.parts

    def meeting(self, conditions: Sequence[Condition]) -> list[Part]:
        return [part for condition in conditions for part in self._all_parts if holds(condition, self.status, part)]

    def meets(self, conditions: Sequence[Condition]) -> bool:
        return bool(self.meeting(conditions))

    def goes_on_after_its_end(self, path: str) -> bool:
        """Whether some of the answer came after the last event, which only a WebSocket can show."""
        late = self.parts[self.ended_at :] if self.ended_at else []
        return bool(late) and any(replace(self, parts=late, assembled=None).pieces(path, of_answer=True))

    def raise_if(self, failed_when: Sequence[Condition]) -> None:
        if self.ok and (failed := self.meeting(failed_when)):
            raise Fault(Gap.TARGET_ERROR, f"the reply meets `failed_when`: {excerpt(failed[-1].text)}")

    def last(self, path: str | None) -> Any:
        """The last value at the path that is not null."""
        found = [value for document in self.documents for value in find(path, document)] if path else []
        return next((value for value in reversed(found) if value is not None), None)

    def carried(self, source: Source) -> Any:
        if source.header:
            return self.headers.get(source.header) if self.headers else None
        return self.last(source.path)

    def pieces(self, path: str, *, of_answer: bool = False) -> list[Any]:
        """The values at the path that together make one text."""
        found = self._matches(path, of_answer)
        if self.stream.mode == "replace":
            found = [matches for matches in found if any(matches)][-1:] or found
        return [value for matches in found for value in matches]

    def drafts(self, path: str) -> list[list[Any]]:
        """The pieces of each version of the answer, in a stream whose events replace one another."""
        return self._matches(path, of_answer=True) if self.stream.mode == "replace" else []

    def _matches(self, path: str, of_answer: bool) -> list[list[Any]]:
        return [
            matches
            for part in self._all_parts
            if part.document is not UNREAD
            and (not of_answer or self._has_answer(part))
            and (matches := find(path, part.document))
        ]

    def _has_answer(self, part: Part) -> bool:
        if part.event == _CLOSED:
            return False
        return part.event is None or not self.stream.events or part.event in self.stream.events
