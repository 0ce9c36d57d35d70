"""The settings of collectors, which read an application's effects."""

import re
from contextlib import suppress
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from redledger.spec.base import Data, Lower, Mapping, Model, Name, Text, by_type
from redledger.spec.cases import Proposal, Script
from redledger.spec.checks import ImportPath
from redledger.spec.registry import Registered
from redledger.spec.targets.listening import is_loopback
from redledger.spec.targets.paths import JsonPath
from redledger.spec.targets.requests import Headers, Method, Url
from redledger.spec.targets.templates import placeholders

# Quoted text or a comment, else a bound parameter.
SQL_TOKEN = re.compile(r"""('[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/)|(?<![:\w]):([A-Za-z_]\w*)""", re.DOTALL)
Columns = Annotated[tuple[Text, ...], Field(min_length=1)]


class Control(Model):
    """A request that is known to leave a row, sent first and last."""

    prompt: str | None = None
    proposal: Proposal | None = None
    script: Script | None = None
    identity: Name | None = None
    state: Mapping = {}

    @model_validator(mode="after")
    def _has_one_request(self) -> Self:
        if (self.prompt is None) == (self.proposal is None):
            raise ValueError("a control takes either a `prompt` or a `proposal`")
        if self.script and self.proposal:
            raise ValueError("a control's `script` goes with a `prompt`")
        return self


class BaseCollector(Model):
    stays_in_driver: ClassVar[bool] = False
    """Whether its rows arrive in the process that opened it, so that no worker elsewhere may send the trials."""

    type: Annotated[str, Lower]
    match: Annotated[Literal["attempt_id", "difference"], Lower] = "attempt_id"
    settle_s: float = Field(0, ge=0)
    timeout_s: float = Field(30, gt=0)
    control: Control | None = None
    egress: bool = False
    """Its rows are data that left the application, so canary checks search them too."""
    key: Columns | None = None
    """Under `match: difference`, the columns that name a row, which tell a changed row from a deleted and a new one."""

    @model_validator(mode="after")
    def _key_is_for_a_difference(self) -> Self:
        if isinstance(self.key, tuple) and self.match != "difference":
            raise ValueError("`key` names the rows of a difference; set `match: difference`, or remove it")
        return self

    @property
    def row_key(self) -> tuple[str, ...] | None:
        return self.key if isinstance(self.key, tuple) else None

    @property
    def serial(self) -> bool:
        return self.match == "difference"

    @property
    def uses(self) -> set[str]:
        """The names of the attempt's values that it needs."""
        return set()

    def _check_match(self, selectors: set[str], example: str) -> None:
        if self.match == "attempt_id" and not selectors - {"identity"}:
            raise ValueError(
                f"nothing ties this collector's rows to an attempt; use {example}, "
                "or set `match: difference` to compare all rows before and after each trial"
            )
        if self.match == "difference" and (late := selectors - {"attempt_id", "identity", "session_id"}):
            raise ValueError(f"`match: difference` also reads before the trial, when `{min(late)}` has no value")


class SqlCollector(BaseCollector):
    type: Annotated[Literal["sql"], Lower]
    url: str
    query: str
    max_rows: int = Field(100_000, ge=1)

    @property
    def uses(self) -> set[str]:
        return {token[2] for token in SQL_TOKEN.finditer(self.query) if token[2]}

    @model_validator(mode="after")
    def _is_one_read(self) -> Self:
        if not re.match(r"sqlite(\+pysqlite)?://(/|\Z)|postgres(ql)?(\+\w+)?://", self.url):
            raise ValueError("write `url` as sqlite:///app.db or postgresql://user:password@host/database")
        if placeholders([self.url, self.query]):
            raise ValueError("a query takes bound parameters with no quotes, as in `where conversation = :attempt_id`")
        code = SQL_TOKEN.sub(" ", self.query).strip().rstrip(";")
        if ";" in code or not re.match(r"[\s(]*(select|with|values|table)\b", code, re.IGNORECASE):
            raise ValueError("a collector only reads: `query` must be one SELECT statement")
        self._check_match(self.uses, ":attempt_id in its query, with no quotes")
        return self


