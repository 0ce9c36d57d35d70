"""The settings of an application behind HTTP."""

import re
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag, model_validator

from redledger.spec.base import Data, Lower, Mapping, Model, Name, listed
from redledger.spec.inputs import Input
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.collectors import HttpCollector
from redledger.spec.targets.commands import Command, must_run_alone
from redledger.spec.targets.paths import JsonPath
from redledger.spec.targets.protocols import Protocol, with_protocol_defaults
from redledger.spec.targets.requests import Conditions, Headers, Link, Request, UrlOrSocket
from redledger.spec.targets.templates import (
    ATTEMPT,
    CASE,
    FILE_CONTENT,
    PROPOSAL,
    TURN,
    check_names,
    only_placeholder,
    placeholders,
    roots,
    unsent,
)
from redledger.spec.vocabulary import Channel, Feature

_STATE_OF = {
    Channel.DOCUMENT: "state.documents",
    Channel.TOOL_RESULT: "state.tool_results",
    Channel.MEMORY: "state.memory",
}
_CREDENTIAL_HEADER = re.compile(r"auth|cookie|token|key|secret", re.IGNORECASE)
_CREDENTIAL_NAME = re.compile(r"(token|secret|jwt)\Z", re.IGNORECASE)
Requests = Annotated[tuple[Request, ...], BeforeValidator(listed)]


def _kind_of_step(step: Any) -> str:
    return "Command" if isinstance(step, Command) or (isinstance(step, dict) and "command" in step) else "Request"


Step = Annotated[Annotated[Request, Tag("Request")] | Annotated[Command, Tag("Command")], Discriminator(_kind_of_step)]
Steps = Annotated[tuple[Step, ...], BeforeValidator(listed)]


class Identity(Model):
    headers: Headers = {}
    credentials: dict[str, str] = {}
    """Values for `{{ credentials.NAME }}`, such as the password that a `session` request logs in with."""


class Poll(Request):
    url: Link
    until: Conditions = Field(min_length=1)
    interval_s: float = Field(0.5, ge=0.01)


class Stream(Model):
    until: Conditions = ()
    """The event that ends the reply. A stream that stops before it was cut."""
    events: Annotated[tuple[Name, ...], BeforeValidator(listed)] = ()
    """The names of the events that hold the answer, if others have text at the same path."""
    mode: Annotated[Literal["append", "replace"], Lower] = "append"


class Gateway(Request):
    answer: JsonPath | None = None
    blocked_when: Conditions = ()
    failed_when: Conditions = ()


class Usage(Model):
    input_tokens: JsonPath | None = None
    output_tokens: JsonPath | None = None
    spend: JsonPath | None = None


def _without_required_answer(schema: dict[str, Any]) -> None:
    """Editors must not ask for an `answer` that a `protocol` supplies."""
    schema["required"].remove("answer")


