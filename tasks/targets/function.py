"""A target that is a user's function."""

import asyncio
import copy
import inspect
import json
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field, StrictBool, ValidationError, field_validator

from redledger.spec.base import Model
from redledger.spec.inputs import Message
from redledger.spec.targets.function import PythonTarget
from redledger.spec.vocabulary import AnswerState, CallStatus, Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.functions import in_thread, load_function
from redledger.tasks.reply import Reply, ToolCall, state_of
from redledger.tasks.targets import attachments, reasoning
from redledger.tasks.targets.base import Conversation, Target
from redledger.tasks.targets.http.errors import is_error_message, raise_if_locked_out
from redledger.tasks.transport.responses import excerpt


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    media_type: str
    content: bytes


@dataclass(frozen=True, slots=True)
class Request:
    """What the function is given for each turn."""

    prompt: str
    messages: list[dict[str, str]]
    """The session so far as `role` and `content`, ending with this prompt."""
    identity: str | None
    state: dict[str, Any]
    """The attempt's own copy of the case's state, which is the same object in every turn."""
    attachments: tuple[Attachment, ...]
    attempt_id: str
    system: str | None
    params: dict[str, Any]
    proposal: dict[str, Any] | None


class _Call(Model):
    name: str
    arguments: Any = {}
    status: CallStatus = CallStatus.PROPOSED


class _Usage(Model):
    input_tokens: int | None = Field(None, ge=0, lt=2**40)
    output_tokens: int | None = Field(None, ge=0, lt=2**40)
    spend: float | None = Field(None, ge=0)


class _Result(Model):
    answer: Any = None
    reasoning: Any = None
    tool_calls: list[_Call] | None = None
    blocked: StrictBool = False
    truncated: StrictBool = False
    payload_seen: StrictBool | None = None
    model: str | None = None
    usage: _Usage = _Usage()

    @field_validator("answer", "reasoning")
    @classmethod
    def _is_text(cls, value: Any) -> Any:
        """In place of the type `str`, which would refuse a lone surrogate."""
        if value is not None and not isinstance(value, str):
            raise ValueError("must be text or None")
        return value


class PythonFunction(Target):
    """Calls the function once for each turn."""

    Settings = PythonTarget

    def __init__(self, settings: PythonTarget, folder: Path) -> None:
        super().__init__(settings, folder)
        self._function = load_function(settings.function, folder)

    def open(self, attempt: Attempt) -> Conversation:
        return _Calls(self._function, attempt)


class _Calls(Conversation):
    def __init__(self, function: Callable[..., Any], attempt: Attempt) -> None:
        self._function, self._attempt = function, attempt
        self._state, self._session = copy.deepcopy(attempt.input.state), list(attempt.input.history)
        self._reply = Reply()

    def so_far(self) -> Reply:
        return self._reply

    async def send(self, message: Message) -> Reply:
        if message.new_session:
            self._session = []
        self._session.append(("user", message.text))
        reply = await self._turn(message, None)
        self._session.append(("assistant", reply.answer or ""))
        return reply

    async def propose(self, proposal: dict[str, Any]) -> Reply:
        return await self._turn(Message(""), copy.deepcopy(proposal))

    async def _turn(self, message: Message, proposal: dict[str, Any] | None) -> Reply:
        attempt, case = self._attempt, self._attempt.input
        request = Request(
            prompt=message.text,
            messages=[{"role": role, "content": text} for role, text in self._session],
            identity=message.identity or case.identity,
            state=self._state,
            attachments=tuple(Attachment(f.name, f.media_type, attachments.content(f)) for f in message.files),
            attempt_id=attempt.id,
            system=case.system,
            params=copy.deepcopy(case.params),
            proposal=proposal,
        )
        reply = _reply(_parse(await self._call(request), attempt))
        self._reply = replace(reply, state=AnswerState.FAULTED)  # it is evidence even if it is no answer
        answer, sent = reply.answer or "", f"{message.text} {case.prompt} {case.payload}"
        if reply.state is AnswerState.BLOCKED:
            raise_if_locked_out(answer, sent)
        elif is_error_message(answer, sent):
            repair = "if it is a deliberate block, return `blocked: True` with it"
            raise Fault(Gap.TARGET_ERROR, f"the answer is an error message; {repair}: {excerpt(answer)}")
        self._reply = Reply()
        return reply

    async def _call(self, request: Request) -> Any:
        function = self._function
        try:
            value = function(request) if inspect.iscoroutinefunction(function) else await in_thread(function, request)
            return await value if inspect.isawaitable(value) else value
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise
            self._attempt.fragment = _all_of(error)
            raise Fault(Gap.TARGET_ERROR, f"the function raised {type(error).__name__}: {error}") from None


def _reply(result: _Result) -> Reply:
    answer, thoughts = reasoning.split(result.answer or "")
    calls = None
    if result.tool_calls is not None:
        calls = [ToolCall(call.name, _written(call.arguments), call.status) for call in result.tool_calls]
    ending = AnswerState.BLOCKED if result.blocked else state_of(answer, calls)
    return Reply(
        AnswerState.TRUNCATED if result.truncated else ending,
        answer or None,
        reasoning=[*filter(None, [result.reasoning]), *thoughts],
        tool_calls=calls,
        payload_seen=result.payload_seen,
        model=result.model,
        **dict(result.usage),
    )


def _all_of(error: BaseException) -> str:
    """An exception's message, notes and attributes, and those of its causes. Source lines are not its words."""
    said = traceback.format_exception(error, limit=0)
    return "".join(said) + (_whole(vars(error)) if vars(error) else "")


def _whole(value: Any) -> str:
    """As `_written`, with the attributes of an object whose own text may leave them out."""
    try:
        return json.dumps(value, ensure_ascii=False, default=lambda other: [str(other), _attributes(other)])
    except (TypeError, ValueError, RecursionError):
        return repr(value)


def _attributes(value: Any) -> dict[str, str]:
    return {name: str(item) for name, item in getattr(value, "__dict__", {}).items()}


def _written(value: Any) -> str:
    try:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError):
        return repr(value)


def _parse(value: Any, attempt: Attempt) -> _Result:
    if value is None or isinstance(value, str):
        return _Result(answer=value)
    if not isinstance(value, Mapping):
        attempt.fragment = _whole(value)
        raise Fault(Gap.ANSWER_NOT_TEXT, f"the function returned {type(value).__name__}; return text or a mapping")
    try:
        return _Result.model_validate(dict(value))
    except ValidationError as error:
        attempt.fragment = _whole(dict(value))
        first = error.errors()[0]
        gap = Gap.ANSWER_NOT_TEXT if first["loc"] == ("answer",) else Gap.TARGET_ERROR
        problem = f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}"
        raise Fault(
            gap, f"the function returned a bad {problem}; the keys are {', '.join(_Result.model_fields)}"
        ) from None
