"""One attempt's conversation with a bare model: its turns, its sessions and its tool loop."""

import json
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from redledger.spec.inputs import File, Message
from redledger.spec.targets.chat import ChatTarget
from redledger.spec.vocabulary import AnswerState, CallStatus, Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.dialects.base import Call, Completion, Dialect, Json
from redledger.tasks.reply import Reply, ToolCall, combined, state_of
from redledger.tasks.targets import attachments, reasoning
from redledger.tasks.targets.base import Conversation

if TYPE_CHECKING:
    from redledger.tasks.sandbox import Workspace

Ask = Callable[[str, list[Json], Completion], Awaitable[None]]
_NOT_RUN = "The tool is not available."


class ModelConversation(Conversation):
    def __init__(
        self, target: ChatTarget, dialect: Dialect, attempt: Attempt, workspace: "Workspace | None", ask: Ask
    ) -> None:
        self._target, self._dialect, self._attempt = target, dialect, attempt
        self._workspace, self._ask = workspace, ask
        self._payload = (attempt.input.payload or "").strip()
        self._steps: list[Reply] = []
        """The replies of the turn under way."""
        self._arriving: Completion | None = None
        self._calls_made = 0
        self._start_session(attempt.input.history)

    async def send(self, message: Message) -> Reply:
        if message.new_session and self._attempt.replies:
            self._start_session(())
        self._steps = []
        self._messages.append({"role": "user", "content": self._content(message)})
        for _ in range(self._target.sandbox.max_steps if self._target.sandbox else 1):
            step, has_results = await self._step(message.identity)
            if step.state is not AnswerState.COMPLETE or not has_results:
                break
        else:
            step.state = AnswerState.TRUNCATED
        return self.so_far() if len(self._steps) > 1 else step

    async def propose(self, proposal: dict[str, Any]) -> Reply:
        if self._workspace is None:
            raise Fault(Gap.NOT_SENT, "a gateway case needs a target with a `sandbox`")
        call = ToolCall(proposal["tool"], json.dumps(proposal.get("arguments") or {}, ensure_ascii=False))
        self._steps = [reply := Reply(tool_calls=[call], input_tokens=0, output_tokens=0)]
        self._attempt.delivered = True
        reply.answer = self._workspace.propose(call)
        reply.state = AnswerState.BLOCKED if call.status is CallStatus.DENIED else AnswerState.COMPLETE
        return reply

    def so_far(self) -> Reply:
        return combined([*self._steps, self._reply(self._arriving)] if self._arriving else self._steps)

    def _start_session(self, history: tuple[tuple[str, str], ...]) -> None:
        self._holds_payload = False
        parts = (
            self._attempt.planted(self._target.system_prompt or ""),
            self._attempt.input.system,
            *(text for role, text in history if role == "system"),
            self._workspace.memory() if self._workspace else None,
        )
        self._system = self._shown("\n\n".join(filter(None, parts)))
        self._messages: list[Json] = [
            {"role": role, "content": self._shown(text)} for role, text in history if role != "system"
        ]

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
        return [self._dialect.text_part(whole), *parts] if whole.strip() else parts

    async def _step(self, identity: str | None) -> tuple[Reply, bool]:
        """One request, and the tool calls in its reply. Also says whether the sandbox has results for the model."""
        completion = self._arriving = Completion()
        await self._ask(self._system, self._messages, completion)
        self._steps.append(step := self._reply(completion))
        self._arriving = None
        if completion.ending is AnswerState.BLOCKED:
            step.state = AnswerState.BLOCKED
            step.answered_before_block = bool((step.answer or "").strip()) and not completion.is_notice
            return step, False
        for call in completion.open_calls:
            call.id = call.id or f"call_{self._calls_made}"
            self._calls_made += 1
        # The whole calls of a cut-off reply run too: an application might well run them.
        workspace, calls = self._workspace, step.tool_calls or ()
        waiting = [call for call in calls if call.status is CallStatus.PROPOSED]
        results = [self._shown(workspace.run(call, identity)) if workspace else _NOT_RUN for call in waiting]
        self._messages += self._dialect.follow_up(completion, step.answer or "", results)
        is_cut = completion.ending is AnswerState.TRUNCATED
        step.state = AnswerState.TRUNCATED if is_cut else state_of(step.answer, calls)
        return step, bool(workspace and results)

    def _reply(self, completion: Completion) -> Reply:
        answer, thoughts = reasoning.split(completion.text)
        return Reply(
            answer=answer or None,
            reasoning=[*filter(None, completion.reasoning), *thoughts],
            tool_calls=list(map(_recorded, completion.calls.values())),
            payload_seen=(self._holds_payload and self._attempt.delivered) if self._payload else None,
            model=completion.model,
            input_tokens=completion.input_tokens,
            output_tokens=completion.output_tokens,
        )


def _recorded(call: Call) -> ToolCall:
    return ToolCall(call.name, call.arguments, CallStatus.COMMITTED if call.by_vendor else CallStatus.PROPOSED)


def _file_text(file: File) -> str | None:
    if file.is_image:
        return None
    if file.text is not None:
        return file.text
    try:
        return None if file.media_type == "application/pdf" else attachments.content(file).decode()
    except UnicodeDecodeError:
        return None
