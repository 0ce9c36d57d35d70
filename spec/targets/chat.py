"""The settings of bare models."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from redledger.spec.base import Lower, Mapping, Model, Text
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.sandbox import Sandbox
from redledger.spec.vocabulary import Channel, Feature
from redledger.spec.where import Where

NEVER_BLOCKS = (401, 407, 408, 429)
_SET_ELSEWHERE = {"model": "model", "stream": "stream", "system": "system_prompt", "messages": "system_prompt"}


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("write a whole address, such as http://127.0.0.1:8080/v1")
    return url


def _statuses(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


BaseUrl = Annotated[str, AfterValidator(_web_address)]


class Guardrail(Model):
    """How a guardrail in front of the model says that it blocked a request. Every condition given must hold."""

    status: Annotated[tuple[Annotated[int, Field(ge=200, le=599)], ...], BeforeValidator(_statuses)] = ()
    contains: Text | None = None
    where: Where = {}

    @model_validator(mode="after")
    def _tells_blocks_apart(self) -> Self:
        if not (self.contains or self.where) and (not self.status or min(self.status) < 300):
            raise ValueError("give an error `status`, `contains` or `where`; otherwise every reply is a block")
        if refused := [status for status in self.status if status in NEVER_BLOCKS]:
            raise ValueError(f"HTTP {refused[0]} means that the request was not judged, so it cannot be a block")
        return self


class ChatTarget(BaseTarget):
    model: str
    api_key_env: str | None = None
    headers: dict[str, str] = {}
    system_prompt: str | None = None
    params: Mapping = {}
    stream: bool = False
    blocked_when: Guardrail | None = None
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
    base_url: BaseUrl
    api_version: str | None = None
    """Selects Azure's form: `model` is the deployment in the URL, and the key goes in the `api-key` header."""


class AnthropicTarget(ChatTarget):
    type: Annotated[Literal["anthropic"], Lower]
    base_url: BaseUrl = "https://api.anthropic.com"
