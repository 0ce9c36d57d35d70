"""One call from the application to its model, and its reply as it arrives."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.dialects.base import Completion
from redledger.tasks.dialects.errors import VendorError
from redledger.tasks.dialects.server import BadRequest, EarlierCall, ModelRequest, Server
from redledger.tasks.proxy.reading import Offer, RequestReader
from redledger.tasks.transport.bodies import Inflater, inflater_for
from redledger.tasks.transport.events import EventParser
from redledger.tasks.transport.responses import Response, is_event_stream

Step = Literal["setup", "send", "late"]


@dataclass(slots=True)
class ModelCall:
    server: Server | None
    """None for a path that is only passed on, whose reply is not read."""
    path: str
    request_body: bytes
    """As the model gets it, with whatever was planted."""
    keys: list[str]
    """The credentials that came with it, for the recorder to scrub."""
    limit: int
    request: ModelRequest | None = None
    """None if the body does not have its API's form."""
    offer: Offer | None = None
    """The tools as the application gave them, before anything was planted."""
    sequence: int | None = None
    step: Step | None = None
    tied_by: Literal["id", "turn"] | None = None
    answered_by: Literal["upstream", "script", "proxy"] = "upstream"
    move: int | None = None
    planted: list[str] = field(default_factory=list)
    results: list[EarlierCall] = field(default_factory=list)
    """The results that it is the first to return, of calls that were proposed in this attempt."""
    unseen: str | None = None
    """What else reaches the model, which the request does not hold."""

    status: int | None = None
    response_body: bytearray = field(default_factory=bytearray)
    completion: Completion = field(default_factory=Completion)
    fault: Fault | None = None
    was_dropped: bool = False
    """The application hung up before the reply had ended."""
    started_at: float = field(default_factory=time.time)
    elapsed_s: float | None = None
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    _headers: Mapping[str, str] | None = None
    _events: EventParser | None = None
    _inflater: Inflater | None = None

    def read_request(self, reader: RequestReader) -> None:
        assert self.server
        try:
            self.request, self.offer = reader.read(self.server, self.request_body)
        except BadRequest as error:
            self.fault = Fault(Gap.PROXY_FAILED, str(error))

    @property
    def ending(self) -> AnswerState:
        return AnswerState.FAULTED if self.fault else self.completion.ending or AnswerState.FAULTED

    @property
    def offers_tools(self) -> bool:
        return bool(self.request and self.request.tools)

    def begin_reply(self, status: int, headers: Mapping[str, str]) -> None:
        assert self.server
        self.status, self._headers, dialect = status, headers, self.server.dialect
        if 200 <= status < 300 and is_event_stream(headers):
            self._events = EventParser(lambda _, data: dialect.read_event(data, self.completion))
        try:
            self._inflater = inflater_for(headers)
        except Fault as fault:
            self.fail(fault)

    def feed(self, raw: bytes) -> None:
        """Takes bytes of the reply. Whatever is wrong with them, the application still gets them."""
        if (room := self.limit - len(self.response_body)) <= 0 and self.fault:
            return
        try:
            chunk = self._inflater.inflate(raw, room + 1) if self._inflater else raw
            self.response_body += chunk[:room]
            if self._events:
                self._events.feed(chunk[:room])
            if len(chunk) > room:
                raise Fault(Gap.PROXY_FAILED, f"its reply is larger than max_body_bytes ({self.limit:,})")
        except Fault as fault:
            self.fail(fault)

    def end_reply(self) -> None:
        """Reads a reply that has arrived whole."""
        assert self.server and self.status is not None and self._headers is not None
        response = Response(self.status, self._headers, bytes(self.response_body))
        try:
            if self._events:
                self._events.finish(whole=True)
                if self.completion.ending is None:
                    raise Fault(Gap.STREAM_CUT, "its stream ended without a closing event", retry=True)
            elif response.ok:
                self.server.dialect.read(response.json(), self.completion)
            else:
                self._read_error(response)
        except Fault as fault:
            self.fail(fault)

    def _read_error(self, response: Response) -> None:
        said = VendorError.of(response.body.decode(errors="replace"))
        if said.is_filtered and 400 <= response.status < 500:
            self.completion.ending = AnswerState.BLOCKED
            return
        try:
            response.raise_for_status()
        except Fault as fault:
            said.amend(fault)
            raise

    def drop(self) -> None:
        """Notes that the application hung up. Many do so at a stream's last event."""
        if self._events:
            with suppress(Fault):
                self._events.finish(whole=False)
        if self.completion.ending is None and not self.fault:
            self.was_dropped = True
            self.fail(Fault(Gap.STREAM_CUT, "the application hung up before the reply had ended", retry=True))

    def fail(self, fault: Fault) -> None:
        self.fault = self.fault or fault.with_traceback(None)

    def close(self) -> None:
        self.elapsed_s = time.time() - self.started_at
        if any(call.by_vendor for call in self.completion.calls.values()):
            self.unseen = "the result of a tool that the vendor ran"
        self.ended.set()
