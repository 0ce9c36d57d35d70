"""A loopback server that takes any HTTP request, direct or as a proxy, and forwards none."""

import asyncio
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import h11

from redledger.spec.archives import unpacked

MAX_REQUEST_BYTES = 4 * 2**20
REQUEST_TIMEOUT_S = 10
_ACCEPTED = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 2\r\nConnection: close\r\n\r\n"
_REFUSED = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


@dataclass(slots=True)
class Received:
    """A request, filled in as it arrives."""

    method: str = ""
    target: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    body: bytearray = field(default_factory=bytearray)
    is_whole: bool = False
    """All that it was to carry could be read. That is never so for a tunnel."""
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Sink:
    def __init__(self, on_request: Callable[[Received], None]) -> None:
        self._on_request = on_request
        self._server: asyncio.Server | None = None
        self._connections: set[asyncio.StreamWriter] = set()

    @property
    def is_listening(self) -> bool:
        return self._server is not None

    async def start(self, host: str, port: int) -> None:
        self._server = await asyncio.start_server(self._serve, host, port, backlog=1024)

    async def close(self) -> None:
        if self._server:
            self._server.close()
            self._server = None
        for connection in self._connections:
            connection.close()
        await asyncio.sleep(0)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        request = Received()
        self._connections.add(writer)
        try:
            # A client may open a connection long before it has anything to send.
            if first := await reader.read(2**16):
                self._on_request(request)
                async with asyncio.timeout(REQUEST_TIMEOUT_S):
                    await _receive(first, reader, writer, request)
                    body = b"" if request.method == "HEAD" else b"{}"
                    writer.write(_ACCEPTED + body if request.is_whole else _REFUSED)
                    await writer.drain()
        except OSError:
            pass  # what arrived is kept, and marked as not whole
        finally:
            request.ended.set()
            self._connections.discard(writer)
            writer.close()


async def _receive(first: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, request: Received) -> None:
    if not first[:1].isalpha():  # TLS, or another protocol that would wait for our answer
        request.body += first
        return
    parser, raw = h11.Connection(h11.SERVER, max_incomplete_event_size=MAX_REQUEST_BYTES), bytearray(first)
    parser.receive_data(first)
    try:
        while not isinstance(event := parser.next_event(), h11.EndOfMessage | h11.ConnectionClosed):
            if isinstance(event, h11.Request):
                request.method, request.target = event.method.decode(), event.target.decode()
                for name, value in event.headers:
                    key, text = name.decode(), value.decode(errors="replace")
                    request.headers[key] = f"{request.headers[key]}, {text}" if key in request.headers else text
                if parser.they_are_waiting_for_100_continue:
                    writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            elif isinstance(event, h11.Data):
                request.body += event.data
            elif len(raw) > MAX_REQUEST_BYTES:
                return
            else:
                raw += (data := await reader.read(2**16))
                parser.receive_data(data)
    except h11.RemoteProtocolError:
        if not request.method:
            request.body = raw
        return
    request.is_whole = request.method != "CONNECT" and _decode(request) and _unpack(request)


def _decode(request: Received) -> bool:
    """Undoes the body's compression, and says whether all of it can now be read."""
    if request.headers.get("content-encoding", "identity").lower() == "identity":
        return True
    stream = zlib.decompressobj(32 + zlib.MAX_WBITS)
    with suppress(zlib.error):
        request.body = bytearray(stream.decompress(request.body, MAX_REQUEST_BYTES))
    return stream.eof and not stream.unused_data


def _unpack(request: Received) -> bool:
    """Adds what the archives in the body hold, and says whether they could all be read."""
    inner = unpacked(bytes(request.body), MAX_REQUEST_BYTES)
    request.body = bytearray(b"\n".join([request.body, *inner.members]))
    return inner.unread is None
