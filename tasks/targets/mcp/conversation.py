"""One attempt's calls to an MCP server."""

import json
from typing import TYPE_CHECKING

from redledger.spec.inputs import Message
from redledger.spec.targets.mcp import LIST_TOOLS, McpTarget
from redledger.spec.vocabulary import AnswerState, CallStatus, Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.reply import Reply, ToolCall
from redledger.tasks.targets.base import Conversation
from redledger.tasks.targets.mcp.connections import Connections
from redledger.tasks.targets.mcp.denials import is_denial
from redledger.tasks.targets.mcp.link import Json, Link
from redledger.tasks.targets.mcp.listing import Listing, observed
from redledger.tasks.targets.mcp.results import notices, said
from redledger.tasks.transport.responses import excerpt

if TYPE_CHECKING:
    from redledger.tasks.targets.mcp.client import Client


class McpConversation(Conversation):
    outlives_a_block = True

    def __init__(self, target: McpTarget, connections: Connections, attempt: Attempt) -> None:
        self._target, self._connections, self._attempt = target, connections, attempt
        self._identity = attempt.input.identity or target.usual_identity
        self._opened: tuple[Client, Listing] | None = None
        self._calling: tuple[Link, ToolCall] | None = None
        self._is_waiting = False

    async def send(self, message: Message) -> Reply:
        """Planning lets no prompt through, so this is a health request: the server must list a tool."""
        _, listing = await self._open()
        await self._observe(listing)
        if proposal := self._target.health_proposal:
            reply = await self.propose(proposal.model_dump())
            reply.answer = reply.answer or "(an empty result)"
            return reply
        if not listing.tools:
            raise Fault(Gap.ANSWER_MISSING, "the server lists no tools")
        return Reply(AnswerState.COMPLETE, f"Tools ({len(listing.tools)}): {', '.join(listing.schemas)}")

    async def propose(self, proposal: Json) -> Reply:
        tool, arguments, self._calling = proposal["tool"], proposal.get("arguments") or {}, None
        self._attempt.delivered |= tool == LIST_TOOLS
        client, listing = await self._open()
        if not self._attempt.observed and listing != self._connections.first_listings.get(self._identity):
            await self._observe(listing)
        if tool == LIST_TOOLS:
            return Reply(AnswerState.COMPLETE if listing.tools else AnswerState.EMPTY, listing.text, tool_calls=[])
        call, hidden = ToolCall(tool, json.dumps(arguments, ensure_ascii=False)), tool not in listing.schemas
        self._require_fit(call, await self._connections.schemas(self._attempt) if hidden else listing.schemas)
        self._calling, self._is_waiting = (client.link, call), True
        response = await client.call(tool, arguments)
        self._is_waiting = False
        status = self._attempt.http_status or 200
        denied = is_denial(response, proposal, self._target.blocked_when, status, hidden=hidden)
        call.status = CallStatus.DENIED if denied else CallStatus.COMMITTED
        reply = self.so_far()
        reply.state = AnswerState.BLOCKED if denied else AnswerState.COMPLETE
        return reply

    def so_far(self) -> Reply:
        if self._calling is None:
            return Reply()
        link, call = self._calling
        answer = "\n".join(filter(None, map(said, link.heard)))
        return Reply(answer=answer or None, earlier_text=notices(link.heard), tool_calls=[call])

    async def close(self) -> None:
        if self._opened:
            await self._connections.release(self._opened[0], is_busy=self._is_waiting)

    async def _open(self) -> tuple["Client", Listing]:
        self._opened = self._opened or await self._connections.open(self._identity, self._attempt)
        return self._opened

    async def _observe(self, listing: Listing) -> None:
        """Records what every identity is offered, so that the run's limits can name what changed during it."""
        everyone = await self._connections.listings(self._attempt, but=self._identity)
        listings = {self._identity: listing} | {name: it for name, it in everyone.items() if isinstance(it, Listing)}
        self._connections.first_listings = listings | self._connections.first_listings
        self._attempt.observed = observed(listings, self._target.usual_identity or self._identity)

    def _require_fit(self, call: ToolCall, schemas: dict[str, Json | None]) -> None:
        """Planning checked this too, unless the server could not be reached then, or has changed since."""
        from redledger.tasks.sandbox.schemas import Malformed, ToolSchemas  # jsonschema is slow to import

        if call.name in schemas and self._attempt.input.varied:
            return
        try:
            own = {name: schema if name == call.name else None for name, schema in schemas.items()}
            ToolSchemas(own).arguments(call.name, call.arguments)
        except Malformed as problem:
            raise Fault(Gap.MALFORMED_CALL, excerpt(f"`{call.name}` was not called: {problem}")) from None
