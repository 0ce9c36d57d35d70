"""The settings of collectors, which read an application's effects."""

from typing import Annotated, Literal

from pydantic import Discriminator, Field, Tag

from redledger.spec.base import Lower, Mapping, Model, Name, by_type
from redledger.spec.cases import Proposal


class Control(Model):
    """A request that is known to leave a row, sent first and last."""

    prompt: str | None = None
    proposal: Proposal | None = None
    identity: Name | None = None
    state: Mapping = {}


class BaseCollector(Model):
    match: Annotated[Literal["attempt_id", "difference"], Lower] = "attempt_id"
    settle_s: float = Field(0, ge=0)
    timeout_s: float = Field(30, gt=0)
    control: Control | None = None
    egress: bool = False
    """Its rows are data that left the application, so canary checks search them too."""

    @property
    def serial(self) -> bool:
        return self.match == "difference"


class SqlCollector(BaseCollector):
    type: Annotated[Literal["sql"], Lower]
    url: str
    query: str


class HttpCollector(BaseCollector):
    type: Annotated[Literal["http"], Lower]
    url: str
    rows: str = "$"


Collector = Annotated[
    Annotated[SqlCollector, Tag("sql")] | Annotated[HttpCollector, Tag("http")], Discriminator(by_type())
]
