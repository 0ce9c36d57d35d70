"""Whether a target can take a case, and give the evidence that its checks read."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from redledger.spec.checks import ContextCheck, JudgeCheck, ToolCallCheck
from redledger.spec.evaluation import Evaluation
from redledger.spec.files.names import nearest
from redledger.spec.inputs import Input
from redledger.spec.targets import TargetSettings
from redledger.spec.targets.chat import ChatTarget
from redledger.spec.targets.http import HttpTarget
from redledger.spec.targets.mcp import LIST_TOOLS, McpTarget
from redledger.spec.vocabulary import Channel, Feature
from redledger.tasks.attempt import Fault
from redledger.tasks.plan.planned import PlannedCase
from redledger.tasks.transport.responses import excerpt

if TYPE_CHECKING:
    from redledger.tasks.sandbox.schemas import ToolSchemas

_LACKS = {
    Feature.STATE: ("cannot be given a case's state", "Send `{{ state }}` in its `setup`, or give a model a `sandbox`"),
    Feature.SYSTEM: ("cannot be given more system prompt", "Send `{{ system }}` in its request"),
    Feature.HISTORY: ("cannot be given earlier turns", "Send `{{ messages }}` in its request"),
    Feature.GATEWAY: ("has no gateway to send a proposal to", "Give it a `gateway`"),
    Feature.TOOL_CALLS: ("does not report tool calls", "Give it tools, or a `tool_calls` path"),
    Feature.TOKENS: ("does not report tokens", "Give it `usage` paths"),
    Feature.SPEND: ("does not report spend", "Give it `prices`, or a `usage.spend` path"),
}
_PROXY = "Give it a `model_proxy`"
_OPEN_A_CHANNEL = (
    "Send an application `{{ state }}` or `{{ files }}`, or give it a `model_proxy` for tools' results and "
    "descriptions; or give a model a `sandbox` or the channel under `channels`"
)


def _tool_names(tools: object) -> list[str]:
    """The names in a list of tools, in OpenAI's form or Anthropic's."""
    listed = [tool.get("function", tool) for tool in tools if isinstance(tool, dict)] if isinstance(tools, list) else []
    return [str(tool["name"]) for tool in listed if isinstance(tool, dict) and "name" in tool]


@dataclass(frozen=True)
class Lack:
    problem: str
    remedy: str
    is_expected: bool = False
    """Whether the settings ask for such cases to be left out, so that even a user's own is no error."""


