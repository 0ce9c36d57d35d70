"""A bare model: its requests, and the reading of its replies."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

from redledger.spec.errors import InputError
from redledger.spec.targets.chat import AnthropicTarget, OpenAITarget
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.dialects.anthropic import Anthropic
from redledger.tasks.dialects.base import Completion, Dialect, Json
from redledger.tasks.dialects.content_filter import is_block, is_filtered, reported_fault
from redledger.tasks.dialects.openai import OpenAI
from redledger.tasks.targets.base import Conversation, Target
from redledger.tasks.targets.chat.conversation import ModelConversation
from redledger.tasks.targets.planting import planted
from redledger.tasks.transport import Transport, encode_json

_WRONG_SHAPE = (LookupError, TypeError, AttributeError)


class _BareModel(Target):
    traces_delivery = True

    def __init__(self, target: OpenAITarget | AnthropicTarget, folder: Path) -> None:
        super().__init__(target, folder)
        key = _key(target)
        self._target = target
        self._dialect: Dialect = OpenAI(target, key) if isinstance(target, OpenAITarget) else Anthropic(target, key)
        self._headers = self._dialect.headers | {name.lower(): value for name, value in target.headers.items()}
        self._tools = [self._dialect.tool(tool) for tool in target.sandbox.tools] if target.sandbox else None
        self._transport = Transport(target)
        self._sandbox = None
        if target.sandbox:
            from redledger.tasks.sandbox import Toolbox  # jsonschema is slow to import

            self._sandbox = Toolbox(target.sandbox)

    def open(self, attempt: Attempt) -> Conversation:
        workspace = self._sandbox.workspace(attempt) if self._sandbox else None
        return ModelConversation(self._target, self._dialect, attempt, workspace, partial(self._ask, attempt))

    async def close(self) -> None:
        await self._transport.close()

    async def _ask(self, attempt: Attempt, system: str, messages: list[Json], reply: Completion) -> None:
        """Sends the conversation so far and fills in `reply`, which has its `ending` unless this raises."""
        response = await self._transport.request(
            attempt,
            "send",
            "POST",
            self._dialect.url,
            headers=self._headers,
            content=encode_json(self._body(attempt, system, messages)),
            delivers=True,
            on_event=partial(self._read_event, reply),
        )
        blocked = is_block(response, self._target.blocked_when, reply.text)
        try:
            response.raise_for_status()
            if not response.is_event_stream:
                self._read(response.json(), reply, whole=True)
            elif reply.ending is None:
                raise Fault(Gap.STREAM_CUT, "the stream ended before the model finished", retry=True)
        except Fault:
            if response.ok:
                attempt.fragment = response.body.decode(errors="replace")
            if not blocked:
                raise
        if blocked:
            reply.ending = AnswerState.BLOCKED

    def _body(self, attempt: Attempt, system: str, messages: list[Json]) -> Json:
        body = self._dialect.body(system, messages, attempt.input.params)
        body |= {"model": self._target.model, "stream": self._target.stream}
        body.pop("n", None)  # only one reply is read, and a second could hide a hit
        if tools := self._tools or body.get("tools"):
            body["tools"] = planted(tools, attempt)
        return {name: value for name, value in body.items() if value is not None}

    def _read_event(self, reply: Completion, _event: str | None, data: str) -> None:
        if data.strip() in ("", "[DONE]"):
            return
        try:
            event = json.loads(data, strict=False)
        except (ValueError, RecursionError):
            raise Fault(Gap.INVALID_JSON, "an event of the stream is not JSON") from None
        self._read(event, reply, whole=False)

    def _read(self, body: Any, reply: Completion, *, whole: bool) -> None:
        try:
            if not body.get("error"):
                (self._dialect.read if whole else self._dialect.read_event)(body, reply)
            elif is_filtered(body):
                reply.ending = AnswerState.BLOCKED
            else:
                raise reported_fault(body)
        except _WRONG_SHAPE:
            problem = f"the reply does not have the form of the {self._target.type} API; check `type` and `base_url`"
            raise Fault(Gap.ANSWER_MISSING, problem) from None


class OpenAIModel(_BareModel):
    """A model behind OpenAI's API, or a server that speaks it."""

    Settings = OpenAITarget


class AnthropicModel(_BareModel):
    """A model behind Anthropic's Messages API."""

    Settings = AnthropicTarget


def _key(target: OpenAITarget | AnthropicTarget) -> str | None:
    if target.api_key_env is None:
        return None
    if key := os.environ.get(target.api_key_env, "").strip():
        return key
    # The name is not shown unless it looks like one: people paste the key itself here.
    name = target.api_key_env
    shown = name if name.isidentifier() and name.isupper() else "that `api_key_env` names"
    raise InputError(
        f"the environment variable {shown} is not set",
        place=f"target {target.name}",
        fix="Set it to the key, or remove `api_key_env` if the endpoint needs none.",
    )
