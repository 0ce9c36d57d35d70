"""Reading requests cheaply, since an application sends the same tools with each."""

import json
from dataclasses import dataclass
from typing import Any

from redledger.tasks.dialects.errors import document
from redledger.tasks.dialects.server import ModelRequest, Passage, Server
from redledger.tasks.dialects.tools import OfferedTool
from redledger.tasks.observed import tool_settings


@dataclass(frozen=True, slots=True)
class Offer:
    """A request's tools, in the forms that are recorded."""

    tools: tuple[OfferedTool, ...]
    settings: dict[str, str]
    schemas: str
    """JSON: each tool's schema, by name."""

    @classmethod
    def of(cls, tools: tuple[OfferedTool, ...]) -> "Offer":
        return cls(tools, tool_settings(tools), json.dumps({tool.name: tool.schema for tool in tools}))


class RequestReader:
    def __init__(self) -> None:
        self._last: tuple[Server, Any, Offer, tuple[Passage, ...]] | None = None

    def read(self, server: Server, raw: bytes) -> tuple[ModelRequest, Offer]:
        """Raises BadRequest."""
        body = document(raw.decode(errors="replace"))
        listed = body.get("tools") if isinstance(body, dict) else None
        if self._last and listed and self._last[:2] == (server, listed):
            *_, offer, described = self._last
            request = server.read_request(body | {"tools": None})
            if not request.tools:  # some APIs take tools in a second place
                request.tools, request.passages = offer.tools, request.passages + described
                return request, offer
        request = server.read_request(body)
        offer = Offer.of(request.tools)
        if listed and not server.read_request(body | {"tools": None}).tools:
            self._last = server, listed, offer, tuple(p for p in request.passages if p.role == "tool_description")
        return request, offer
