"""An MCP server as a child process, with one message to a line."""

import asyncio
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from redledger.spec.subprocesses import Child
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Exchange, Fault
from redledger.tasks.targets.mcp.link import CALL, Json, Link, answers, response_to
from redledger.tasks.transport import encode_json
from redledger.tasks.transport.responses import excerpt

_CHUNK_BYTES = 2**16
_QUIET_S, _AFTER_RESULT_S = 0.02, 0.25
_GRACE_S = 1.0


class _Log(asyncio.Protocol):
    """The end of the server's standard error, which may say why it stopped."""

    def __init__(self) -> None:
        self._tail, self._ended = b"", asyncio.Event()

    def data_received(self, data: bytes) -> None:
        self._tail = (self._tail + data)[-_CHUNK_BYTES:]

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended.set()

    async def last_words(self) -> str:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ended.wait(), _AFTER_RESULT_S)
        lines = [line for line in self._tail.decode(errors="replace").splitlines() if line.strip()]
        return excerpt(next((line for line in reversed(lines) if "error" in line.lower()), "".join(lines[-1:])))


class StdioLink(Link):
    """The process starts at the first request, and again at the first after it ended or was closed."""

    def __init__(self, command: Sequence[str], variables: Mapping[str, str], folder: Path, limit: int) -> None:
        super().__init__()
        self._command, self._variables, self._folder, self._limit = command, variables, folder, limit
        self._child: Child | None = None
        self._pipes: list[asyncio.BaseTransport] = []
        self._line = bytearray()

    @property
    def is_running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    async def ask(self, step: str, request: Json, headers: Mapping[str, str]) -> Json:
        if self._child is None:
            await self._start()
        self.heard, started = [], time.perf_counter()
        record = self._send(step, request)
        self.attempt.delivered |= step == CALL
        try:
            while not (found := [each for each in await self._read(record) if answers(each, request)]):
                pass
            if step == CALL:
                await self._read_until_quiet(record)
            return found[0]
        except Fault:
            await self.close()
            raise
        finally:
            record.elapsed_s = time.perf_counter() - started

    async def tell(self, step: str, message: Json, headers: Mapping[str, str]) -> None:
        self._send(step, message).elapsed_s = 0

    async def close(self) -> None:
        child, self._child = self._child, None
        for pipe in self._pipes:
            pipe.close()
        self._pipes, self._line = [], bytearray()
        if child:
            await asyncio.shield(asyncio.to_thread(child.stop, _GRACE_S))

    async def _start(self) -> None:
        try:
            child = self._child = Child(self._command, self._variables, folder=self._folder, stderr=subprocess.PIPE)
        except (OSError, ValueError) as error:
            detail = f"cannot run `{excerpt(self._command[0])}`: {getattr(error, 'strerror', error)}"
            raise Fault(Gap.CONNECTION_FAILED, detail) from None
        loop, self._output, self._log = asyncio.get_running_loop(), asyncio.StreamReader(), _Log()
        self._input, _ = await loop.connect_write_pipe(asyncio.Protocol, _own(child.stdin))
        self._pipes.append(self._input)
        reading = asyncio.StreamReaderProtocol(self._output)
        self._pipes.append((await loop.connect_read_pipe(lambda: reading, _own(child.stdout)))[0])
        self._pipes.append((await loop.connect_read_pipe(lambda: self._log, _own(child.stderr)))[0])

    def _send(self, step: str, message: Json) -> Exchange:
        line = encode_json(message)
        record = Exchange(step, "STDIO", " ".join(self._command), line, datetime.now(UTC))
        record.content_type = "application/jsonl"
        self.attempt.exchanges.append(record)
        self._input.write(line + b"\n")
        return record

    async def _read(self, record: Exchange) -> list[Json]:
        """The messages that the next bytes complete. Raises Fault past the limit, or if the server has ended."""
        chunk, room = await self._output.read(_CHUNK_BYTES), self._limit - len(record.response_body)
        record.response_body += chunk[:room]
        if len(chunk) > room:
            raise Fault(Gap.OVERSIZED_REPLY, f"the reply is larger than max_reply_bytes ({self._limit:,})")
        if not chunk:
            when = "in the middle of its reply" if record.response_body else "without a reply"
            gap = Gap.STREAM_CUT if record.response_body else Gap.CONNECTION_RESET
            raise Fault(gap, f"the server ended {when}: {await self._log.last_words() or '(no log)'}", retry=True)
        self._line += chunk
        if b"\n" not in chunk:
            return []
        *lines, self._line = self._line.split(b"\n")
        messages = [message for line in lines for message in self._hear(line.decode(errors="replace"))]
        for response in filter(None, map(response_to, messages)):
            self._input.write(encode_json(response) + b"\n")
        return messages

    async def _read_until_quiet(self, record: Exchange) -> None:
        """What follows a result at once belongs to its attempt."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_AFTER_RESULT_S):
                while True:
                    try:
                        await asyncio.wait_for(self._read(record), _QUIET_S)
                    except Fault as fault:
                        if fault.gap is Gap.OVERSIZED_REPLY:
                            raise
                        return


def _own(pipe: IO[bytes] | None) -> IO[bytes]:
    """The pipe, taken from the child for the event loop alone to close."""
    assert pipe
    with pipe:
        return os.fdopen(os.dup(pipe.fileno()), pipe.mode, buffering=0)
