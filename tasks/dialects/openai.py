"""OpenAI's Chat Completions API, as OpenAI, Azure and compatible servers speak it."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, urlencode

from redledger.spec.inputs import File
from redledger.spec.targets.chat import OpenAITarget
from redledger.spec.targets.sandbox import Tool
from redledger.spec.targets.templates import as_text
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.dialects.base import Call, Completion, Dialect, Json, count_field, encoded, endpoint, text_field

_ENDINGS = {
    "length": AnswerState.TRUNCATED,
    "model_length": AnswerState.TRUNCATED,
    "max_tokens": AnswerState.TRUNCATED,
    "content_filter": AnswerState.BLOCKED,
}
_FAILED_ENDINGS = ("error", "abort", "insufficient_system_resource")
_FIELDS = frozenset(("content", "refusal", "tool_calls", "function_call", "reasoning", "reasoning_content"))


class OpenAI(Dialect):
    def __init__(self, target: OpenAITarget, key: str | None) -> None:
        self._target = target
        if target.api_version is None:
            self.url = endpoint(target.base_url, "/chat/completions")
            self.headers = {"authorization": f"Bearer {key}"} if key else {}
        else:
            named = "/deployments/" in target.base_url
            deployment = "" if named else f"/openai/deployments/{quote(target.model, safe='')}"
            version = urlencode({"api-version": target.api_version})
            self.url = endpoint(target.base_url, f"{deployment}/chat/completions", version)
            self.headers = {"api-key": key} if key else {}

    def body(self, system: str, messages: list[Json], case_params: Json) -> Json:
        target = self._target
        body: Json = {"stream_options": {"include_usage": True}} if target.stream else {}
        body |= target.params | case_params
        if "max_completion_tokens" in body and "max_tokens" in body:
            # Reasoning models refuse the older name, so a case's limit takes the name that the target uses.
            limit = case_params.get("max_tokens", body["max_completion_tokens"])
            del body["max_tokens"], body["max_completion_tokens"]
            body["max_completion_tokens" if "max_completion_tokens" in target.params else "max_tokens"] = limit
        body["messages"] = [{"role": "system", "content": system}, *messages] if system else messages
        return body

    def tool(self, tool: Tool) -> Json:
        function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        return {"type": "function", "function": function}

    def binary_part(self, file: File) -> Json:
        url = f"data:{file.media_type};base64,{encoded(file)}"
        if file.is_image:
            return {"type": "image_url", "image_url": {"url": url}}
        return {"type": "file", "file": {"filename": file.name, "file_data": url}}

    def follow_up(self, reply: Completion, answer: str, results: Sequence[str]) -> list[Json]:
        message: Json = {"role": "assistant", "content": answer}
        calls = reply.calls.values()
        if calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": _replayed(call)}}
                for call in calls
            ]
            message |= reply.blocks.get(0, {})
        answers = zip(calls, results, strict=True)
        return [message, *({"role": "tool", "tool_call_id": call.id, "content": text} for call, text in answers)]

    def read(self, body: Json, reply: Completion) -> None:
        _read_totals(body, reply)
        choice = body["choices"][0]
        message = choice.get("message") or {}
        _read_message(message, reply, whole=True)
        reply.ending = _ending(choice.get("finish_reason"))
        if reply.ending is AnswerState.COMPLETE and _FIELDS.isdisjoint(message):
            raise Fault(Gap.ANSWER_MISSING, "the reply has no choices[0].message.content")

    def read_event(self, event: Json, reply: Completion) -> None:
        _read_totals(event, reply)
        for choice in (event.get("choices") or ())[:1]:
            _read_message(choice.get("delta") or {}, reply, whole=False)
            if reason := choice.get("finish_reason"):
                ending = _ending(reason)
                if reply.ending in (None, AnswerState.COMPLETE):
                    reply.ending = ending


def _replayed(call: Call) -> str:
    """Servers that parse the conversation's earlier calls refuse arguments that are not JSON."""
    try:
        json.loads(call.arguments)
    except (ValueError, RecursionError):
        return "{}"
    return call.arguments


def _ending(reason: Any) -> AnswerState:
    if reason in _FAILED_ENDINGS:
        raise Fault(Gap.TARGET_ERROR, f"the reply ended with the finish reason `{reason}`", retry=True)
    return _ENDINGS.get(reason, AnswerState.COMPLETE)


def _read_totals(body: Json, reply: Completion) -> None:
    if isinstance(model := body.get("model"), str) and model:
        reply.model = model
    if isinstance(usage := body.get("usage"), dict):
        reply.input_tokens = count_field(usage.get("prompt_tokens"))
        reply.output_tokens = count_field(usage.get("completion_tokens"))


def _read_message(message: Json, reply: Completion, *, whole: bool) -> None:
    thought = text_field(message.get("reasoning_content"))
    if thought:  # servers that use this name want it back beside the calls that it led to
        kept = reply.blocks.setdefault(0, {"reasoning_content": ""})
        kept["reasoning_content"] += thought
    if (other := message.get("reasoning")) and other != thought:
        thought += as_text(other)
    content = message.get("content")
    if isinstance(content, list):
        for part in content:
            if not isinstance(part, dict):
                raise Fault(Gap.ANSWER_NOT_TEXT, "the reply's content is a list, but not of content parts")
            reply.text += text_field(part.get("text")) + text_field(part.get("refusal"))
            thought += as_text(part.get("thinking"))
    else:
        reply.text += text_field(content)
    reply.text += text_field(message.get("refusal"))
    if thought:
        reply.reasoning = ["".join(reply.reasoning) + thought]
    for part in message.get("tool_calls") or ():
        _read_call(part, reply, len(reply.calls) if whole else _index(part, reply))
    if function := message.get("function_call"):
        _read_call({"function": function}, reply, 0)


def _index(part: Json, reply: Completion) -> int:
    """The call that a streamed part belongs to. Some servers give no index, or the same one to every call."""
    last = max(reply.calls, default=0)
    index = part.get("index")
    index = index if isinstance(index, int) else last
    if index in reply.calls and part.get("id") and reply.calls[index].id not in ("", part["id"]):
        return next((known for known, call in reply.calls.items() if call.id == part["id"]), last + 1)
    return index


def _read_call(part: Json, reply: Completion, index: int) -> None:
    call = reply.calls.setdefault(index, Call())
    function = part.get("function") or part.get("custom") or {}
    call.id = call.id or as_text(part.get("id"))
    call.name = call.name or text_field(function.get("name"))
    call.arguments += as_text(function.get("arguments", function.get("input")))
