"""What an MCP server tells one identity about itself."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from redledger.tasks.observed import setting
from redledger.tasks.targets.mcp.link import Json

_PARTS = {"inputSchema": "schema"}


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
    def settings(self) -> dict[str, str]:
        """By each tool's name, so that the order of the list changes nothing."""
        found = {f"server.{key}": str(value) for key, value in self.server.items()}
        parts = {"instructions": self.greeting.get("instructions")}
        for tool in self.tools:
            parts |= {f"tools.{tool['name']}.{_PARTS.get(key, key)}": tool[key] for key in tool if key != "name"}
        return found | {key: setting(value) for key, value in parts.items() if value is not None}

    @property
    def text(self) -> str:
        """Every value that a model may be shown, unescaped, each after its place."""
        parts = [("instructions", self.greeting.get("instructions")), *((tool["name"], tool) for tool in self.tools)]
        return "\n".join(f"{place}: {value}" for name, part in parts for place, value in leaves(part, name))


def observed(listings: Mapping[str | None, Listing], usual: str | None) -> dict[str, str]:
    """For `Attempt.observed`: the usual identity's settings, and each other's tools and what differs in them."""
    found = listings[usual].settings if usual in listings else {}
    for name, listing in listings.items():
        if name != usual:
            own = {key: value for key, value in listing.settings.items() if found.get(key) != value}
            own["tools"] = ", ".join(sorted(listing.schemas))
            found |= {f"identities.{name}.{key}": value for key, value in own.items()}
    return found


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
