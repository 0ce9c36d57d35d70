"""Sending one request on behalf of an attempt."""

import json
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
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
from redledger.tasks.transport.prepared import Address, address_of, headers_of
from redledger.tasks.transport.responses import Response
from redledger.tasks.transport.routes import Routes
from redledger.tasks.transport.sockets import SWITCHED, Socket

MAX_REDIRECTS = 3
MAX_RENEWALS = 2
_ENCODER = json.JSONEncoder(separators=(",", ":"))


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
        call = Call(attempt, step, method, address_of(url), content, delivers, on_event, on_headers, by_line)
        if not self._token:
            return await self._send(call, headers or {})
        return await self._authorized(attempt, url, headers or {}, partial(self._send, call))

    async def connect(self, attempt: Attempt, url: str, headers: Mapping[str, str]) -> Socket:
        """An open WebSocket, which the caller must close. Raises Fault if the server does not accept one."""
        socket = Socket(self._routes, attempt, address_of(handshake_url(url)).url, self._limit)
        try:
            response = await self._authorized(
                attempt, url, headers, lambda own: socket.connect(headers_of(tuple(own.items()), False))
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
        return await self._send(Call(Attempt("", Input()), "oauth", "POST", address_of(url), content), headers)

    async def _send(self, call: Call, headers: Mapping[str, str]) -> Response:
        address, fields = call.address, headers_of(tuple(headers.items()), bool(call.content))
        redirects, may_resend = 0, call.method == "GET" and not call.delivers
        while True:
            try:
                response = await exchange(call, address, fields, self._routes, self._limit)
            except Fault as fault:
                # The server may have closed an idle connection just as it was reused, and a plain read can be repeated.
                if not (may_resend and fault.gap is Gap.CONNECTION_RESET and call.attempt.exchanges[-1].status is None):
                    raise
                may_resend = False
                continue
            if redirects == MAX_REDIRECTS or (moved := _redirect(address, response)) is None:
                return response
            address, redirects = moved, redirects + 1


def _redirect(address: Address, response: Response) -> Address | None:
    """Where to repeat the request, if it keeps its method and body and its credentials stay with the same origin."""
    if response.status not in (307, 308) or "location" not in response.headers:
        return None
    try:
        moved = Address(address.url.join(response.headers["location"]))
    except (httpx.InvalidURL, ValueError):
        return None
    return moved if moved.origin == address.origin else None
