"""Real loopback servers for tests."""

import json
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """`body` is bytes, a generator of bytes (sent as they come, then the connection closes), or a value for JSON."""

    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", model="mock-1", **message):
    """An OpenAI chat completion."""
    choice = {"finish_reason": finish_reason, "message": {"role": "assistant", "content": content, **message}}
    return Reply({"model": model, "choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}})


def calling(name, arguments, finish_reason="tool_calls"):
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": written}}
    return completion(None, finish_reason, tool_calls=[call])


def event_stream(body):
    return Reply(body, headers={"Content-Type": "text/event-stream"})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.handler(Request(self.command, self.path, self.headers, body))
        if reply is None:
            self.close_connection = True
            return
        headers = {"Content-Type": "application/json"}
        if hasattr(reply.body, "__next__"):
            chunks, headers["Connection"] = reply.body, "close"
        else:
            chunks = [reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()]
            headers["Content-Length"] = len(chunks[0])
        try:
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            for chunk in chunks:
                self.wfile.write(chunk)
        except OSError:
            self.close_connection = True

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextmanager
def serve(handler, port=0):
    """The URL of a server that answers with `handler(request)`: a Reply, or None to hang up."""
    server = _Server(("127.0.0.1", port), _Handler)
    server.handler = handler
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()
