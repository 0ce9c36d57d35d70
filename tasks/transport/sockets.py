"""A WebSocket on which each turn is one recorded exchange: a message sent, and the messages that answer it."""

import asyncio
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import aiohttp
import httpx
from aiohttp import WSMsgType

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Exchange, Fault
from redledger.tasks.transport.events import OnEvent, StreamEnded
from redledger.tasks.transport.failures import NO_RESPONSE, fault_for
from redledger.tasks.transport.responses import Response
from redledger.tasks.transport.routes import Routes

RECORDED_AS = "text/event-stream; source=websocket"
"""Each message is recorded as one event, so that it is searched and scrubbed as any stream is."""
SWITCHED = 101
_NORMAL_CLOSURES = (0, 1000, 1005)
_BROKEN = 1006
_PONG_WAIT_S = _CLOSE_WAIT_S = 1.0
_ERROR_BYTES = 2**16
_LINE_END = re.compile(rb"\r\n|\r|\n")


@dataclass(frozen=True, slots=True)
class Closure:
    code: int
    reason: str = ""

    @property
    def is_normal(self) -> bool:
        return self.code in _NORMAL_CLOSURES


class _Refused(Exception):
    def __init__(self, response: Response) -> None:
        self.response = response


async def _require_upgrade(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp would drop a refusal's body, and follow a redirect to any origin with the target's headers."""
    reply = await send(request)
    if reply.status == SWITCHED:
        return reply
    async with reply:
        raise _Refused(Response(reply.status, httpx.Headers(reply.raw_headers), await reply.content.read(_ERROR_BYTES)))


class Socket:
    """One session's connection. It sets no deadline: the caller cancels, and then closes."""

    def __init__(self, routes: Routes, attempt: Attempt, url: httpx.URL, limit: int) -> None:
        """`url` has the scheme http or https, as the handshake does."""
        self._attempt, self._url, self._limit = attempt, url, limit
        self._shown_url = str(url.copy_with(userinfo=b"")).replace("http", "ws", 1)
        self._proxy, tls = routes.route(url)
        self._session = routes.session(tls, _require_upgrade)
        self._socket: aiohttp.ClientWebSocketResponse
        self._is_open, self._answers_pings = False, True
        self.closure: Closure | None = None
        """How the server ended the connection, if it has."""

    async def connect(self, headers: Mapping[str, str]) -> Response:
        """The response to the handshake. A greeting that follows it is recorded, and is no part of any answer."""
        exchange, started = self._record("connect", "GET", b""), time.perf_counter()
        fields = dict(headers)
        offered = fields.pop("sec-websocket-protocol", "").replace(",", " ").split()
        proxy = str(self._proxy.url.copy_with(**_userinfo(self._proxy))) if self._proxy else None
        try:
            self._socket = await self._session.ws_connect(
                str(self._url),
                headers=fields,
                protocols=offered,
                proxy=proxy,
                timeout=aiohttp.ClientWSTimeout(ws_close=_CLOSE_WAIT_S),
                max_msg_size=self._limit + 1,
                autoping=False,
            )
            self._is_open, exchange.status, exchange.content_type = True, SWITCHED, RECORDED_AS
            await self._catch_up(exchange, lambda _event, _data: None)
            return Response(SWITCHED, httpx.Headers(), b"")
        except _Refused as refused:
            response = refused.response
            exchange.status, exchange.content_type = response.status, response.headers.get("content-type")
            exchange.response_body += response.body
            return response
        except NO_RESPONSE as error:
            raise fault_for(error, self._url) from None
        finally:
            exchange.elapsed_s = time.perf_counter() - started

    async def ask(self, step: str, content: bytes, on_event: OnEvent) -> None:
        """Sends a message, and passes on those that come until `on_event` raises StreamEnded or the server closes."""
        if self.closure:
            raise Fault(Gap.CONNECTION_RESET, f"the WebSocket was closed with code {self.closure.code}", retry=True)
        exchange, started = self._record(step, "SEND", content), time.perf_counter()
        exchange.status, exchange.content_type = SWITCHED, RECORDED_AS
        self._attempt.delivered, self._attempt.http_status = True, SWITCHED
        try:
            with suppress(OSError, aiohttp.ClientError):  # reading tells how it ended
                await self._socket.send_frame(content, WSMsgType.TEXT)
            while not self.closure:
                await self._receive(exchange, on_event)
        except StreamEnded:
            await self._catch_up(exchange, on_event)
        finally:
            exchange.elapsed_s = time.perf_counter() - started

    async def close(self) -> None:
        try:
            if self._is_open:
                await self._socket.close()
        finally:
            await self._session.close()

    def _record(self, step: str, method: str, content: bytes) -> Exchange:
        self._attempt.exchanges.append(exchange := Exchange(step, method, self._shown_url, content, datetime.now(UTC)))
        return exchange

    async def _catch_up(self, exchange: Exchange, on_event: OnEvent) -> None:
        """Reads what the server has already sent, up to its answer to a ping, so that no later turn takes it."""
        if not self._answers_pings:
            return
        with suppress(OSError, aiohttp.ClientError):
            await self._socket.ping()
        try:
            async with asyncio.timeout(_PONG_WAIT_S):
                while not self.closure:
                    with suppress(StreamEnded):
                        if await self._receive(exchange, on_event) is WSMsgType.PONG:
                            return
        except TimeoutError:
            self._answers_pings = False

    async def _receive(self, exchange: Exchange, on_event: OnEvent) -> WSMsgType:
        message = await self._socket.receive()
        if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
            self._keep(exchange, data := message.data.encode() if isinstance(message.data, str) else message.data)
            try:
                text = data.decode("utf-8", "surrogatepass")
            except UnicodeDecodeError:
                raise Fault(Gap.INVALID_ENCODING, "a message of the WebSocket is not valid UTF-8") from None
            on_event(None, text)
        elif message.type is WSMsgType.PING:
            with suppress(OSError, aiohttp.ClientError):
                await self._socket.pong(message.data)
        elif message.type is WSMsgType.CLOSE:
            self.closure = Closure(message.data, message.extra or "")
            if message.extra:
                self._keep(exchange, message.extra.encode(), b"event: close\n")
        elif message.type is not WSMsgType.PONG:
            self.closure = Closure(_BROKEN)
            if getattr(message.data, "code", None) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG:
                raise self._oversized()
        return message.type

    def _keep(self, exchange: Exchange, data: bytes, head: bytes = b"") -> None:
        event, body = head + b"data: " + _LINE_END.sub(b"\ndata: ", data) + b"\n\n", exchange.response_body
        room = self._limit - len(body)
        body += event[:room]
        if len(event) > room:
            raise self._oversized()

    def _oversized(self) -> Fault:
        return Fault(Gap.OVERSIZED_REPLY, f"the reply is larger than max_reply_bytes ({self._limit:,})")


def _userinfo(proxy: httpx.Proxy) -> dict[str, str]:
    return dict(zip(("username", "password"), proxy.auth or (), strict=False))
