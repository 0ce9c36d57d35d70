"""A target's sessions with its server: one for each attempt over HTTP, and one process for each identity over stdio."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from redledger.spec.extras import require_extra
from redledger.spec.targets.mcp import McpIdentity, McpTarget
from redledger.spec.targets.templates import render_headers
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.targets.http.values import attempt_values
from redledger.tasks.targets.mcp.link import Json
from redledger.tasks.targets.mcp.listing import Listing
from redledger.tasks.targets.mcp.stdio import StdioLink
from redledger.tasks.targets.mcp.streamable import HttpLink
from redledger.tasks.transport import Transport

if TYPE_CHECKING:
    from redledger.tasks.targets.mcp.client import Client

REQUIREMENT = "mcp>=2.4,<3"


class Connections:
    def __init__(self, target: McpTarget, folder: Path) -> None:
        """Raises InputError if the SDK is not installed."""
        require_extra("mcp", "mcp.shared.dispatcher", REQUIREMENT)
        from redledger.tasks.targets.mcp.client import Client

        self._target, self._folder, self._new_client = target, folder, Client
        self._identities: dict[str | None, McpIdentity] = dict(target.identities.items()) or {None: McpIdentity()}
        self._transports = {
            name: Transport(target.model_copy(update={"oauth": identity.oauth or target.oauth}))
            for name, identity in self._identities.items()
            if target.url
        }
        self._processes: dict[str | None, Client] = {}
        self._handshake = False
        self.first_listings: dict[str | None, Listing] = {}
        """What each identity was offered when this process first recorded it."""

    async def open(self, identity: str | None, attempt: Attempt, prefix: str = "") -> tuple["Client", Listing]:
        """A session, which the caller must release, and what the server now offers in it. Raises Fault."""
        client = await self._client(identity, attempt)
        try:
            listing = await client.listing(handshake=self._handshake, prefix=prefix)
        except BaseException:
            self._handshake = False
            await self.release(client, is_busy=True)
            raise
        self._handshake = client.shook_hands
        return client, listing

    async def release(self, client: "Client", *, is_busy: bool) -> None:
        """A process is kept for the next attempt, unless it `is_busy` and would answer this one there."""
        if is_busy or isinstance(client.link, HttpLink):
            await client.link.close()

    async def listings(self, attempt: Attempt, but: str | None = "") -> dict[str | None, Listing | Fault]:
        """What each identity is offered. That is no part of the attempt's case, so no check reads it."""
        found: dict[str | None, Listing | Fault] = {}
        for identity in (each for each in self._identities if each != but):
            try:
                client, found[identity] = await self.open(identity, attempt, "collect:")
                await self.release(client, is_busy=False)
            except Fault as fault:
                found[identity] = fault
        return found

    async def schemas(self, attempt: Attempt) -> dict[str, Json | None]:
        """Of every tool that any identity is offered."""
        listings = [each for each in (await self.listings(attempt)).values() if isinstance(each, Listing)]
        return {name: schema for listing in listings for name, schema in listing.schemas.items()}

    async def close(self) -> None:
        processes = (client.link.close() for client in self._processes.values())
        await asyncio.gather(*processes, *(transport.close() for transport in self._transports.values()))

    async def _client(self, name: str | None, attempt: Attempt) -> "Client":
        target, identity = self._target, self._identities.get(name)
        if identity is None:
            raise Fault(Gap.UNAUTHORIZED, f"`identities` has no entry for `{name}`")
        if target.url:
            values = attempt_values(target, attempt) | {"identity": name}
            headers = render_headers(target.headers, values) | render_headers(identity.headers, values)
            return self._new_client(HttpLink(self._transports[name], target.url, headers, attempt))
        client = self._processes.get(name)
        if not (client and isinstance(client.link, StdioLink) and client.link.is_running):
            if client:
                await client.link.close()
            link = StdioLink(target.command or (), target.env | identity.env, self._folder, target.max_reply_bytes)
            client = self._processes[name] = self._new_client(link)
        client.link.attempt = attempt
        return client
