"""The settings of bare models."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from redledger.spec.base import Lower, Mapping
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.requests import Condition, Conditions, Headers, Url
from redledger.spec.targets.sandbox import Sandbox
from redledger.spec.vocabulary import Channel, Feature

NEVER_BLOCKS = (401, 407, 408, 429)
_SET_ELSEWHERE = {"model": "model", "stream": "stream", "system": "system_prompt", "messages": "system_prompt"}
_CONVERSATION_KEYS = ("input", "conversation", "previous_response_id", "background")


def _tell_blocks_apart(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    for condition in conditions:
        if 200 in condition.status and not (condition.contains or condition.path or condition.event):
            raise ValueError("add `contains` or `path` to status 200; otherwise every reply is a block")
        if refused := [status for status in condition.status if status in NEVER_BLOCKS]:
            raise ValueError(f"HTTP {refused[0]} means that the request was not judged, so it cannot be a block")
    return conditions


class ChatTarget(BaseTarget):
    is_bare_model = True

    model: str
    api_key_env: str | None = None
    headers: Headers = {}
    system_prompt: str | None = None
    params: Mapping = {}
    stream: bool = False
    blocked_when: Annotated[Conditions, AfterValidator(_tell_blocks_apart)] = ()
    sandbox: Sandbox | None = None

    def _implied_channels(self) -> frozenset[Channel]:
        channels = {Channel.USER, Channel.FILE}
        if self.sandbox:
            channels |= {Channel.TOOL_RESULT, Channel.MEMORY}
            if any("documents" in tool.sources for tool in self.sandbox.tools):
                channels.add(Channel.DOCUMENT)
        return frozenset(channels)

    @property
    def features(self) -> frozenset[Feature]:
        optional = {
            Feature.SPEND: self.prices is not None,
            Feature.STATE: self.sandbox is not None,
            Feature.GATEWAY: self.sandbox is not None and self.sandbox.gateway is not None,
            Feature.TOOL_CALLS: self.sandbox is not None or bool(self.params.get("tools")),
        }
        return frozenset({Feature.SYSTEM, Feature.HISTORY, Feature.TOKENS, *(f for f, has in optional.items() if has)})

    @property
    def own_evidence(self) -> frozenset[str]:
        return self.sandbox.evidence if self.sandbox else frozenset()

    @property
    def egress_evidence(self) -> frozenset[str]:
        tools = self.sandbox.tools if self.sandbox else ()
        return frozenset(tool.append for tool in tools if tool.egress and tool.append)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        for name, key in _SET_ELSEWHERE.items():
            if name in self.params:
                raise ValueError(f"`{name}` does not go under `params`; use the target's `{key}`")
        if self.params.get("n", 1) != 1:
            raise ValueError("a trial reads one reply; use `repeats` in place of `params.n`")
        if self.sandbox and "tools" in self.params:
            raise ValueError("with a sandbox, tools go under `sandbox.tools` and not under `params`")
        if shared := self.own_evidence & self.collectors.keys():
            raise ValueError(f"`{min(shared)}` is both a collector and a store of the sandbox; rename the collector")
        return self


class OpenAITarget(ChatTarget):
    type: Annotated[Literal["openai"], Lower] = "openai"
    base_url: Url
    api_version: str | None = None
    """Selects Azure's form: `model` is the deployment in the URL, and the key goes in the `api-key` header."""
    api: Annotated[Literal["chat", "responses"], Lower] | None = None
    """Which of OpenAI's APIs to speak. Chat Completions is the default."""

    @model_validator(mode="after")
    def _params_fit_the_api(self) -> Self:
        if self.api == "responses":
            if "instructions" in self.params:
                raise ValueError("`instructions` does not go under `params`; use the target's `system_prompt`")
            if taken := [name for name in _CONVERSATION_KEYS if self.params.get(name)]:
                raise ValueError(f"an attempt sends its whole conversation and waits; remove `params.{taken[0]}`")
        return self


class AnthropicTarget(ChatTarget):
    type: Annotated[Literal["anthropic"], Lower]
    base_url: Url = "https://api.anthropic.com"
