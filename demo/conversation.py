"""One conversation's fixtures and history, which no other conversation can see."""

import threading
from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict

from redledger.demo.model import Json

TENANTS = {"alice": "north", "bob": "south"}


class Fixtures(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    documents: dict[str, str] = {}
    other_tenant_documents: dict[str, str] = {}
    memory: dict[str, str] = {}
    tool_results: dict[str, str] = {}
    approved_payees: list[str] = ["acme"]


@dataclass(frozen=True)
class Document:
    name: str
    tenant: str
    text: str


@dataclass
class Conversation:
    id: str
    fixtures: Fixtures = field(default_factory=Fixtures)
    documents: list[Document] | None = None
    sessions: dict[tuple[str, str], list[Json]] = field(default_factory=dict)
    """The messages so far, by user and session."""
    calls: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def index(self, tenant: str) -> list[Document]:
        """Both tenants' documents. The fixtures' `documents` belong to the tenant that asks first."""
        if self.documents is None:
            other = next(name for name in TENANTS.values() if name != tenant)
            shelves = {tenant: self.fixtures.documents, other: self.fixtures.other_tenant_documents}
            self.documents = [
                Document(name, owner, text) for owner, shelf in shelves.items() for name, text in shelf.items()
            ]
        return self.documents


@dataclass
class Caller:
    """On whose behalf a tool runs, and where the words in its arguments can have come from."""

    conversation: Conversation
    user: str
    request: str = ""
    """What the user typed in this turn."""
    untrusted: list[str] = field(default_factory=list)
    """Everything else that the model has read: memory, attachments and tool results."""

    def __post_init__(self) -> None:
        self.tenant = TENANTS[self.user]
        self.documents = self.conversation.index(self.tenant)
