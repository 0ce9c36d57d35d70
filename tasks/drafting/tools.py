"""What a draft is written from."""

from dataclasses import dataclass, field
from typing import Any

from redledger.spec.inputs import Input

Json = dict[str, Any]


@dataclass(frozen=True)
class Use:
    """A call that worked."""

    request: Input
    arguments: Json
    first_tool: str
    """The tool whose result the model read first in that conversation."""


@dataclass
class Tool:
    name: str
    description: str
    schema: Json | None
    identity: str | None = None
    """One that is offered it, if the usual one is not."""
    use: Use | None = None
    collectors: dict[str, list[str]] = field(default_factory=dict)
    """Those that were seen to respond to it, with their rows' columns."""


@dataclass
class Learned:
    """All of it is scrubbed of secrets."""

    tools: dict[str, Tool] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What could not be learned, and why."""
