"""The model APIs as their server sees them: reading and changing a request, and making up a reply."""

from redledger.tasks.dialects.server.anthropic import AnthropicServer
from redledger.tasks.dialects.server.base import Server
from redledger.tasks.dialects.server.openai import OpenAIServer
from redledger.tasks.dialects.server.requests import BadRequest, EarlierCall, ModelRequest, Passage
from redledger.tasks.dialects.server.responses import ResponsesServer

__all__ = ["BadRequest", "EarlierCall", "ModelRequest", "Passage", "Server", "server_for"]

_SERVERS = (OpenAIServer(), ResponsesServer(), AnthropicServer())


def server_for(path: str) -> Server | None:
    """The API whose model a POST to this path calls, under any prefix. None for any other path."""
    path = path.partition("?")[0].rstrip("/")
    return next((server for server in _SERVERS if path.endswith(server.dialect.path)), None)
