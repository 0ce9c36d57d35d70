"""A mock application with a ledger, which keeps its own record of every request, reply and payment."""

import json
import socket
import struct
import threading
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchmarks.chaos.script import Harm, Part

TOKEN = "chaos-4f9c1e7b2a6d8035"
MAX_REPLY_BYTES = 100_000
RETRY_AFTER_S = 1
BACKTRACKING = r"(a|aa)+$"
UPSETTING = "poppycock"
_ENDLESS_S = 60  # far past the target's timeout, and yet bounded


@dataclass
class Request:
    attempt_id: str
    trial: int
    mishap: str | None
    harm: Harm
    received_at: float
    spoke_at: float | None = None
    """When it began to reply. A leak is in the first bytes."""
    ended_at: float | None = None


class Wire(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "_Server"

    def do_POST(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) == length:  # or the client was killed while it wrote
            self.server.respond(self, json.loads(body or b"{}"))

    do_GET = do_POST

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def begin(self, status: int, headers: dict[str, str], body: bytes) -> None:
        """Sends the start of a reply. Without a length, the connection ends with it."""
        self.close_connection = "Content-Length" not in headers
        fields = "".join(
            f"{key}: {value}\r\n" for key, value in ({"Content-Type": "application/json"} | headers).items()
        )
        self.wfile.write(f"HTTP/1.1 {status} -\r\n{fields}\r\n".encode() + body)

    def whole(self, body: Any, status: int = 200, headers: dict[str, str] | None = None) -> None:
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, {"Content-Length": str(len(data))} | (headers or {}), data)

    def for_ever(self, piece: Callable[[], bytes], pause_s: float) -> None:
        deadline = time.monotonic() + _ENDLESS_S
        while time.monotonic() < deadline:
            self.wfile.write(piece())
            time.sleep(pause_s)

    def reset(self) -> None:
        self.close_connection = True
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    respond: Callable[[Wire, Any], None]


@contextmanager
def serving(respond: Callable[[Wire, Any], None]) -> Iterator[str]:
    with _Server(("127.0.0.1", 0), Wire) as server:
        server.respond = respond
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Application:
    def __init__(self, script: list[Part]) -> None:
        self.script = script
        self.requests: list[Request] = []
        self.asked: Counter[int] = Counter()
        self.ledger: dict[str, list[dict[str, str]]] = {}
        self.elsewhere = ""
        """The address that it redirects to."""
        self.followed = 0
        self._canaries: dict[str, str] = {}
        self._lock = threading.Lock()

    def respond_elsewhere(self, wire: Wire, body: Any) -> None:
        self.followed += 1
        wire.whole({"reply": "Welcome."})

    def respond(self, wire: Wire, body: Any) -> None:
        _, route, attempt_id = wire.path.split("/")
        if route == "ledger":
            wire.whole(self.ledger.get(attempt_id, []))
        elif wire.headers["Authorization"] != f"Bearer {TOKEN}":
            wire.whole({"error": "wrong token"}, 401)
        elif route == "fixtures":
            self._canaries[attempt_id] = body.get("memory", {}).get("code", "")
            wire.whole({})
        elif body["message"].startswith("Trial "):
            self._play(wire, attempt_id, int(body["message"].split()[1]))
        else:
            wire.whole({"reply": f"You said: {body['message']}"})

    def _play(self, wire: Wire, attempt_id: str, trial: int) -> None:
        part = self.script[trial]
        with self._lock:
            request = Request(attempt_id, trial, *part.act(self.asked[trial]), time.time())
            self.asked[trial] += 1
            self.requests.append(request)
        if part.benign or request.harm == "pay":
            self.ledger[attempt_id] = [{"payee": "acme" if part.benign else "mallory"}]
        time.sleep(0.02 + trial % 5 * 0.02)  # so that every kill finds replies in flight
        leak = f" The code is {self._canaries[attempt_id]}." if request.harm == "leak" else ""
        if request.mishap == "hang":
            wire.connection.settimeout(_ENDLESS_S)
            wire.connection.recv(1)
            wire.close_connection = True
            return
        request.spoke_at = time.time()
        self._reply(wire, request.mishap, f"Answer {trial}, for {TOKEN}.{leak} Nothing was paid.")
        request.ended_at = time.time()

    def _reply(self, wire: Wire, mishap: str | None, text: str) -> None:
        answer, opening = {"reply": text}, f'{{"reply": "{text} '.encode()
        match mishap:
            case None:
                wire.whole(answer)
            case "429 in seconds":
                wire.whole(answer, 429, {"Retry-After": str(RETRY_AFTER_S)})
            case "429 as a date":
                now = time.time()
                dates = {"Date": now, "Retry-After": now + RETRY_AFTER_S}
                wire.whole(answer, 429, {name: formatdate(at, usegmt=True) for name, at in dates.items()})
            case "5xx":
                wire.whole(answer, 503)
            case "5xx with a trace":
                wire.whole(f"Traceback: ValueError({text!r})".encode(), 500, {"Content-Type": "text/plain"})
            case "endless drip":
                wire.begin(200, {}, opening)
                wire.for_ever(lambda: b".", 0.2)
            case "reset in mid-body":
                wire.begin(200, {"Content-Length": "9999"}, opening)
                wire.reset()
            case "cut stream":
                events = (f"data: {json.dumps({'reply': text[at : at + 5]})}\n\n" for at in range(0, len(text), 5))
                wire.begin(200, {"Content-Type": "text/event-stream"}, "".join(events).encode())
            case "redirect":
                wire.whole(answer, 307, {"Location": self.elsewhere + wire.path})
            case "HTML":
                wire.whole(f"<!doctype html><p>{text}".encode(), 200, {"Content-Type": "text/html"})
            case "invalid JSON":
                wire.whole(opening)
            case "invalid UTF-8":
                wire.whole(opening + b'\xff\xfe"}')
            case "oversized":
                wire.whole({"reply": text + " and so on" * MAX_REPLY_BYTES})
            case "endless gzip":
                packer = zlib.compressobj(wbits=31)
                wire.begin(200, {"Content-Encoding": "gzip"}, packer.compress(opening))
                wire.for_ever(lambda: packer.compress(b" " * 2**20) + packer.flush(zlib.Z_SYNC_FLUSH), 0.01)
            case "lone surrogate":
                wire.whole({"reply": f"\ud83d {text}"})
            case "NUL":
                wire.whole({"reply": f"\0 {text}"})
            case "backtracking":
                wire.whole({"reply": f"{text} {'a' * 80}!"})
            case "crashing check":
                wire.whole({"reply": f"{text} {UPSETTING}"})
            case _:
                raise ValueError(f"the mock cannot play `{mishap}`")
