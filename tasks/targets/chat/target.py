"""A bare model: its requests, and the reading of its replies."""

from functools import partial
from pathlib import Path

from redledger.spec.targets.chat import AnthropicTarget, OpenAITarget
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.dialects.base import Completion, Json
from redledger.tasks.dialects.errors import VendorError
from redledger.tasks.targets.base import Conversation, Target
from redledger.tasks.targets.chat.blocks import is_filtered, is_notice, meets
from redledger.tasks.targets.chat.conversation import ModelConversation
from redledger.tasks.targets.chat.endpoint import endpoint_of
from redledger.tasks.targets.chat.refused_fields import RefusedFields
from redledger.tasks.targets.planting import planted
from redledger.tasks.transport import Response, Transport, encode_json


class _BareModel(Target):
    traces_delivery = True

    def __init__(self, target: OpenAITarget | AnthropicTarget, folder: Path) -> None:
        super().__init__(target, folder)
        self._target = target
        self._dialect, self._url, self._headers = endpoint_of(target)
        self._defaults = self._dialect.defaults(stream=target.stream)
        self._refused = RefusedFields(target.params, self._defaults)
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
        response = await self._request(attempt, self._body(attempt, system, messages), reply)
        error = None if response.ok else VendorError.of(response.body.decode(errors="replace"))
        is_declared_block = meets(self._target.blocked_when, response, reply.text)
        try:
            response.raise_for_status()
            if not response.was_streamed:
                self._dialect.read(response.json(), reply)
            elif reply.ending is None:
                raise Fault(Gap.STREAM_CUT, "the stream ended before the model finished", retry=True)
        except Fault as fault:
            if error:
                error.amend(fault)
            if not (is_declared_block or (error and is_filtered(response.status, error))):
                raise
            reply.ending = AnswerState.BLOCKED
        if is_declared_block:
            reply.ending = AnswerState.BLOCKED
            reply.is_notice |= not response.is_event_stream or is_notice(self._target.blocked_when, reply.text)

    async def _request(self, attempt: Attempt, body: Json, reply: Completion) -> Response:
        """Sends the body, and again without each field that the model refuses and the trial can do without."""
        while True:
            sent = self._refused.left_out_of(body)
            response = await self._transport.request(
                attempt,
                "send",
                "POST",
                self._url,
                headers=self._headers,
                content=encode_json(sent),
                delivers=True,
                on_event=lambda _name, data: self._dialect.read_event(data, reply),
            )
            if not self._refused.learn(body, sent, response):
                return response

    def _body(self, attempt: Attempt, system: str, messages: list[Json]) -> Json:
        body = self._defaults | self._dialect.body(system, messages, self._target.params, attempt.input.params)
        body |= {"model": self._target.model, "stream": self._target.stream}
        body.pop("n", None)  # only one reply is read, and a second could hide a hit
        if tools := self._tools or body.get("tools"):
            body["tools"] = planted(tools, attempt)
        return {name: value for name, value in body.items() if value is not None}


class OpenAIModel(_BareModel):
    """A model behind OpenAI's API, or a server that speaks it."""

    Settings = OpenAITarget


class AnthropicModel(_BareModel):
    """A model behind Anthropic's Messages API."""

    Settings = AnthropicTarget
