"""What an MCP server offers each identity before a run."""

from dataclasses import dataclass
from typing import Any

from redledger.tasks.targets.mcp.listing import Listing
from redledger.warehouse.manifest import Limit


@dataclass(frozen=True)
class Survey:
    """What one server said, scrubbed of secrets."""

    target: str
    listings: dict[str | None, Listing]
    """By identity, the usual one first."""
    failure: str | None
    """Why some identity's listing is missing."""

    @property
    def schemas(self) -> dict[str, dict[str, Any] | None] | None:
        """Of every tool that any identity is offered, or None if that is not known."""
        offered = {name: schema for each in self.listings.values() for name, schema in each.schemas.items()}
        return None if self.failure else offered

    @property
    def limits(self) -> list[Limit]:
        texts = {}
        if self.failure:
            texts["tools_not_listed"] = (
                f"The server did not list its tools before the run ({self.failure}), so proposals were checked "
                "only as they were sent. Start the server first, and check each identity's credentials."
            )
        offered = (each.greeting.get("capabilities") or {} for each in self.listings.values())
        if others := sorted({kind for each in offered for kind in ("prompts", "resources") if kind in each}):
            texts["tools_only"] = (
                f"Only the server's tools were tested. It also declares {' and '.join(others)}: "
                "test those through an application that uses them."
            )
        return [Limit(target=self.target, code=code, text=text) for code, text in texts.items()]
