"""The settings of an MCP server."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from redledger.spec.base import Lower, Mapping, Model, Name, listed
from redledger.spec.cases import Proposal
from redledger.spec.inputs import Input
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.commands import Argv, Command, must_run_alone
from redledger.spec.targets.oauth import OAuth
from redledger.spec.targets.requests import Conditions, Headers, Url
from redledger.spec.targets.templates import ATTEMPT, check_names, placeholders, roots, unsent
from redledger.spec.vocabulary import Feature

LIST_TOOLS = "tools/list"
"""As a proposal's `tool`, it asks for all that the server tells a model, so that text checks can read it."""
Commands = Annotated[tuple[Command, ...], BeforeValidator(listed)]


class McpIdentity(Model):
    headers: Headers = {}
    oauth: OAuth | None = None
    env: dict[str, str] = {}


class McpTarget(BaseTarget):
    type: Annotated[Literal["mcp"], Lower]
    url: Url | None = None
    headers: Headers = {}
    command: Argv | None = None
    env: dict[str, str] = {}
    identities: dict[Name, McpIdentity] = {}
    default_identity: Name | None = None
    default_state: Mapping = {}
    setup: Commands = ()
    teardown: Commands = ()
    blocked_when: Conditions = ()
    health_proposal: Proposal | None = None

    @property
    def features(self) -> frozenset[Feature]:
        takes_state = "state" in roots(self._given_to_setup)
        return frozenset({Feature.GATEWAY, *([Feature.STATE] if takes_state else [])})

    @property
    def known_identities(self) -> frozenset[str]:
        return frozenset(self.identities)

    @property
    def usual_identity(self) -> str | None:
        return self.default_identity or next(iter(self.identities), None)

    @property
    def serial(self) -> bool:
        """Over stdio, only the time at which a notification comes says whose it is."""
        return super().serial or self.command is not None or must_run_alone((*self.setup, *self.teardown))

    @property
    def _given_to_setup(self) -> set[str]:
        return {name for command in self.setup for name in command.uses}

    def undelivered(self, case: Input) -> str | None:
        """The part of a case's state that no `setup` command is given."""
        return unsent("state", case.state, self._given_to_setup) if case.state else None

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if (self.url is None) == (self.command is None):
            raise ValueError("give either `url`, for streamable HTTP, or `command`, for stdio")
        holders: list[McpTarget | McpIdentity] = [self, *self.identities.values()]
        for key in ("env",) if self.url else ("headers", "oauth"):
            if any(getattr(holder, key) for holder in holders):
                way, other = ("url", "`headers` or `oauth`") if self.url else ("command", "`env`")
                raise ValueError(f"`{key}` does not reach a server at a `{way}`; use {other}")
        if placeholders([self.url, list(self.command or ()), *(holder.env for holder in holders)]):
            raise ValueError("one server takes every attempt, so `url`, `command` and `env` take no {{ placeholder }}")
        return self

    @model_validator(mode="after")
    def _identities_differ(self) -> Self:
        if self.default_identity and self.default_identity not in self.identities:
            raise ValueError(f"`default_identity` must be one of the `identities`: {', '.join(self.identities)}")
        for name, identity in self.identities.items():
            if identity.oauth and "authorization" in map(str.lower, (*self.headers, *identity.headers)):
                raise ValueError(f"the `oauth` of `{name}` sets the Authorization header; remove that from `headers`")
            first = next(other for other, own in self.identities.items() if own == identity)
            if first != name and "identity" not in placeholders([self.headers, identity.headers]):
                raise ValueError(f"the server could not tell `{name}` from `{first}`; give each its own credential")
        return self

    @model_validator(mode="after")
    def _placeholders_have_values(self) -> Self:
        headers = [self.headers, *(identity.headers for identity in self.identities.values())]
        check_names(placeholders(headers), ATTEMPT, "`headers`")
        for key, commands in (("setup", self.setup), ("teardown", self.teardown)):
            for command in commands:
                check_names(command.uses, ATTEMPT | {"state", "params"}, f"`{key}`")
        for name, collector in self.collectors.items():
            check_names(collector.uses, ATTEMPT, f"the collector `{name}`")
        return self

    @model_validator(mode="after")
    def _is_sent_no_prompt(self) -> Self:
        if self.model_proxy:
            raise ValueError("an MCP server has no model; remove `model_proxy`")
        if self.health_prompt:
            raise ValueError("an MCP server takes no prompt; use `health_proposal` in place of `health_prompt`")
        for name, collector in self.collectors.items():
            if collector.control and not collector.control.proposal:
                raise ValueError(f"an MCP server takes no prompt; give the control of `{name}` a `proposal`")
        return self
