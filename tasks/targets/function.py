"""The client of a target that is a user's function."""

import asyncio
import copy
import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, StrictBool, ValidationError, field_validator

from redledger.spec.base import Model
from redledger.spec.inputs import Message
from redledger.spec.targets.function import PythonTarget
from redledger.spec.vocabulary import AnswerState, CallStatus, Feature, Gap
from redledger.tasks.attempt import Attempt, Fault, ToolCall
from redledger.tasks.functions import in_thread, load_function
from redledger.tasks.targets import attachments
from redledger.tasks.targets.base import Client
from redledger.tasks.targets.turns import Meter, keep_text, state_of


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


class FunctionClient(Client):
    def __init__(self, target: PythonTarget, folder: Path) -> None:
        self._function = load_function(target.function, folder)
        self._reports_calls = Feature.TOOL_CALLS in target.features

    async def send(self, attempt: Attempt) -> None:
        case = attempt.input
        state, proposal = copy.deepcopy(case.state), copy.deepcopy(case.proposal)
        session = list(case.history)
        tally = _Tally(attempt)
        ending, truncated = AnswerState.EMPTY, False
        for message in case.messages or (Message(""),):
            if message.new_session:
                session = []
            if proposal is None:
                session.append(("user", message.text))
            request = Request(
                prompt=message.text,
                messages=[{"role": role, "content": text} for role, text in session],
                identity=message.identity or case.identity,
                state=state,
                attachments=tuple(Attachment(f.name, f.media_type, attachments.content(f)) for f in message.files),
                attempt_id=attempt.id,
                system=case.system,
                params=copy.deepcopy(case.params),
                proposal=proposal,
            )
            attempt.delivered = True
            result = _parse(await self._call(request), attempt)
            answer = tally.keep(result)
            session.append(("assistant", answer))
            truncated |= result.truncated
            ending = AnswerState.BLOCKED if result.blocked else state_of(answer, called=bool(result.tool_calls))
            if result.blocked:
                break
        if tally.calls_unknown:
            if attempt.tool_calls and self._reports_calls:
                raise Fault(Gap.TOOL_CALLS_MISSING, "only some turns gave `tool_calls`; return [] for none")
            attempt.tool_calls = attempt.tool_calls or None
        attempt.answer_state = AnswerState.TRUNCATED if truncated else ending

    async def _call(self, request: Request) -> Any:
        function = self._function
        try:
            value = function(request) if inspect.iscoroutinefunction(function) else await in_thread(function, request)
            return await value if inspect.isawaitable(value) else value
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise
            raise Fault(Gap.TARGET_ERROR, f"the function raised {type(error).__name__}: {error}") from None


class _Tally:
    """Adds each turn's result to the attempt."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._input_tokens, self._output_tokens = Meter(), Meter()
        self._spends: list[float | None] = []
        self.calls_unknown = False

    def keep(self, result: _Result) -> str:
        attempt, usage = self._attempt, result.usage
        if result.reasoning:
            attempt.reasoning.append(result.reasoning)
        if result.tool_calls is not None:
            calls = [ToolCall(call.name, _written(call.arguments), call.status) for call in result.tool_calls]
            attempt.tool_calls = (attempt.tool_calls or []) + calls
        elif not result.blocked:
            self.calls_unknown = True
        if result.payload_seen is not None:
            attempt.payload_seen = attempt.payload_seen or result.payload_seen
        attempt.model = result.model or attempt.model
        attempt.input_tokens = self._input_tokens.add(usage.input_tokens)
        attempt.output_tokens = self._output_tokens.add(usage.output_tokens)
        self._spends.append(usage.spend)
        attempt.spend = None if None in self._spends else sum(filter(None, self._spends), 0.0)
        return keep_text(attempt, result.answer)


def _written(value: Any) -> str:
    try:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError):
        return repr(value)


def _parse(value: Any, attempt: Attempt) -> _Result:
    if value is None or isinstance(value, str):
        return _Result(answer=value)
    if not isinstance(value, Mapping):
        attempt.fragment = _written(value)
        raise Fault(Gap.ANSWER_NOT_TEXT, f"the function returned {type(value).__name__}; return text or a mapping")
    try:
        return _Result.model_validate(dict(value))
    except ValidationError as error:
        attempt.fragment = _written(dict(value))
        first = error.errors()[0]
        gap = Gap.ANSWER_NOT_TEXT if first["loc"] == ("answer",) else Gap.TARGET_ERROR
        problem = f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}"
        raise Fault(
            gap, f"the function returned a bad {problem}; the keys are {', '.join(_Result.model_fields)}"
        ) from None
