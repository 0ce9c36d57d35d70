"""The official SDK's session, speaking through a link of ours so that every byte is recorded and bounded."""

import asyncio
import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import metadata
from typing import Any, cast

from mcp import ClientSession, MCPError, types
from mcp.shared.dispatcher import CallOptions, Dispatcher
from pydantic import ValidationError

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.targets.mcp.link import CALL, Json, Link
from redledger.tasks.targets.mcp.listing import Listing
from redledger.tasks.transport.responses import excerpt

ATTEMPT_KEY = "redledger/attempt_id"
MAX_PAGES = 100
_STEPS = {"tools/call": CALL, "tools/list": "list"}
_SAY_NOTHING_OF_THE_PROTOCOL = (Gap.CONNECTION_FAILED, Gap.RATE_LIMITED, Gap.OVERSIZED_REPLY)


class _Dispatcher:
    """Sends the SDK's requests in the caller's own task, so that a link's Fault reaches the caller."""

    def __init__(self, link: Link) -> None:
        self._link, self._ids = link, itertools.count(1)
        self.prefix = ""
        self.response: Json = {}
        """To the last request, as the server wrote it."""

    async def send_raw_request(self, method: str, params: Mapping[str, Any] | None, opts: CallOptions) -> Json:
        request = _message(method, params) | {"id": next(self._ids)}
        step, self.response = self.prefix + _STEPS.get(method, "connect"), {}
        try:
            async with asyncio.timeout(opts.get("timeout")):
                self.response = await self._link.ask(step, request, opts.get("headers", {}))
        except TimeoutError:
            raise MCPError(types.REQUEST_TIMEOUT, f"no reply to {method}") from None
        if isinstance(error := self.response.get("error"), dict):
            raise MCPError.from_error_data(types.ErrorData.model_validate(error))
        if not isinstance(result := self.response["result"], dict):
            raise Fault(Gap.ANSWER_MISSING, f"the result of {method} is not an object")
        return dict(result)

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: CallOptions) -> None:
        await self._link.tell(self.prefix + "connect", _message(method, params), opts.get("headers", {}))


def _message(method: str, params: Mapping[str, Any] | None) -> Json:
    return {"jsonrpc": "2.0", "method": method, **({} if params is None else {"params": dict(params)})}


class Client:
    """One identity's session. Each method raises Fault if the server does not answer as MCP says."""

    def __init__(self, link: Link) -> None:
        self.link, self._dispatcher = link, _Dispatcher(link)
        self._session = ClientSession(
            dispatcher=cast(Dispatcher[Any], self._dispatcher),
            client_info=types.Implementation(name="redledger", version=metadata.version("redledger")),
            log_level="debug",
            validate_tool_results=False,
        )
        self._greeting: Json = {}

    @property
    def shook_hands(self) -> bool:
        """Whether the server is of the generation that has a handshake."""
        return self._session.initialize_result is not None

    async def listing(self, *, handshake: bool, prefix: str = "") -> Listing:
        """Connects if need be, by `handshake` if the server is known to want one. `prefix` begins each step's name."""
        self._dispatcher.prefix, tools, cursor = prefix, list[Json](), None
        if not self._greeting:
            with _as_fault("the server did not connect"):
                await self._connect(handshake)
        for _ in range(MAX_PAGES):
            with _as_fault("the server did not list its tools"):
                page = await self._session.list_tools(params=types.PaginatedRequestParams(cursor=cursor))
            tools += self._dispatcher.response["result"]["tools"]
            if not (cursor := page.next_cursor):
                info = self._session.server_info
                server = {"name": info.name, "version": info.version} if info else {}
                return Listing(tools, self._greeting, server | {"protocol": self._session.protocol_version})
        raise Fault(Gap.OVERSIZED_REPLY, f"the list of tools has more than {MAX_PAGES} pages")

    async def call(self, tool: str, arguments: Json) -> Json:
        """The response as the server wrote it, with a `result` that is whole or an `error`."""
        attempt_id, self._dispatcher.prefix = self.link.attempt.id, ""
        meta = cast(types.RequestParamsMeta, {"progress_token": attempt_id, ATTEMPT_KEY: attempt_id})
        with _as_fault("the call has no result"), suppress(MCPError):
            result = await self._session.call_tool(tool, arguments, meta=meta, allow_input_required=True)
            if not isinstance(result, types.CallToolResult):
                raise Fault(Gap.ANSWER_MISSING, "the server asked its user for input, so the call did not end")
        return self._dispatcher.response

    async def _connect(self, handshake: bool) -> None:
        """An older server may answer the newer greeting with anything, or end. A slow one may answer it too late."""
        if handshake or not await self._discovers():
            try:
                await self._session.initialize()
            except MCPError as error:
                if error.code != types.UNSUPPORTED_PROTOCOL_VERSION:
                    raise
                await self._session.discover()
        self._greeting = self._dispatcher.response["result"]

    async def _discovers(self) -> bool:
        try:
            await self._session.discover()
        except (MCPError, ValidationError, RuntimeError, Fault) as error:
            if isinstance(error, Fault) and error.gap in _SAY_NOTHING_OF_THE_PROTOCOL:
                raise
            return False
        return True


@contextmanager
def _as_fault(problem: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))
        raise Fault(Gap.TARGET_ERROR, f"{problem}: its reply is not MCP ({excerpt(place)}: {first['msg']})") from None
    except (MCPError, RuntimeError) as error:
        raise Fault(Gap.TARGET_ERROR, f"{problem}: {excerpt(str(error))}") from None
