"""The HTTP server at which an application's base URL points."""

import asyncio
import hmac
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from aiohttp import web

from redledger.spec.canaries import letters_of
from redledger.spec.errors import InputError
from redledger.spec.secrets import SHORTEST
from redledger.spec.targets.base import BaseTarget
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.dialects.base import Call
from redledger.tasks.dialects.server import Server, server_for
from redledger.tasks.dialects.server.openai import openai_error
from redledger.tasks.observed import stable
from redledger.tasks.proxy.answers import in_form
from redledger.tasks.proxy.calls import ModelCall
from redledger.tasks.proxy.reading import RequestReader
from redledger.tasks.proxy.tying import Ties
from redledger.tasks.proxy.upstream import Upstream
from redledger.tasks.proxy.watch import Watch
from redledger.tasks.transport import encode_json

STAND_IN = "This is redledger's proxy, answering in the model's place."
_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)  # a malformed request is logged with its headers


class ProxyServer:
    def __init__(self, target: BaseTarget, slots: int) -> None:
        assert target.model_proxy
        self._target, self._settings = target, target.model_proxy
        self.ties = Ties(slots)
        self.untied: list[ModelCall] = []
        """Calls that belong to no attempt, until they are journalled."""
        self.under_way: dict[int, ModelCall] = {}
        """Late and untied calls, which are journalled only once they end."""
        self._upstream: Upstream | None = None
        self._has_tools: dict[str, bool] = {}
        """For each system prompt of an application that has tools, whether any request with it offered them."""
        self._keys: list[str] = []
        self._reader = RequestReader()
        server = web.Server(
            self._handle, request_factory=self._request, access_log=None, logger=_SILENT, handler_cancellation=True
        )
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)

    def _request(self, *parts: Any) -> web.BaseRequest:
        message, payload, protocol, writer, task = parts
        limit = self._settings.max_body_bytes + 1
        return web.BaseRequest(message, payload, protocol, writer, task, task.get_loop(), client_max_size=limit)

    async def start(self) -> None:
        """Raises InputError if the address cannot be listened on."""
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, *self._settings.host_and_port, backlog=1024).start()
        except OSError as error:
            await self._runner.cleanup()
            raise InputError(
                f"`model_proxy` cannot listen on {self._settings.listen} ({error.strerror})",
                place=f"target `{self._target.name}`",
                fix="Stop what listens there, such as another run, or give each target a port of its own.",
            ) from None
        if self._settings.upstream:
            self._upstream = Upstream(self._settings.upstream, self._target.ca_file)

    async def close(self) -> None:
        await self._runner.cleanup()
        if self._upstream:
            await self._upstream.close()

    @contextmanager
    def watching(self, attempt: Attempt, keep_late: Callable[[ModelCall], None], *, is_health: bool) -> Iterator[None]:
        """Ties calls to the attempt. `keep_late` gets those that come after the block has ended."""
        watch = attempt.watch = Watch(self._target, attempt, keep_late, is_health=is_health)
        _hide(self._keys, attempt)
        self.ties.open(watch)
        try:
            yield
        finally:
            self.ties.close(watch)
            if is_health and any(call.offers_tools for call in watch.calls):
                for request in filter(None, (call.request for call in watch.calls)):
                    system = stable(request.system)
                    self._has_tools[system] = bool(request.tools) or self._has_tools.get(system, False)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        path = request.rel_url.raw_path
        if token := self._settings.token:
            given, slash, rest = path[1:].partition("/")
            if not hmac.compare_digest(given.encode(errors="replace"), token.encode()):
                return _error(None, 401, "the base URL must start with the proxy's token, as in /TOKEN/v1")
            path = slash + rest
        if not request.raw_path.startswith("/") or ".." in unquote(path).replace("\\", "/").split("/"):
            return _error(None, 400, "the proxy forwards only to paths under its `upstream`")
        server = server_for(path) if request.method == "POST" else None
        try:
            if request.headers.get("upgrade", "").lower() == "websocket":
                return self._refuse(server, 400, "it does not relay WebSockets; have the application use HTTP")
            if (request.content_length or 0) > self._settings.max_body_bytes:
                raise web.HTTPRequestEntityTooLarge(0, 0)
            if request.headers.get("expect", "").lower() == "100-continue":
                await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                request.writer.output_size = 0  # the response has not begun
            body = await request.read()
            if server or body:
                return await self._call(request, server, path, body)
            return await self._pass_on(request, path, body)
        except web.HTTPRequestEntityTooLarge:
            return self._refuse(server, 413, f"a request is over max_body_bytes ({self._settings.max_body_bytes:,})")
        except Fault as fault:
            return _error(server, 502, fault.detail) if server else self._refuse(None, 502, fault.detail)
        except ConnectionError:
            raise  # the application hung up
        except Exception as error:
            return self._refuse(server, 500, f"it raised {type(error).__name__}")

    def _refuse(self, server: Server | None, status: int, problem: str) -> web.Response:
        """The application may carry on without the reply, so what it then says is no evidence."""
        self.ties.doubt(Fault(Gap.PROXY_FAILED, f"the proxy turned a request away: {problem}"))
        return _error(server, status, problem)

    async def _pass_on(self, request: web.BaseRequest, path: str, body: bytes) -> web.StreamResponse:
        if self._upstream is None:
            return _error(None, 404, "the proxy has no `upstream` to pass this path on to")
        return await self._upstream.relay(request, path, body, None)

    async def _call(
        self, request: web.BaseRequest, server: Server | None, path: str, body: bytes
    ) -> web.StreamResponse:
        keys = [value.split()[-1] for name in _KEY_HEADERS if (value := request.headers.get(name, "").strip())]
        self._keys = keys or self._keys
        call = ModelCall(server, path, body, keys, self._settings.max_body_bytes)
        if server:
            call.read_request(self._reader)
        head = b"\n".join([request.raw_path.encode(errors="replace"), *(value for _, value in request.raw_headers)])
        watch, call.tied_by = self.ties.find(head, body, is_needed=bool(server)) or (None, None)
        try:
            if watch:
                _hide(keys, watch.attempt)
                watch.take(call)
            if watch is None or call.step == "late":
                self.under_way[id(call)] = call
            if server:
                return await self._answer(request, call, watch)
            call.answered_by = "upstream" if self._upstream else "proxy"
            response = await self._pass_on(request, path, body)
            call.status, call.completion.ending = (
                response.status,
                AnswerState.COMPLETE if response.status < 400 else None,
            )
            return response
        except Fault as fault:
            call.fail(fault)
            raise
        except (asyncio.CancelledError, ConnectionError):
            call.drop()
            raise
        finally:
            call.close()
            self.under_way.pop(id(call), None)
            if watch is None:
                self.untied.append(call)
            elif call.step == "late":
                watch.keep_late(call)

    async def _answer(self, request: web.BaseRequest, call: ModelCall, watch: Watch | None) -> web.StreamResponse:
        asked, is_scripted = call.request, bool(watch and watch.script and call.step != "setup")
        if watch and asked and is_scripted:
            is_aside = self._has_tools.get(stable(asked.system)) is False
            if played := watch.play(call, is_aside=is_aside):
                call.answered_by, call.move = "script", played.move
                if played.move is None:
                    return _made_up(call, *in_form(asked, played.text))
                return _made_up(call, played.text, [played.call] if played.call else [])
        # Once a scripted attempt has ended, a real model must not carry its conversation on.
        if self._upstream and not (is_scripted and call.step == "late" and call.offers_tools):
            return await self._upstream.relay(request, call.path, call.request_body, call)
        call.answered_by = "proxy"
        return (
            _made_up(call, *in_form(asked, STAND_IN))
            if asked
            else _error(call.server, 400, "the request cannot be read")
        )


def _hide(keys: list[str], attempt: Attempt) -> None:
    """Has the recorder scrub the keys, but for one that would take the attempt's id or a canary with it."""
    for key in keys:
        if ("model_key", key) in attempt.credentials:
            continue
        sought = [letters_of(text) for text in (attempt.id, *attempt.canaries.values()) if len(text) >= SHORTEST]
        if not any(each in (letters := letters_of(key)) or letters in each for each in sought):
            attempt.credentials.append(("model_key", key))


def _made_up(call: ModelCall, text: str, calls: list[Call]) -> web.Response:
    server, request = call.server, call.request
    assert server and request
    if request.stream:
        kind, body = "text/event-stream", b"".join(server.events(request, text, calls))
    else:
        kind, body = "application/json", encode_json(server.reply(request, text, calls))
    call.begin_reply(200, {"content-type": kind})
    call.feed(body)
    call.end_reply()
    return web.Response(body=body, content_type=kind)


def _error(server: Server | None, status: int, problem: str) -> web.Response:
    error = server.error if server else openai_error
    return web.json_response(error(status, f"redledger's proxy: {problem}"), status=status)
