"""An MCP server over streamable HTTP, for one attempt."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

import httpx

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.targets.mcp.link import CALL, Json, Link, answers, response_to
from redledger.tasks.transport import Response, Transport, encode_json

_SESSION, _VERSION = "mcp-session-id", "mcp-protocol-version"
_ACCEPT = {"accept": "application/json, text/event-stream"}
_AFTER_RESULT_S = 0.25
_CLOSING_S = 2.0
_MOST_RESPONSES = 20
_WITH_RPC_ERRORS = (400, 403)


class HttpLink(Link):
    def __init__(self, transport: Transport, url: str, headers: Mapping[str, str], attempt: Attempt) -> None:
        super().__init__()
        self._transport, self._url, self._headers, self.attempt = transport, url, {**_ACCEPT, **headers}, attempt
        self._session: dict[str, str] = {}
        self._version: dict[str, str] = {}

    async def ask(self, step: str, request: Json, headers: Mapping[str, str]) -> Json:
        self.heard = []
        found: list[Json] = []
        responses: list[asyncio.Task[None]] = []
        rest = asyncio.timeout(None)

        def take(event: str | None, data: str) -> None:
            for message in self._hear(data):
                if answers(message, request) and not found:
                    found.append(message)
                    rest.reschedule(asyncio.get_running_loop().time() + _AFTER_RESULT_S)  # some streams stay open
                elif (response := response_to(message)) and len(responses) < _MOST_RESPONSES:
                    responses.append(asyncio.create_task(self.tell("respond", response, self._version)))

        try:
            async with rest:
                reply = await self._transport.request(
                    self.attempt,
                    step,
                    "POST",
                    self._url,
                    headers=self._with(headers),
                    content=encode_json(request),
                    delivers=step == CALL,
                    on_event=take,
                    on_headers=self._note_session,
                )
        except (Fault, TimeoutError) as error:
            if not found or (isinstance(error, Fault) and error.gap is not Gap.STREAM_CUT):
                raise
        finally:
            for task in responses:
                task.cancel()
            await asyncio.gather(*responses, return_exceptions=True)
        return found[0] if found else self._in_body(reply, request, is_call=step == CALL)

    async def tell(self, step: str, message: Json, headers: Mapping[str, str]) -> None:
        own, content = self._with(headers), encode_json(message)
        reply = await self._transport.request(self.attempt, step, "POST", self._url, headers=own, content=content)
        reply.raise_for_status()

    async def close(self) -> None:
        if self._session:
            headers, self._session = self._with(self._version), {}
            with suppress(Fault, TimeoutError):
                async with asyncio.timeout(_CLOSING_S):
                    await self._transport.request(
                        self.attempt, "teardown:session", "DELETE", self._url, headers=headers
                    )

    def _with(self, headers: Mapping[str, str]) -> dict[str, str]:
        own = {name.lower(): value for name, value in headers.items()}
        self._version = {_VERSION: own[_VERSION]} if _VERSION in own else {}
        return self._headers | self._session | own

    def _note_session(self, status: int, headers: httpx.Headers) -> None:
        if _SESSION in headers and status < 300:
            self._session = {_SESSION: headers[_SESSION]}

    def _in_body(self, reply: Response, request: Json, *, is_call: bool) -> Json:
        """The response in a reply that was no stream. A call that is forbidden in a working session gets an error."""
        if reply.was_streamed:
            raise Fault(Gap.STREAM_CUT, "the event stream ended before the result", retry=True)
        text = reply.body.decode(errors="replace")
        found = [message for message in self._hear(text) if answers(message, request)]
        if found and reply.ok:
            return found[0]
        if is_call and reply.status in _WITH_RPC_ERRORS and found and "error" in found[0] and found[0].get("id"):
            return found[0]
        if is_call and reply.status == 403:
            return {"id": request["id"], "error": {"code": reply.status, "message": f"Forbidden: {text}"}}
        reply.raise_for_status()
        reply.json()
        raise Fault(Gap.ANSWER_MISSING, "the reply is no JSON-RPC response; check that `url` is the MCP endpoint")
