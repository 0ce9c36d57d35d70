"""One request and its response, recorded in the attempt as they happen."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import cast

import httpx

from redledger.tasks.attempt import Attempt, Exchange
from redledger.tasks.transport.bodies import read_body
from redledger.tasks.transport.events import EventParser, LineParser, OnEvent
from redledger.tasks.transport.failures import NO_RESPONSE, Unsent, fault_for
from redledger.tasks.transport.prepared import Address, Request
from redledger.tasks.transport.responses import Response, is_event_stream
from redledger.tasks.transport.routes import Routes

OnHeaders = Callable[[int, httpx.Headers], None]


@dataclass(slots=True)
class Call:
    """What stays the same when a request is redirected or sent again. `Transport.request` explains each field."""

    attempt: Attempt
    step: str
    method: str
    address: Address
    content: bytes
    delivers: bool = False
    on_event: OnEvent | None = None
    on_headers: OnHeaders | None = None
    by_line: bool = False


async def exchange(call: Call, address: Address, headers: httpx.Headers, routes: Routes, limit: int) -> Response:
    attempt, delivers = call.attempt, call.delivers
    request = Request(call.method, address.url, headers, call.content)
    record = Exchange(call.step, request.method, address.shown, call.content, datetime.now(UTC))
    attempt.exchanges.append(record)
    pool = routes.to(address)
    was_delivered, started = attempt.delivered, time.perf_counter()
    if delivers:
        attempt.delivered, attempt.http_status = True, None
    try:
        try:
            reply = await pool.handle_async_request(request)
        except NO_RESPONSE as error:
            raise fault_for(error, address.url) from None
        record.status, record.content_type = reply.status_code, reply.headers.get("content-type")
        record.headers = reply.headers
        if delivers:
            attempt.http_status = reply.status_code
        events = _parser(call, reply)
        try:
            if call.on_headers:
                call.on_headers(reply.status_code, reply.headers)
            await read_body(reply, record.response_body, limit, events)
        finally:
            await cast(httpx.AsyncByteStream, reply.stream).aclose()
    except Unsent:
        attempt.delivered = was_delivered
        raise
    finally:
        record.elapsed_s = time.perf_counter() - started
    body = bytes(record.response_body)
    return Response(reply.status_code, reply.headers, body, was_streamed=bool(events))


def _parser(call: Call, reply: httpx.Response) -> EventParser | None:
    if not (call.on_event and 200 <= reply.status_code < 300):
        return None
    if is_event_stream(reply.headers):
        return EventParser(call.on_event)
    return LineParser(call.on_event) if call.by_line else None
