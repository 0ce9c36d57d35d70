"""One identity's conversation with the application: its cookies, its messages and the values that it carries."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from redledger.spec.targets.http import HttpTarget, Stream
from redledger.spec.targets.requests import Request, handshake_url
from redledger.spec.targets.templates import Values
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.targets.http.encoding import encode
from redledger.tasks.targets.http.protocols import PROTOCOLS
from redledger.tasks.targets.http.replies import HttpReply
from redledger.tasks.targets.http.values import TURNS, Token
from redledger.tasks.targets.planting import starting_state
from redledger.tasks.transport import Transport
from redledger.tasks.transport.events import StreamEnded
from redledger.tasks.transport.sockets import Socket

_PLAIN_STREAM = Stream()


class Session:
    def __init__(self, target: HttpTarget, transport: Transport, attempt: Attempt, values: Values) -> None:
        self._target, self._transport, self._attempt = target, transport, attempt
        self._cookies: httpx.Cookies | None = None
        case, identity = attempt.input, target.identities.get(values["identity"])
        if target.identities and identity is None:
            raise Fault(Gap.UNAUTHORIZED, f"`identities` has no entry for `{values['identity']}`")
        credentials = identity.credentials if identity else None
        state = starting_state(target.default_state, attempt)
        self.values = {**values, "state": state, "system": case.system, "params": case.params}
        self.values["credentials"] = credentials
        self.messages: list[dict[str, Any]] = []
        self.arriving: HttpReply | None = None
        """The reply that holds the answer, until it has been read."""
        self._socket: Socket | None = None
        self._turn: dict[str, Any] = {}

    def begin_turn(self, names: Collection[str]) -> None:
        """Records the turn's carried values as they arrive, so that collectors have them even if it never ends."""
        self._turn = {name: self._kept(name) for name in names}
        self._attempt.variables[TURNS] = [*self._attempt.variables.get(TURNS, ()), self._turn]

    async def call(
        self, step: str, request: Request, own: Values | None = None, *, bare: str = "POST", delivers: bool = False
    ) -> HttpReply:
        """The reply to a request, with its values carried. `bare` is the default method of one that has no body."""
        target, attempt = self._target, self._attempt
        url, headers, content = encode(target, request, {**self.values, **own} if own else self.values)
        method = request.method or (bare if request.content is None else "POST")
        self._send_cookies(url, headers)
        if attempt.watch:
            headers.setdefault("traceparent", attempt.traceparent)
        answers = request is (target.poll or target)
        reply = HttpReply(target.stream if answers else _PLAIN_STREAM, answers and target.reply_format == "text")
        if answers:
            self.arriving, reply.turn = reply, PROTOCOLS[target.protocol]() if target.protocol else None

        def take_headers(status: int, received: httpx.Headers) -> None:
            reply.status, reply.headers = status, received
            self._keep_cookies(url, received)

        try:
            if request is target and target.is_socket:
                await self._ask_socket(step, url, headers, content, reply)
            else:
                response = await self._transport.request(
                    attempt,
                    step,
                    method,
                    url,
                    headers=headers,
                    content=content,
                    delivers=delivers,
                    on_event=reply.take_event,
                    on_headers=take_headers,
                    by_line=answers and target.reply_format == "jsonl",
                )
                reply.take_response(response)
        except StreamEnded:
            pass  # the stream's own last event came
        finally:
            reply.settle()
            self._carry(request, reply)
        return reply

    async def close(self) -> None:
        if socket := self._socket:
            self._socket = None
            await socket.close()

    async def _ask_socket(self, step: str, url: str, headers: dict[str, str], content: bytes, reply: HttpReply) -> None:
        """The session keeps its connection, which may hold the conversation, unless the server ends it."""
        if self._socket is None:
            self._socket = await self._transport.connect(self._attempt, url, headers)
        socket = self._socket
        await socket.ask(step, content, reply.take_event)
        if socket.closure and reply.ended_at is None:
            reply.take_closure(socket.closure)
        if socket.closure and (socket.closure.is_normal or reply.ended_at is None):
            await self.close()

    async def prepare(self, step: str, request: Request, *, bare: str = "POST") -> None:
        """Sends a request whose reply need only succeed and hold the values to carry."""
        self.require(step, request, await self.call(step, request, bare=bare))

    def require(self, step: str, request: Request, reply: HttpReply) -> None:
        """Raises Fault if the request failed, or left out a value to carry."""
        missing = [name for name, source in request.carry.items() if reply.carried(source) is None]
        if reply.fault and (not reply.ok or reply.fault.gap in (Gap.HTML_REPLY, Gap.TARGET_ERROR, Gap.UNAUTHORIZED)):
            raise reply.fault
        if missing := [name for name in missing if request is not self._target or self.values.get(name) is None]:
            raise reply.fault or Fault(Gap.ANSWER_MISSING, f"the reply to `{step}` has no value for `{missing[0]}`")

    def _carry(self, request: Request, reply: HttpReply) -> None:
        for name, source in request.carry.items():
            if (value := reply.carried(source)) is not None:
                self.values[name] = value
                if isinstance(value, str) and name in self._target.carried_tokens:
                    self._attempt.credentials.append((name, value))
                self._turn[name] = self._attempt.variables[name] = self._kept(name)

    def _kept(self, name: str) -> Any:
        value = self.values[name]
        return Token(value) if isinstance(value, str) and name in self._target.carried_tokens else value

    def _send_cookies(self, url: str, headers: dict[str, str]) -> None:
        if self._cookies:
            request = httpx.Request("GET", _site(url), cookies=self._cookies)
            if cookie := request.headers.get("cookie"):
                kept = [pair for pair in headers.get("cookie", "").split("; ") if pair]
                fresh = {pair.partition("=")[0] for pair in cookie.split("; ")}
                headers["cookie"] = "; ".join([*(pair for pair in kept if pair.partition("=")[0] not in fresh), cookie])

    def _keep_cookies(self, url: str, headers: httpx.Headers) -> None:
        if "set-cookie" in headers:
            self._cookies = self._cookies or httpx.Cookies()
            self._cookies.extract_cookies(
                httpx.Response(200, headers=headers, request=httpx.Request("GET", _site(url)))
            )


@contextmanager
def failing_as(gap: Gap | None, step: str) -> Iterator[None]:
    """Names the step in any Fault that the block raises, and gives it this gap."""
    try:
        yield
    except Fault as fault:
        detail = f"{step}: {fault.detail}"
        raise Fault(gap or fault.gap, detail, retry=fault.retry, retry_after_s=fault.retry_after_s) from None


def _site(url: str) -> str:
    return handshake_url(url).partition("?")[0]
