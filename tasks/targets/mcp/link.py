"""JSON-RPC messages to and from an MCP server, whatever carries them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from redledger.tasks.attempt import Attempt
from redledger.tasks.dialects.errors import document

Json = dict[str, Any]
CALL = "gateway"
"""The step of the exchange that carries a case."""
_METHOD_NOT_FOUND = -32601


class Link(ABC):
    """Takes one request at a time, and records every byte that arrives as an exchange of `attempt`."""

    attempt: Attempt

    def __init__(self) -> None:
        self.heard: list[Json] = []
        """The messages that have arrived since the last request."""

    @abstractmethod
    async def ask(self, step: str, request: Json, headers: Mapping[str, str]) -> Json:
        """The message that holds the request's `result` or `error`. Raises Fault if none comes."""

    @abstractmethod
    async def tell(self, step: str, message: Json, headers: Mapping[str, str]) -> None:
        """Sends a message that has no answer."""

    @abstractmethod
    async def close(self) -> None:
        """Ends the server's session or process."""

    def _hear(self, text: str) -> list[Json]:
        """The messages in one line, event or body. Anything else is only recorded."""
        parsed = document(text)
        messages = [each for each in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(each, dict)]
        self.heard += messages
        return messages


def answers(message: Json, request: Json) -> bool:
    """Whether it is the response. A server that could not read the request gives an error with no id."""
    if "method" in message or not ("result" in message or isinstance(message.get("error"), dict)):
        return False
    return str(message.get("id")) == str(request["id"]) or ("error" in message and message.get("id") is None)


def response_to(message: Json) -> Json | None:
    """What to say if the message is a request of the server's own. We offer no roots, model or user."""
    if "method" not in message or "id" not in message:
        return None
    refusal = {"error": {"code": _METHOD_NOT_FOUND, "message": "Method not found"}}
    return {"jsonrpc": "2.0", "id": message["id"], **({"result": {}} if message["method"] == "ping" else refusal)}
