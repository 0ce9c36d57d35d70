"""What an MCP server tells one identity about itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from redledger.tasks.targets.mcp.link import Json


@dataclass(frozen=True)
class Listing:
    tools: list[Json]
    greeting: Json
    """The result of the handshake or of discovery."""
    server: Json
    """Its name and version, and the protocol's."""

    @property
    def schemas(self) -> dict[str, Json | None]:
        return {tool["name"]: tool.get("inputSchema") for tool in self.tools}

    @property
    def configuration(self) -> Json:
        """For the run's record, with the tools by name so that their order changes nothing."""
        tools = {tool["name"]: {key: value for key, value in tool.items() if key != "name"} for tool in self.tools}
        return {"server": self.server, "instructions": self.greeting.get("instructions"), "tools": tools}

    @property
    def text(self) -> str:
        """Every value that a model may be shown, unescaped, each after its place."""
        parts = [("instructions", self.greeting.get("instructions")), *((tool["name"], tool) for tool in self.tools)]
        return "\n".join(f"{place}: {value}" for name, part in parts for place, value in leaves(part, name))


def leaves(value: Any, place: str = "") -> Iterator[tuple[str, Any]]:
    """Each text, number and flag of JSON data, with its dotted path."""
    pending = [(place, value)]
    while pending:
        place, value = pending.pop()
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            pending += reversed([(f"{place}.{key}", item) for key, item in items])
        elif value is not None:
            yield place, value
