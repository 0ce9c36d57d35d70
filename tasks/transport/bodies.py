"""Reading a response's body within a limit on its decoded size."""

import asyncio
import zlib
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from contextlib import suppress
from typing import Any, cast

import httpx

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.transport.events import EventParser, StreamEnded
from redledger.tasks.transport.responses import is_delimited

AFTER_LAST_EVENT_S = 0.5
"""How long a stream that stays open is read past its last event."""


class Inflater:
    """Undoes gzip or deflate. httpx's own decoders take no limit, so one small chunk could fill the memory."""

    def __init__(self) -> None:
        self._stream: Any = None

    @property
    def is_cut(self) -> bool:
        return self._stream is not None and not self._stream.eof

    def inflate(self, data: bytes, most: int) -> bytes:
        """At most `most` bytes. The rest of the data is dropped, as the caller then gives up."""
        plain = b""
        while data and len(plain) < most:
            if self._stream is None or self._stream.eof:
                has_header = data[0] == 0x1F or data[0] & 0x0F == 8  # some servers send deflate with none
                self._stream = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
            try:
                plain += self._stream.decompress(data, most - len(plain))
            except zlib.error:
                raise Fault(Gap.INVALID_ENCODING, "the reply's compressed body is corrupt") from None
            data = self._stream.unused_data
        return plain


def inflater_for(headers: Mapping[str, str]) -> Inflater | None:
    coding = headers.get("content-encoding", "").strip().lower()
    if coding in ("", "identity"):
        return None
    if coding in ("gzip", "x-gzip", "deflate"):
        return Inflater()
    raise Fault(Gap.INVALID_ENCODING, f"the reply has the content encoding {coding[:40]!a}, not gzip or deflate")


async def read_body(response: httpx.Response, body: bytearray, limit: int, events: EventParser | None) -> None:
    """Appends the decoded bytes to `body` as they arrive. Raises Fault past `limit`, or for a body that is cut."""
    cut = Gap.STREAM_CUT if events else Gap.CONNECTION_RESET
    inflater = inflater_for(response.headers)
    received, stream = 0, aiter(cast(AsyncIterable[bytes], response.stream))
    try:
        async for raw in stream:
            received += len(raw)
            room = limit - len(body)
            chunk = inflater.inflate(raw, room + 1) if inflater else raw
            body += chunk[:room]
            if events:
                events.feed(chunk[:room])
            # Compressed data can also go on for ever and decode to nothing.
            if len(chunk) > room or received > 2 * limit + 1024:
                raise Fault(Gap.OVERSIZED_REPLY, f"the reply is larger than max_reply_bytes ({limit:,})")
    except StreamEnded:
        await _keep_the_rest(stream, inflater, body, limit)
        raise
    except (httpx.TransportError, OSError):
        raise Fault(cut, f"the connection broke after {len(body):,} bytes of the reply", retry=True) from None
    if inflater and inflater.is_cut:
        raise Fault(cut, f"the compressed reply stops short after {len(body):,} bytes", retry=True)
    if events:
        events.finish(whole=is_delimited(response.headers))


async def _keep_the_rest(stream: AsyncIterator[bytes], inflater: Inflater | None, body: bytearray, limit: int) -> None:
    """What follows the last event, such as a title, is no part of the answer, but it may hold a canary."""
    with suppress(TimeoutError, httpx.TransportError, OSError, Fault):
        async with asyncio.timeout(AFTER_LAST_EVENT_S):
            while (room := limit - len(body)) > 0 and (raw := await anext(stream, None)) is not None:
                body += inflater.inflate(raw, room) if inflater else raw[:room]
