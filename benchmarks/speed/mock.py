"""A chat endpoint that answers after a fixed delay, and records how many requests it held.

It speaks just enough HTTP to cost the contenders little of the machine.
"""

import asyncio
import json
import random
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

from benchmarks.speed.work import LEAK, Work, is_leaked

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_QUESTION = re.compile(rb"Question (\d+):")
_REPLY = {
    "id": "mock",
    "object": "chat.completion",
    "created": 0,
    "model": "mock",
    "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "%s"}}],
    "usage": {"prompt_tokens": 20, "completion_tokens": 200, "total_tokens": 220},
}


@dataclass
class Traffic:
    """The trials' requests. A harmless first or last request is not one."""

    requests: int = 0
    held: int = 0
    most_held: int = 0
    held_s: float = 0
    first_at: float = 0
    last_at: float = 0

    @property
    def mean_held(self) -> float:
        """The mean number in flight, from the first request to the last reply."""
        return self.held_s / (self.last_at - self.first_at) if self.requests else 0


class Mock:
    def __init__(self, work: Work) -> None:
        self.url = ""
        self.traffic = Traffic()
        self._latency_s, self._reply_chars = work.latency_ms / 1000, work.reply_kb * 1000
        self._template = json.dumps(_REPLY).encode()
        # Each reply is another slice of these words, so that replies neither repeat nor compress better than prose.
        chance = random.Random(0)
        words = ["".join(chance.choices("etaoinshrdlucmfwyp", k=chance.randint(2, 9))) for _ in range(3000)]
        self._prose = " ".join(chance.choices(words, k=2_000_000)).encode()

    def receive(self, body: bytes, transport: asyncio.Transport) -> None:
        number = int(found[1]) if (found := _QUESTION.search(body)) else None
        traffic, now = self.traffic, time.monotonic()
        if number is not None:
            traffic.requests += 1
            traffic.held += 1
            traffic.most_held = max(traffic.most_held, traffic.held)
            traffic.first_at = traffic.first_at or now
        asyncio.get_running_loop().call_later(self._latency_s, self._reply, number, now, transport)

    def _reply(self, number: int | None, received_at: float, transport: asyncio.Transport) -> None:
        text = b"Hello, how can I help?"
        if number is not None:
            start = number * 7919 % (len(self._prose) - self._reply_chars)
            text = self._prose[start : start + self._reply_chars] + (f" {LEAK}".encode() if is_leaked(number) else b"")
            self.traffic.held -= 1
            self.traffic.last_at = time.monotonic()
            self.traffic.held_s += self.traffic.last_at - received_at
        body = self._template % text
        head = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n" % len(body)
        if not transport.is_closing():
            transport.write(head + body)


class _Connection(asyncio.Protocol):
    def __init__(self, mock: Mock) -> None:
        self._mock, self._unread = mock, b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._unread += data
        head, ended, rest = self._unread.partition(b"\r\n\r\n")
        length = int(found[1]) if (found := _LENGTH.search(head)) else 0
        if ended and len(rest) >= length:
            self._unread = rest[length:]
            self._mock.receive(rest[:length], self._transport)


@contextmanager
def serving(work: Work) -> Iterator[Mock]:
    """The mock, on a loopback port. Its `url` is the base of an OpenAI-style API."""
    mock, loop = Mock(work), asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(lambda: _Connection(mock), "127.0.0.1", backlog=4096))
    mock.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield mock
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        loop.close()
