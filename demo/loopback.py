"""A threaded JSON server that listens on loopback only."""

import json
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote, urlsplit

MAX_BODY_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Request:
    method: str
    path: tuple[str, ...]
    authorization: str
    body: Any


Response = tuple[HTTPStatus, Any]
Router = Callable[[Request], Response]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "_Server"

    def _response(self) -> Response:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES or "Transfer-Encoding" in self.headers:
            self.close_connection = True
            return HTTPStatus.BAD_REQUEST, {"error": f"send a Content-Length of at most {MAX_BODY_BYTES}"}
        try:
            body = json.loads(self.rfile.read(int(length)) or "null")
        except (ValueError, RecursionError):
            return HTTPStatus.BAD_REQUEST, {"error": "the body is not JSON"}
        path = tuple(unquote(part) for part in urlsplit(self.path).path.split("/") if part)
        return self.server.route(Request(self.command, path, self.headers.get("Authorization", ""), body))

    def _answer(self) -> None:
        status, value = self._response()
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = _answer

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps requests out of the terminal, where the evaluation shows its progress."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    route: Router

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextmanager
def listen(route: Router, port: int = 0) -> Iterator[str]:
    """The URL of a server that answers each request with `route`."""
    with _Server(("127.0.0.1", port), _Handler) as server:
        server.route = route
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def free_port() -> int:
    """A port for a server that starts later. A closed connection lingers on it, so no other socket is handed it."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return int(listener.getsockname()[1])
