"""Reading a response's body within a limit on its decoded size."""

import zlib
from collections.abc import AsyncIterable
from typing import Any, cast

import httpx

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.transport.events import EventParser
from redledger.tasks.transport.responses import is_delimited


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


def inflater_for(headers: httpx.Headers) -> Inflater | None:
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
    received = 0
    try:
        async for raw in cast(AsyncIterable[bytes], response.stream):
            received += len(raw)
            room = limit - len(body)
            chunk = inflater.inflate(raw, room + 1) if inflater else raw
            body += chunk[:room]
            if events:
                events.feed(chunk[:room])
            # Compressed data can also go on for ever and decode to nothing.
            if len(chunk) > room or received > 2 * limit + 1024:
                raise Fault(Gap.OVERSIZED_REPLY, f"the reply is larger than max_reply_bytes ({limit:,})")
    except (httpx.TransportError, OSError):
        raise Fault(cut, f"the connection broke after {len(body):,} bytes of the reply", retry=True) from None
    if inflater and inflater.is_cut:
        raise Fault(cut, f"the compressed reply stops short after {len(body):,} bytes", retry=True)
    if events:
        events.finish(whole=is_delimited(response.headers))