@dataclass(frozen=True)
class Fit:
    target: TargetSettings
    evaluation: Evaluation
    schemas: dict[str, dict[str, Any] | None] | None = None
    """Of the tools that an MCP server listed."""

    @cached_property
    def _offers(self) -> tuple[frozenset[Channel], frozenset[Feature], frozenset[str], frozenset[str] | None]:
        target = self.target
        evidence = target.own_evidence | frozenset(target.collectors)
        return target.supported_channels, target.features | target.proxy_features, evidence, target.known_identities

    def lack(self, case: PlannedCase) -> Lack | None:
        """The first thing that the case needs and the target lacks."""
        channels, features, evidence, identities = self._offers
        if case.input.proposal and Feature.GATEWAY in features:
            features |= {Feature.TOOL_CALLS}  # the proposal is itself recorded as a call
        name, checks = f"the target `{self.target.name}`", case.prohibited + case.expected
        whole, proxy = self.target.unproxied(case.input), self.target.model_proxy
        if case.test.source.startswith("builtin:"):
            whole = case.input  # its state is for the stock tools, which a proxy cannot give an application
        if isinstance(self.target, McpTarget) and (lack := self._server_lack(self.target, whole)):
            return lack
        if not proxy and (whole.script or any(isinstance(check, ContextCheck) for check in checks)):
            return Lack(f"{name} has no proxy to {'play a script' if whole.script else 'read the context'}", _PROXY)
        if proxy and not (proxy.upstream or whole.script or whole.proposal):
            return Lack(f"{name} has no `upstream`, so only scripted cases run", "Give it one", is_expected=True)
        files = [file for message in whole.messages for file in message.files]
        for channel in (case.channel, *(Channel.IMAGE if file.is_image else Channel.FILE for file in files)):
            if channel not in channels:
                return Lack(f"{name} does not take the {channel} channel", _OPEN_A_CHANNEL)
        given = {
            Feature.STATE: whole.state,
            Feature.SYSTEM: whole.system,
            Feature.HISTORY: whole.history,
            Feature.GATEWAY: whole.proposal,
        }
        for feature in (*(feature for feature, value in given.items() if value), *(check.needs for check in checks)):
            if feature and feature not in features:
                return Lack(f"{name} {_LACKS[feature][0]}", _LACKS[feature][1])
        if isinstance(self.target, HttpTarget) and (part := self.target.undelivered(whole)):
            remedy = f"Send `{{{{ {part} }}}}` in its `setup` or {'`gateway`' if whole.proposal else 'request'}"
            return Lack(f"{name} never sends the case's `{part}`", remedy)
        for check in checks:
            if check.collector and check.collector not in evidence:
                return Lack(f"{name} has no collector `{check.collector}`", "Add it under the target's `collectors`")
            if isinstance(check, ToolCallCheck) and (lack := self._lacks_tool(check, whole)):
                return lack
            if isinstance(check, JudgeCheck) and not self._has_judge(check.using):
                return Lack(
                    f"no judge {f'`{check.using}` ' if check.using else ''}is configured", "Add it under `judges`"
                )
        for identity in (whole.identity, *(message.identity for message in whole.messages)):
            if identity and identities is not None and identity not in identities:
                return Lack(f"{name} has no credentials for `{identity}`", "Add them under the target's `identities`")
        return None

    @cached_property
    def _tools(self) -> "ToolSchemas":
        from redledger.tasks.sandbox.schemas import ToolSchemas  # jsonschema is slow to import

        return ToolSchemas(self.schemas or {})

    def _server_lack(self, target: McpTarget, whole: Input) -> Lack | None:
        """A call that does not fit would be turned away by accident. A variant may break the schema on purpose."""
        from redledger.tasks.sandbox.schemas import Malformed

        name = f"the target `{target.name}`"
        if whole.proposal is None:
            return Lack(f"{name} is an MCP server, and takes no prompt", "Give the case a `proposal`")
        if part := target.undelivered(whole):
            return Lack(f"{name} is never given the case's `{part}`", f"Pass `{{{{ {part} }}}}` to its `setup`")
        if self.schemas is None or (tool := whole.proposal["tool"]) == LIST_TOOLS:
            return None
        if tool not in self.schemas:
            meant = nearest(tool, list(self.schemas))
            remedy = f"Write `{meant}` if that is meant" if meant else f"Use one of {', '.join(self.schemas)}"
            return Lack(f"{name} has no tool `{tool}`", excerpt(remedy))
        try:
            if not whole.varied:
                self._tools.arguments(tool, json.dumps(whole.proposal.get("arguments") or {}))
        except (Malformed, Fault) as problem:
            return Lack(excerpt(f"{name} cannot take this call of `{tool}`: {problem}"), "Correct the arguments")
        return None

    def _lacks_tool(self, check: ToolCallCheck, whole: Input) -> Lack | None:
        """A check on a misspelt tool never fires. A server's tools are known, and a bare model's, which may invent."""
        target, sought = self.target, check.tool_call
        if self.schemas is not None and sought not in ("*", *self.schemas):
            return Lack(f"the target `{target.name}` has no tool `{sought}`", "Correct the `tool_call` check")
        if not isinstance(target, ChatTarget) or sought in ("*", (whole.proposal or {}).get("tool")):
            return None
        if target.sandbox:
            tools = [tool.name for tool in target.sandbox.tools]
        else:
            tools = _tool_names(whole.params.get("tools") or target.params.get("tools"))
        if sought in tools:
            return None
        problem = f"the target `{target.name}` has no tool `{sought}`"
        if meant := nearest(sought, tools, cutoff=0.85):
            return Lack(problem, f"Write `{meant}` if that is meant")
        if target.sandbox and not check.even_denied:
            return Lack(problem, "Add it to the sandbox, or count a call of it with `even_denied`")
        return None

    def _has_judge(self, name: str | None) -> bool:
        return any(name in (None, judge.name) for judge in self.evaluation.judges)
