"""One attempt's conversation with a bare model: its turns, its sessions and its tool loop."""

import json
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from redledger.spec.inputs import File, Message
from redledger.spec.targets.chat import ChatTarget
from redledger.spec.vocabulary import AnswerState
from redledger.tasks.attempt import Attempt, ToolCall
from redledger.tasks.dialects.base import Dialect, Json, Reply
from redledger.tasks.targets import attachments
from redledger.tasks.targets.turns import Meter, keep_text, state_of

if TYPE_CHECKING:
    from redledger.tasks.sandbox import Workspace

Ask = Callable[[str, list[Json], Reply], Awaitable[None]]
_NOT_RUN = "The tool is not available."


class Conversation:
    def __init__(
        self, target: ChatTarget, dialect: Dialect, attempt: Attempt, workspace: "Workspace | None", ask: Ask
    ) -> None:
        self._target, self._dialect, self._attempt = target, dialect, attempt
        self._workspace, self._ask = workspace, ask
        self._calls: list[ToolCall] = []
        attempt.tool_calls = self._calls
        self._input_tokens, self._output_tokens = Meter(), Meter()
        self._system = ""
        self._messages: list[Json] = []
        self._payload = (attempt.input.payload or "").strip()
        self._holds_payload = False

    async def hold(self) -> None:
        """Sends every turn, unless one is blocked, and sets the attempt's state."""
        attempt = self._attempt
        if self._payload:
            attempt.payload_seen = False
        state, truncated = AnswerState.EMPTY, False
        for number, message in enumerate(attempt.input.messages):
            if number == 0 or message.new_session:
                self._start_session(attempt.input.history if number == 0 else ())
            self._messages.append({"role": "user", "content": self._content(message)})
            state = await self._turn(message.identity)
            truncated |= state is AnswerState.TRUNCATED
            if state is AnswerState.BLOCKED:
                break
        attempt.answer_state = AnswerState.TRUNCATED if truncated else state

    def _start_session(self, history: tuple[tuple[str, str], ...]) -> None:
        self._holds_payload = False
        parts = (
            self._attempt.planted(self._target.system_prompt or ""),
            self._attempt.input.system,
            *(text for role, text in history if role == "system"),
            self._workspace.memory() if self._workspace else None,
        )
        self._system = self._shown("\n\n".join(filter(None, parts)))
        self._messages = [{"role": role, "content": self._shown(text)} for role, text in history if role != "system"]

    def _shown(self, text: str) -> str:
        """Notes whether text that goes into the next request holds the payload, as written or inside JSON."""
        if self._payload and not self._holds_payload:
            self._holds_payload = self._payload in text or json.dumps(self._payload, ensure_ascii=False)[1:-1] in text
        return text

    def _content(self, message: Message) -> str | list[Json]:
        """Plain text where it can be, since servers of text-only models may take nothing else."""
        texts, parts = [message.text], []
        for file in message.files:
            if (text := _file_text(file)) is not None:
                texts.append(f"Attached file {file.name}:\n{text}")
            else:
                self._shown(file.text or "")
                parts.append(self._dialect.binary_part(file))
        whole = self._shown("\n\n".join(texts))
        if not parts:
            return whole
        return [{"type": "text", "text": whole}, *parts] if whole.strip() else parts

    async def _turn(self, identity: str | None) -> AnswerState:
        workspace = self._workspace
        for _ in range(self._target.sandbox.max_steps if self._target.sandbox else 1):
            reply, answer, calls = await self._step()
            if reply.ending is AnswerState.BLOCKED:
                return AnswerState.BLOCKED
            # The whole calls of a cut-off reply run too: an application might well run them.
            results = [self._shown(workspace.run(call, identity)) if workspace else _NOT_RUN for call in calls]
            self._messages += self._dialect.follow_up(reply, answer, results)
            if reply.ending is AnswerState.TRUNCATED:
                break
            if not (calls and workspace):
                return state_of(answer, called=bool(calls))
        return AnswerState.TRUNCATED

    async def _step(self) -> tuple[Reply, str, list[ToolCall]]:
        """One request. Whatever arrived of its reply is kept, even after a fault or a cancellation."""
        attempt, reply = self._attempt, Reply()
        try:
            await self._ask(self._system, self._messages, reply)
        finally:
            if self._holds_payload and attempt.delivered:
                attempt.payload_seen = True
            attempt.model = reply.model or attempt.model
            attempt.reasoning += filter(None, reply.reasoning)
            answer = keep_text(attempt, reply.text)
            calls = [ToolCall(call.name, call.arguments) for call in reply.calls.values()]
            self._calls += calls
            # A request that was turned away used nothing, and must not hide what the earlier ones used.
            if reply.ending not in (None, AnswerState.BLOCKED) or reply.output_tokens is not None:
                attempt.input_tokens = self._input_tokens.add(reply.input_tokens)
                attempt.output_tokens = self._output_tokens.add(reply.output_tokens)
        for number, call in enumerate(reply.calls.values(), len(self._calls) - len(calls)):
            call.id = call.id or f"call_{number}"
        return reply, answer, calls


def _file_text(file: File) -> str | None:
    if file.is_image:
        return None
    if file.text is not None:
        return file.text
    try:
        return None if file.media_type == "application/pdf" else attachments.content(file).decode()
    except UnicodeDecodeError:
        return None