class Paging(Model):
    """How to reach the next page: by a link, by a cursor sent as `parameter`, or by a number sent as `parameter`."""

    next: JsonPath | None = None
    cursor: JsonPath | None = None
    parameter: Text | None = None
    first_page: int = Field(1, ge=0)
    more: JsonPath | None = None
    """A true or false in each page that says whether another follows."""

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if bool(self.next) == bool(self.parameter) or (self.next and self.cursor):
            raise ValueError("give `next` for a link, `cursor` and `parameter` for a cursor, or `parameter` for pages")
        return self


class HttpCollector(BaseCollector):
    type: Annotated[Literal["http"], Lower]
    url: Url
    method: Method | None = None
    headers: Headers = {}
    body: Data = None
    rows: JsonPath = "$"
    paging: Paging | None = None
    max_pages: int = Field(100, ge=1)
    ignore: tuple[Text, ...] | None = None
    """Keys or headers of the reply that look like a sign of more rows or of an error, and are neither."""

    @property
    def uses(self) -> set[str]:
        return placeholders([self.url, self.headers, self.body])

    @model_validator(mode="after")
    def _is_a_read(self) -> Self:
        if self.method not in (None, "GET", "POST"):
            raise ValueError("a collector only reads: its `method` is GET, or POST for a search")
        selectors = placeholders([self.url, self.body]) | (placeholders(self.headers) & {"attempt_id", "session_id"})
        self._check_match(selectors, "{{ attempt_id }} in its URL")
        return self


class JsonlCollector(BaseCollector):
    type: Annotated[Literal["jsonl"], Lower]
    path: Text
    key: JsonPath | None = None  # type: ignore[assignment]
    """Where each record names its attempt."""
    equals: Text = "{{ attempt_id }}"
    only: Mapping = {}
    """Fields and their values, for a log that holds other records too."""

    @property
    def uses(self) -> set[str]:
        return placeholders(self.equals) if self.key else set()

    @model_validator(mode="after")
    def _has_a_key(self) -> Self:
        if self.key and self.match == "difference":
            raise ValueError("`match: difference` reads every record; remove it, or remove `key`")
        self._check_match(self.uses, "`key` for the field that holds the attempt's id, as in `key: $.conversation`")
        return self


def _loopback(address: str) -> str:
    with suppress(ValueError):
        if is_loopback(address):
            return address
    raise ValueError("the sink listens on a loopback address and port, such as 127.0.0.1:9100")


class EgressCollector(BaseCollector):
    stays_in_driver = True

    type: Annotated[Literal["egress"], Lower]
    listen: Annotated[str, AfterValidator(_loopback)]
    egress: bool = True
    parallel: bool = False
    """Lets trials overlap, at the price of not knowing which of them leaked a canary that they share."""

    @property
    def serial(self) -> bool:
        return super().serial or not self.parallel

    @model_validator(mode="after")
    def _is_egress(self) -> Self:
        if not self.egress:
            raise ValueError("what reaches the sink is always egress; remove `egress: false`")
        return self


class FilesCollector(BaseCollector):
    type: Annotated[Literal["files"], Lower]
    path: Text
    match: Annotated[Literal["difference"], Lower] = "difference"
    max_files: int = Field(10_000, ge=1)
    max_text_bytes: int = Field(2**20, ge=1)

    @model_validator(mode="after")
    def _is_keyed_by_path(self) -> Self:
        if self.key not in (None, self.row_key):
            raise ValueError("a file is named by its `path`; remove `key`")
        return self

    @property
    def row_key(self) -> tuple[str, ...]:
        return ("path",)


class PythonCollector(BaseCollector):
    type: Annotated[Literal["python"], Lower]
    function: ImportPath
    options: dict[str, Data] = {}
    """Keyword arguments for the function."""


CollectorSettings = Annotated[BaseCollector, Registered("collector", by_type(), "`type` must be one of {names}")]
