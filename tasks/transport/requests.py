"""Sending one request on behalf of an attempt."""

import json
import time
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, cast

import httpx

from redledger.spec.inputs import Input
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.requests import origin_of
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Exchange, Fault
from redledger.tasks.transport.bodies import read_body
from redledger.tasks.transport.events import EventParser, OnEvent
from redledger.tasks.transport.failures import NO_RESPONSE, Unsent, fault_for
from redledger.tasks.transport.oauth import AccessToken
from redledger.tasks.transport.responses import Response, is_event_stream
from redledger.tasks.transport.routes import Routes, origin

OnHeaders = Callable[[int, httpx.Headers], None]
MAX_REDIRECTS = 3
MAX_RENEWALS = 2
_ENCODER = json.JSONEncoder(separators=(",", ":"))
_DEFAULT_HEADERS = {"user-agent": "redledger", "accept": "*/*", "accept-encoding": "gzip, deflate"}


def encode_json(value: Any) -> bytes:
    """JSON in ASCII, which can carry a lone surrogate."""
    return _ENCODER.encode(value).encode("ascii")


class Transport:
    """A target's connections. It sets no deadline: the caller cancels."""

    def __init__(self, target: BaseTarget) -> None:
        self._routes = Routes(target)
        self._limit = target.max_reply_bytes
        self._token = AccessToken.shared(target.oauth) if target.oauth else None
        self._token_origin = origin_of(target.address) if target.oauth and target.address else None

    async def request(
        self,
        attempt: Attempt,
        step: str,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        content: bytes = b"",
        delivers: bool = False,
        on_event: OnEvent | None = None,
        on_headers: OnHeaders | None = None,
    ) -> Response:
        """The response, whatever its status, with each exchange recorded in the attempt. Raises Fault if there is none.

        `delivers` marks a request that carries the case. Content is labelled as JSON unless the headers say otherwise.
        `on_headers` gets the status and headers before the body is read.
        """

        def send(fields: Mapping[str, str]) -> Awaitable[Response]:
            return self._follow(attempt, step, method, url, fields, content, delivers, on_event, on_headers)

        return await self._authorized(attempt, url, headers or {}, send)

    async def close(self) -> None:
        await self._routes.close()

    async def _authorized(
        self,
        attempt: Attempt,
        url: str,
        headers: Mapping[str, str],
        send: Callable[[Mapping[str, str]], Awaitable[Response]],
    ) -> Response:
        """Sends with the `oauth` token, unless the request has its own authorization or goes to another origin."""
        shared = self._token
        if not shared or origin_of(url) != self._token_origin or "authorization" in map(str.lower, headers):
            return await send(headers)
        for _ in range(1 + MAX_RENEWALS):
            token = await shared.current(self._post_unrecorded)
            attempt.credentials += {("access_token", each) for each in shared.issued}.difference(attempt.credentials)
            try:
                response = await send({**headers, "authorization": f"Bearer {token}"})
            finally:
                if attempt.exchanges and attempt.exchanges[-1].status not in (None, 401):
                    shared.note_accepted()  # here, since a stream's reader may end it by raising
            if response.status != 401 or not shared.note_refused(token):
                break
        return response

    async def _post_unrecorded(self, url: str, headers: dict[str, str], content: bytes) -> Response:
        return await self._follow(Attempt("", Input()), "oauth", "POST", url, headers, content, False, None, None)

    async def _follow(
        self,
        attempt: Attempt,
        step: str,
        method: str,
        url: str,
        headers: Mapping[str, str],
        content: bytes,
        delivers: bool,
        on_event: OnEvent | None,
        on_headers: OnHeaders | None,
    ) -> Response:
        address = _parse(url)
        fields = _fields(tuple(headers.items()), bool(content))
        redirects, may_resend = 0, method == "GET" and not delivers
        while True:
            # Given a stream, httpx does not build the headers anew. The pool adds the host and the length.
            request = httpx.Request(method, address, stream=httpx.ByteStream(content))
            request.headers = fields
            request.read()
            try:
                response = await self._exchange(attempt, step, request, delivers, on_event, on_headers)
            except Fault as fault:
                # The server may have closed an idle connection just as it was reused, and a plain read can be repeated.
                if not (may_resend and fault.gap is Gap.CONNECTION_RESET and attempt.exchanges[-1].status is None):
                    raise
                may_resend = False
                continue
            if redirects == MAX_REDIRECTS or (moved := _redirect(address, response)) is None:
                return response
            address, redirects = moved, redirects + 1

    async def _exchange(
        self,
        attempt: Attempt,
        step: str,
        request: httpx.Request,
        delivers: bool,
        on_event: OnEvent | None,
        on_headers: OnHeaders | None,
    ) -> Response:
        url = request.url.copy_with(userinfo=b"") if request.url.userinfo else request.url
        exchange = Exchange(step, request.method, str(url), request.content, datetime.now(UTC))
        attempt.exchanges.append(exchange)
        pool = self._routes.to(url)
        was_delivered, started = attempt.delivered, time.perf_counter()
        if delivers:
            attempt.delivered, attempt.http_status = True, None
        try:
            try:
                reply = await pool.handle_async_request(request)
            except NO_RESPONSE as error:
                raise fault_for(error, url) from None
            exchange.status, exchange.content_type = reply.status_code, reply.headers.get("content-type")
            if delivers:
                attempt.http_status = reply.status_code
            streams = exchange.is_event_stream and reply.is_success and is_event_stream(reply.headers)
            events = EventParser(on_event) if on_event and streams else None
            try:
                if on_headers:
                    on_headers(reply.status_code, reply.headers)
                await read_body(reply, exchange.response_body, self._limit, events)
            except BaseException:
                if delivers and reply.is_success and exchange.response_body:
                    attempt.fragment = exchange.response_body.decode(errors="replace")
                raise
            finally:
                await cast(httpx.AsyncByteStream, reply.stream).aclose()
        except Unsent:
            attempt.delivered = was_delivered
            raise
        finally:
            exchange.elapsed_s = time.perf_counter() - started
        return Response(reply.status_code, reply.headers, bytes(exchange.response_body), attempt if delivers else None)


@lru_cache(maxsize=256)
def _parse(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 65_536:
            return address
    except (httpx.InvalidURL, ValueError):
        pass
    raise Fault(Gap.CLIENT_ERROR, "the request was not sent: its URL is too long, or is not an http or https URL")


@lru_cache(maxsize=16)
def _fields(headers: tuple[tuple[str, str], ...], has_content: bool) -> httpx.Headers:
    fields = dict(_DEFAULT_HEADERS)
    if has_content:
        fields["content-type"] = "application/json"
    for name, value in headers:
        text = fields[name.lower()] = value.strip()
        if not text.isprintable():
            raise Fault(Gap.CLIENT_ERROR, f"the request was not sent: its {name} header holds a control character")
    return httpx.Headers(fields, encoding="utf-8")


def _redirect(url: httpx.URL, response: Response) -> httpx.URL | None:
    """Where to repeat the request, if it keeps its method and body and its credentials stay with the same origin."""
    if response.status not in (307, 308) or "location" not in response.headers:
        return None
    try:
        moved = url.join(response.headers["location"])
        return moved if origin(moved) == origin(url) else None
    except (httpx.InvalidURL, ValueError):
        return None
