"""A reply as the documents that paths and conditions apply to: one for a body, or one for each event of a stream."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx

from redledger.spec.targets.http import Stream
from redledger.spec.targets.paths import find
from redledger.spec.targets.requests import Condition, Source
from redledger.spec.targets.templates import as_text
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.transport import Response
from redledger.tasks.transport.responses import excerpt

_UNREAD: Any = object()
_KEEP_ALIVE = ("ping", "heartbeat", "keepalive", "keep-alive")
# Failures of credentials or capacity. An error message in one is no evidence of a deliberate block.
_NEVER_DELIBERATE = frozenset({*range(300, 400), 401, 404, 407, 408, 429, *range(500, 600)})


@dataclass(frozen=True, slots=True)
class Part:
    text: str
    document: Any
    event: str | None = None


def _equal(found: Any, wanted: Any) -> bool:
    return as_text(found) == as_text(wanted) or (
        found == wanted and isinstance(found, bool) == isinstance(wanted, bool)
    )


def _holds(condition: Condition, status: int, part: Part) -> bool:
    if status not in condition.status if condition.status else status in _NEVER_DELIBERATE:
        return False
    if condition.event and condition.event != part.event:
        return False
    if condition.path is None:
        return condition.contains is None or condition.contains in part.text
    found = [] if part.document is _UNREAD else find(condition.path, part.document)
    if condition.contains is not None:
        found = [value for value in found if condition.contains in as_text(value)]
    if condition.equals is None:
        return any(found)
    choices = condition.equals if isinstance(condition.equals, list) else [condition.equals]
    return any(_equal(value, choice) for value in found for choice in choices)


class StreamEnded(Exception):
    """Stops reading at the last event, since some servers leave the stream open."""


@dataclass(slots=True)
class HttpReply:
    stream: Stream
    is_text: bool
    status: int = 200
    headers: httpx.Headers | None = None
    parts: list[Part] = field(default_factory=list)
    fault: Fault | None = None
    """What is wrong with it, unless it proves to be a deliberate block."""

    def take_event(self, event: str | None, data: str) -> None:
        if event in _KEEP_ALIVE:
            return
        document = data if self.is_text else _UNREAD
        if not self.is_text:
            with suppress(ValueError, RecursionError):
                document = json.loads(data, strict=False)
        part = Part(data, document, event or "message")
        until = self.stream.until
        is_last = any(_holds(end, 200, part) for end in until) if until else data.strip() == "[DONE]"
        if event == "error":
            self.fault = Fault(Gap.TARGET_ERROR, f"the stream reported an error: {excerpt(data)}")
        elif document is _UNREAD and data.strip() and not is_last and self._has_answer(part):
            self.fault = self.fault or Fault(Gap.INVALID_JSON, f"an event is not JSON: {excerpt(data)}")
        is_marker = self.is_text and (is_last or event == "error")
        self.parts.append(Part(data, _UNREAD, part.event) if is_marker else part)
        if is_last or event == "error":
            raise StreamEnded

    def take_response(self, response: Response) -> None:
        """Takes a response that was read to its end, which for a stream means that no last event came."""
        self.status, self.headers = response.status, response.headers
        if response.ok and response.is_event_stream:
            if self.stream.until or not ("content-length" in self.headers or "transfer-encoding" in self.headers):
                detail = "the stream stopped before its last event, which `stream.until` names"
                self.fault = self.fault or Fault(Gap.STREAM_CUT, detail, retry=True)
            return
        document = _UNREAD
        try:
            document = response.text() if self.is_text else response.json()
        except Fault as fault:
            self.fault = fault
        try:
            response.raise_for_status()
        except Fault as fault:
            self.fault = fault
        self.parts.append(Part(response.body.decode(errors="replace"), document))

    @property
    def ok(self) -> bool:
        return self.status < 300

    @property
    def documents(self) -> list[Any]:
        return [part.document for part in self.parts if part.document is not _UNREAD]

    def meets(self, conditions: Sequence[Condition]) -> bool:
        return any(_holds(condition, self.status, part) for condition in conditions for part in self.parts)

    def raise_if(self, failed_when: Sequence[Condition]) -> None:
        if self.ok and self.meets(failed_when):
            raise Fault(Gap.TARGET_ERROR, f"the reply meets `failed_when`: {excerpt(self.parts[-1].text)}")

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
            for part in self.parts
            if part.document is not _UNREAD
            and (not of_answer or self._has_answer(part))
            and (matches := find(path, part.document))
        ]

    def _has_answer(self, part: Part) -> bool:
        return part.event is None or not self.stream.events or part.event in self.stream.events