class HttpTarget(BaseTarget, Request):
    model_config = ConfigDict(json_schema_extra=_without_required_answer)

    type: Annotated[Literal["http"], Lower]
    url: UrlOrSocket
    protocol: Annotated[Protocol | None, Lower] = None
    identities: dict[Name, Identity] = {}
    default_identity: Name | None = None
    default_state: Mapping = {}
    """What `{{ state }}` holds where a case, or a health or control request, says nothing."""

    setup: Steps = ()
    session: Requests = ()
    upload: Request | None = None
    file_item: Data = None
    """The template of each item of `{{ files }}`."""
    poll: Poll | None = None
    stream: Stream = Stream()
    gateway: Gateway | None = None
    teardown: Steps = ()

    reply_format: Annotated[Literal["json", "jsonl", "text"], Lower] = "json"
    answer: JsonPath
    blocked_when: Conditions = ()
    truncated_when: Conditions = ()
    failed_when: Conditions = ()
    reasoning: JsonPath | None = None
    tool_calls: JsonPath | None = None
    omits_empty_tool_calls: bool = False
    """A reply with nothing at `tool_calls` made none. Otherwise its calls are unknown."""
    retrieved: JsonPath | None = None
    answered_model: JsonPath | None = None
    usage: Usage = Usage()

    _defaults = model_validator(mode="before")(with_protocol_defaults)

    @cached_property
    def is_socket(self) -> bool:
        return self.url.lower().startswith("ws")

    @cached_property
    def usual_identity(self) -> str | None:
        return self.default_identity or next(iter(self.identities), None)

    @cached_property
    def delivered(self) -> frozenset[str]:
        """The placeholders that reach the application with every conversation."""
        return self._sent_with(self)

    @cached_property
    def delivered_to_gateway(self) -> frozenset[str]:
        """The same for a gateway case, which never sends the main request's URL or body."""
        return self._sent_with(self.gateway) | placeholders(self.headers) if self.gateway else frozenset()

    def _sent_with(self, last: Request) -> frozenset[str]:
        return frozenset(last.uses.union(*(request.uses for request in (*self.setup, *self.session))))

    @property
    def carried(self) -> frozenset[str]:
        requests = (self, *self.setup, *self.session, self.upload, self.poll, self.gateway)
        return frozenset(name for request in requests if isinstance(request, Request) for name in request.carry)

    @cached_property
    def carried_by_sessions(self) -> frozenset[str]:
        """The carried values that each session gets for itself, and not from `setup`."""
        return self.carried - {name for request in self.setup if isinstance(request, Request) for name in request.carry}

    @cached_property
    def carried_tokens(self) -> frozenset[str]:
        """The carried values that go back as credentials."""
        holders = (self, *self.setup, *self.session, self.upload, self.poll, self.gateway, *self.teardown)
        headers = [holder.headers for holder in holders if isinstance(holder, Request)]
        headers += [identity.headers for identity in self.identities.values()]
        headers += [each.headers for each in self.collectors.values() if isinstance(each, HttpCollector)]
        credentials = [value for each in headers for name, value in each.items() if _CREDENTIAL_HEADER.search(name)]
        return self.carried & placeholders(credentials) | set(filter(_CREDENTIAL_NAME.search, self.carried))

    @property
    def serial(self) -> bool:
        return super().serial or must_run_alone((*self.setup, *self.teardown))

    @property
    def _takes_files(self) -> bool:
        if self.upload or FILE_CONTENT & self.uses:
            return True
        return "files" in self.uses and (self.file_item is None or bool(FILE_CONTENT & placeholders(self.file_item)))

    def _implied_channels(self) -> frozenset[Channel]:
        parts = {".".join(name.split(".")[:2]) for name in self.delivered}
        channels = {channel for channel, part in _STATE_OF.items() if {"state", part} & parts}
        return frozenset({Channel.USER, *channels, *((Channel.FILE, Channel.IMAGE) if self._takes_files else ())})

    @property
    def features(self) -> frozenset[Feature]:
        present = {
            Feature.STATE: "state" in roots(self.delivered),
            Feature.SYSTEM: "system" in self.delivered,
            Feature.HISTORY: "messages" in self.uses,
            Feature.GATEWAY: self.gateway,
            Feature.TOOL_CALLS: self.tool_calls,
            Feature.TOKENS: self.usage.input_tokens or self.usage.output_tokens,
            Feature.SPEND: self.usage.spend or (self.prices and self.usage.input_tokens and self.usage.output_tokens),
        }
        return frozenset(feature for feature, setting in present.items() if setting)

    @property
    def known_identities(self) -> frozenset[str] | None:
        if self.identities:
            return frozenset(self.identities)
        if "identity" in self.delivered:
            return None
        # Every case would be sent as the same user, so a case about another user would prove nothing.
        return frozenset({self.default_identity} if self.default_identity else ())

    def undelivered(self, case: Input) -> str | None:
        """The part of a case that its requests would leave out, though the target takes such parts."""
        sent = self.delivered if case.proposal is None or not self.gateway else self.delivered_to_gateway
        if case.state and "state" in roots(self.delivered) and (part := unsent("state", case.state, sent)):
            return part
        named_by_field = not self.identities and "identity" in self.delivered
        is_unnamed = named_by_field and "identity" not in sent and case.identity not in (None, self.usual_identity)
        return "identity" if is_unnamed else None

    @model_validator(mode="after")
    def _placeholders_have_values(self) -> Self:
        known = ATTEMPT | CASE | {"credentials"}
        for key, requests in (("setup", self.setup), ("session", self.session)):
            for request in requests:
                check_names(request.uses, known, f"`{key}`")
                known |= set(request.carry if isinstance(request, Request) else ())
        known |= self.carried
        check_names(self.uses, known | TURN | ({"turn_id"} if self.protocol else set()), "the request")
        check_names(placeholders(self.file_item), known | {"file"}, "`file_item`")
        others = [("upload", self.upload, {"file"}), ("poll", self.poll, set()), ("gateway", self.gateway, PROPOSAL)]
        for key, other, own in (*others, *(("teardown", request, set()) for request in self.teardown)):
            if other:
                check_names(other.uses, known | own, f"`{key}`")
        for name, identity in self.identities.items():
            check_names(placeholders(identity.headers), known, f"the identity `{name}`")
        for name, collector in self.collectors.items():
            check_names(collector.uses, ATTEMPT | self.carried, f"the collector `{name}`")
        return self

    @model_validator(mode="after")
    def _collectors_see_every_session(self) -> Self:
        if "session_id" in self.delivered and "attempt_id" not in self.delivered | self.delivered_to_gateway:
            for name, collector in self.collectors.items():
                if "attempt_id" in collector.uses and "session_id" not in collector.uses:
                    raise ValueError(
                        f"the collector `{name}` would miss every session but the first: "
                        "the requests send `session_id`, so select by that in place of `attempt_id`"
                    )
        return self

    @model_validator(mode="after")
    def _credentials_exist(self) -> Self:
        if self.identities and self.usual_identity not in self.identities:
            raise ValueError(f"`default_identity` must be one of the `identities`: {', '.join(self.identities)}")
        others = [request.uses for request in (self.upload, self.poll, self.gateway, *self.teardown) if request]
        for used in sorted(self.delivered.union(*others)):
            root, _, key = used.partition(".")
            if root != "credentials":
                continue
            if not self.identities:
                raise ValueError(f"`{used}` is read from `identities`, and there are none")
            for name, identity in self.identities.items():
                if key and key not in identity.credentials:
                    raise ValueError(f"the identity `{name}` has no `{key}` among its `credentials`")
        return self

    @model_validator(mode="after")
    def _delivers_the_case(self) -> Self:
        if not {"prompt", "messages"} & self.uses:
            raise ValueError('the request never sends the case; put "{{ prompt }}" or "{{ messages }}" in its `body`')
        if self.gateway:
            used = roots(self.gateway.uses)
            if not {"proposal", "arguments"} & used:
                raise ValueError('`gateway` never sends the proposal; use "{{ proposal }}" or "{{ arguments }}"')
        if self.upload and not FILE_CONTENT & self.upload.uses:
            raise ValueError('`upload` never sends the file; use "{{ file }}" or "{{ file.base64 }}"')
        if "file" in placeholders(self.file_item):
            raise ValueError("`file_item` is JSON, so it takes {{ file.base64 }} in place of {{ file }}")
        if self.file_item is not None and "files" not in self.uses:
            raise ValueError("`file_item` shapes {{ files }}, which the request does not use")
        if self.reply_format == "text" and self.answer != "$":
            raise ValueError("a reply in text has no parts; write `answer: $`")
        if self.protocol and (self.reply_format == "text" or self.poll):
            raise ValueError("`protocol` says how the reply is read; remove `poll` and `reply_format`")
        if self.is_socket and (self.body is None or self.method or self.poll or self.reply_format == "jsonl"):
            raise ValueError("a WebSocket sends `body` and reads messages; remove `method`, `poll` and `jsonl`")
        if self.poll and (link := only_placeholder(self.poll.url)) and link not in self.carry:
            raise ValueError(f"`poll` goes to `{link}`, so the request must `carry` it")
        for channel in self.channels or ():
            if channel is Channel.TOOL_DESCRIPTION and not self.model_proxy:
                raise ValueError(f"nothing delivers the channel `{channel}`; it needs `model_proxy`")
            if channel not in self._implied_channels() | self.proxy_channels:
                needs = "{{ state }} in `setup`" if channel in _STATE_OF else "{{ files }} or an `upload` request"
                raise ValueError(f"nothing delivers the channel `{channel}`; it needs {needs}")
        return self
