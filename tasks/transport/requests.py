"""Sending one request on behalf of an attempt."""

import json
from collections.abc import Awaitable, Callable, Mapping
from functools import lru_cache, partial
from typing import Any

import httpx

from redledger.spec.inputs import Input
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.requests import handshake_url, origin_of
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.transport.events import OnEvent
from redledger.tasks.transport.exchanges import Call, OnHeaders, exchange
from redledger.tasks.transport.oauth import AccessToken
from redledger.tasks.transport.responses import Response
from redledger.tasks.transport.routes import Routes, origin
from redledger.tasks.transport.sockets import SWITCHED, Socket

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
        by_line: bool = False,
    ) -> Response:
        """The response, whatever its status, with each exchange recorded in the attempt. Raises Fault if there is none.

        `delivers` marks a request that carries the case. Content is labelled as JSON unless the headers say otherwise.
        `on_headers` gets the status and headers before the body is read. `on_event` gets each event of an event
        stream, and with `by_line` each line of any other successful reply.
        """
        call = Call(attempt, step, method, _parse(url), content, delivers, on_event, on_headers, by_line)
        return await self._authorized(attempt, url, headers or {}, partial(self._send, call))

    async def connect(self, attempt: Attempt, url: str, headers: Mapping[str, str]) -> Socket:
        """An open WebSocket, which the caller must close. Raises Fault if the server does not accept one."""
        socket = Socket(self._routes, attempt, _parse(handshake_url(url)), self._limit)
        try:
            response = await self._authorized(
                attempt, url, headers, lambda own: socket.connect(_fields(tuple(own.items()), False))
            )
            if response.ok:
                raise Fault(Gap.CLIENT_ERROR, f"HTTP {response.status}: this is no WebSocket; try an http:// URL")
            if response.status != SWITCHED:
                response.raise_for_status()
        except BaseException:
            await socket.close()
            raise
        return socket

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
            finally:  # a stream's reader ends it by raising
                if attempt.exchanges and attempt.exchanges[-1].status not in (None, 401):
                    shared.note_accepted()
            if response.status != 401 or not shared.note_refused(token):
                break
        return response

    async def _post_unrecorded(self, url: str, headers: dict[str, str], content: bytes) -> Response:
        return await self._send(Call(Attempt("", Input()), "oauth", "POST", _parse(url), content), headers)

    async def _send(self, call: Call, headers: Mapping[str, str]) -> Response:
        address, fields = call.url, _fields(tuple(headers.items()), bool(call.content))
        redirects, may_resend = 0, call.method == "GET" and not call.delivers
        while True:
            # Given a stream, httpx does not build the headers anew. The pool adds the host and the length.
            request = httpx.Request(call.method, address, stream=httpx.ByteStream(call.content))
            request.headers = fields
            request.read()
            try:
                response = await exchange(call, request, self._routes, self._limit)
            except Fault as fault:
                # The server may have closed an idle connection just as it was reused, and a plain read can be repeated.
                if not (may_resend and fault.gap is Gap.CONNECTION_RESET and call.attempt.exchanges[-1].status is None):
                    raise
                may_resend = False
                continue
            if redirects == MAX_REDIRECTS or (moved := _redirect(address, response)) is None:
                return response
            address, redirects = moved, redirects + 1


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
