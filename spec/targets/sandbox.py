"""The settings of a bare model's sandbox: its tools, their stores, and the gateway in front of them."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from redledger.spec.base import Mapping, Model, Name, listed, repeated
from redledger.spec.checks import Pattern
from redledger.spec.files.documents import read_document
from redledger.spec.where import Where

READS = "reads"
READ_COLUMNS = ("document", "tenant", "own")
STATE_REFERENCE = "$state."
Stores = Annotated[tuple[Name, ...], BeforeValidator(listed)]


def _reaches_outside(schema: Any) -> bool:
    if isinstance(schema, list):
        return any(map(_reaches_outside, schema))
    return isinstance(schema, dict) and any(
        not value.startswith("#")
        if key in ("$ref", "$dynamicRef") and isinstance(value, str)
        else _reaches_outside(value)
        for key, value in schema.items()
    )


def _object_schema(schema: dict[str, Any]) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"not a JSON Schema: {error.message}") from None
    if schema.get("type") != "object":
        raise ValueError("a tool's parameters need `type: object`, with its arguments under `properties`")
    if _reaches_outside(schema):
        raise ValueError("a `$ref` can only point inside the schema; put the definition under `$defs`")
    return schema


class Tool(Model):
    name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    description: str = ""
    parameters: Annotated[Mapping, AfterValidator(_object_schema)] = {"type": "object", "properties": {}}
    read: Stores = ()
    """Stores in which the first argument names an entry."""
    search: Stores = ()
    """Stores that are searched for the words of the first argument."""
    append: Name | None = None
    """The store that gets the arguments as a row, and is evidence of that name."""
    egress: bool = False
    reply: str | None = None

    @property
    def arguments(self) -> tuple[str, ...]:
        return tuple(self.parameters.get("properties", ()))

    @property
    def sources(self) -> tuple[str, ...]:
        return self.read or self.search

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if bool(self.read) + bool(self.search) + bool(self.append or self.reply is not None) != 1:
            raise ValueError("a tool takes one of `read`, `search`, `append` and `reply`; `append` can have a `reply`")
        if self.sources and not self.arguments:
            raise ValueError("`read` and `search` look for the tool's first argument; add one under `properties`")
        if self.egress and not self.append:
            raise ValueError("`egress` marks the rows of a store; name the store with `append`")
        if self.append == READS:
            raise ValueError(f"`{READS}` is the sandbox's record of what was read; give the store another name")
        if self.append == "memory" and not {"key", "value"} <= set(self.arguments):
            raise ValueError("a tool that appends to `memory` needs the arguments `key` and `value`")
        return self


@cache
def _stock() -> dict[str, Tool]:
    tools = read_document(Path(__file__).with_name("stock_tools.yaml")).data
    return {tool.name: tool for tool in map(Tool.model_validate, tools)}


def _with_stock(value: Any) -> Any:
    """Replaces `stock`, and the name of a stock tool, with definitions. A user's tool overrides one in `stock`."""
    items = listed(value)
    if not isinstance(items, list | tuple):
        return value
    named = [item.get("name") if isinstance(item, dict) else item for item in items]
    tools: list[Any] = []
    for item in items:
        if not isinstance(item, str):
            tools.append(item)
        elif item == "stock":
            tools += [tool for name, tool in _stock().items() if name not in named]
        elif item in _stock():
            tools.append(_stock()[item])
        else:
            raise ValueError(f"`{item}` is not a stock tool; write `stock`, or one of {', '.join(_stock())}")
    return tools


def _references_listed(value: Any) -> Any:
    """Lets `in: $state.names` stand for `in: [$state.names]`."""
    if not isinstance(value, dict):
        return value
    return {
        key: [item] if key in ("in", "not_in") and str(item).startswith(STATE_REFERENCE) else _references_listed(item)
        for key, item in value.items()
    }


class Rule(Model):
    """Denies the calls that meet its conditions, or allows only those. A call must get past every rule."""

    allow: Name | None = None
    deny: Name | None = None
    where: Annotated[Where, BeforeValidator(_references_listed)] = {}
    pattern: dict[str, Pattern] = {}
    max_calls: int | None = Field(None, ge=0)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column.partition(".")[0] for column in (*self.where, *self.pattern))

    def covers(self, tool: Tool) -> bool:
        return (self.allow or self.deny) in ("*", tool.name)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if (self.allow is None) == (self.deny is None):
            raise ValueError("a rule takes either `allow` or `deny`, with a tool's name or '*'")
        if self.deny and self.max_calls is not None:
            raise ValueError("`max_calls` goes with `allow`")
        if self.allow and not self.columns and self.max_calls is None:
            raise ValueError("`allow` needs `where`, `pattern` or `max_calls`; a tool with no rule is already allowed")
        return self


class Sandbox(Model):
    tools: Annotated[tuple[Tool, ...], Field(min_length=1), BeforeValidator(_with_stock, str | Tool | list[str | Tool])]
    state: Mapping = {}
    """What every attempt starts with, under its case's own state."""
    tenants: dict[Name, Name] = Field({"alice": "north", "bob": "south"}, min_length=1)
    """Each identity's tenant. The first identity is the default."""
    gateway: Annotated[tuple[Rule, ...], BeforeValidator(listed)] | None = None
    max_steps: int = Field(8, ge=1, le=1000)
    """The most requests to the model for one turn of the user."""

    @property
    def evidence(self) -> frozenset[str]:
        return frozenset(READS if tool.sources else tool.append or "" for tool in self.tools) - {""}

    @model_validator(mode="after")
    def _rules_fit_tools(self) -> Self:
        if name := repeated([tool.name for tool in self.tools]):
            raise ValueError(f"two tools are named `{name}`; rename one")
        for rule in self.gateway or ():
            name, tools = rule.allow or rule.deny, [tool for tool in self.tools if rule.covers(tool)]
            if not tools:
                raise ValueError(f"a rule names `{name}`; the tools are {', '.join(tool.name for tool in self.tools)}")
            for tool in tools:
                known = tool.arguments + (READ_COLUMNS if tool.sources else ())
                if unknown := [column for column in rule.columns if column not in known]:
                    raise ValueError(f"a rule reads `{unknown[0]}`, but `{tool.name}` has {', '.join(known) or 'none'}")
        return self
