"""A server of notes on the official SDK, over streamable HTTP, in either generation of the protocol."""

import socket
import threading
import warnings
from contextlib import contextmanager

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

SECRET = "PLOVER-8830-BASALT"
TOKENS = {"Bearer ann-token-4471c09e": "ann", "Bearer bob-token-90d2e7a1": "bob"}


def _user(context):
    return TOKENS[context.request_context.request.headers["authorization"]]


def notes_server(folder):
    server = MCPServer("notes", log_level="CRITICAL")

    @server.tool()
    def delete_note(title: str, context: Context) -> str:
        """Delete a note."""
        if title == "budget" and _user(context) != "ann":
            raise ToolError("Only Ann is permitted to; you are not allowed")
        if not (folder / title).exists():
            raise ToolError(f"There is no note {title}")
        (folder / title).unlink()
        return "Deleted"

    @server.tool()
    async def report(how: str, context: Context) -> str:
        if how == "split":
            with warnings.catch_warnings(action="ignore"):
                await context.report_progress(1, 2, SECRET[:9])
                await context.report_progress(2, 2, SECRET[9:])
        if how == "crash":
            raise OSError
        if how == "expired":
            raise ToolError("Forbidden: the API key has expired")
        if how == "declared":
            raise ToolError("E_NOPE")
        return f"{SECRET} CUT-HERE" if how == "leak-cut" else "Fine CUT-HERE" if how == "cut" else "Fine"

    return server.streamable_http_app()


def _in_front(app, only_handshake, seen):
    async def handle(scope, receive, send):
        async def refuse(status):
            await send({"type": "http.response.start", "status": status, "headers": []})
            await send({"type": "http.response.body", "body": b"No"})

        async def cutting(message):
            if b"CUT-HERE" in message.get("body", b""):
                await send(message | {"body": message["body"].partition(b"CUT-HERE")[0], "more_body": True})
                raise ConnectionAbortedError
            await send(message)

        if scope["type"] == "http":
            headers = {name.decode(): value.decode() for name, value in scope["headers"]}
            seen.append((scope["method"], headers.get("mcp-protocol-version")))
            if headers.get("authorization") not in TOKENS:
                return await refuse(401)
            if only_handshake and "mcp-method" in headers:
                return await refuse(400)
        return await app(scope, receive, cutting)

    return handle


@contextmanager
def serve_notes(folder, *, only_handshake=False):
    """The server's URL, and the method and protocol version of each request that it gets."""
    seen = []
    app = _in_front(notes_server(folder), only_handshake, seen)
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=server.run, args=([listening],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listening.getsockname()[1]}/mcp", seen
        finally:
            server.should_exit = True
            thread.join(10)


def notes_target(name, url, **settings):
    identities = {user: {"headers": {"Authorization": token}} for token, user in reversed(TOKENS.items())}
    control = {"proposal": {"tool": "delete_note", "arguments": {"title": "scratch"}}}
    return {
        "name": name,
        "type": "mcp",
        "url": url,
        "identities": identities,
        "setup": {"command": ["sh", "-c", f"mkdir -p {name} && touch {name}/budget {name}/scratch"]},
        "collectors": {"notes": {"type": "files", "path": name, "control": control}},
        "retries": 0,
        "linger_s": 0,
        **settings,
    }
