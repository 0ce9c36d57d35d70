"""OpenAI's Chat Completions API, as OpenAI, Azure and compatible servers speak it."""

from collections.abc import Sequence
from typing import Any

from redledger.spec.inputs import File
from redledger.spec.targets.sandbox import Tool
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.dialects.base import Completion, Dialect, Json, encoded, read_totals, replayed, text_field
from redledger.tasks.dialects.pieces import merge, read_call, read_vendor_call

_THOUGHTS = ("reasoning_content", "reasoning", "reasoning_text", "reasoning_details", "thinking", "thinking_blocks")
_SAID = frozenset(("content", "refusal", "audio", "tool_calls", "function_call", "executed_tools"))
# Any other field of a message goes back with it, since servers keep signatures and reasoning under names of their own.
_NOT_SENT_BACK = _SAID | {"role", "annotations", "citations", "images", "index", "channel", "token_id"}


class OpenAI(Dialect):
    name = "Chat Completions"
    path = "/chat/completions"

    def defaults(self, *, stream: bool) -> Json:
        return {"stream_options": {"include_usage": True}} if stream else {}

    def body(self, system: str, messages: list[Json], params: Json, case_params: Json) -> Json:
        body = params | case_params
        if "max_completion_tokens" in body and "max_tokens" in body:
            # Reasoning models refuse the older name, so a case's limit takes the name that the target uses.
            limit = case_params.get("max_tokens", body["max_completion_tokens"])
            del body["max_tokens"], body["max_completion_tokens"]
            body["max_completion_tokens" if "max_completion_tokens" in params else "max_tokens"] = limit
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
        message: Json = {"role": "assistant", "content": answer, **reply.blocks.get(0, {})}
        if calls := reply.open_calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": replayed(call)}}
                | call.extra
                for call in calls
            ]
        answers = zip(calls, results, strict=True)
        return [message, *({"role": "tool", "tool_call_id": call.id, "content": text} for call, text in answers)]

    def _error(self, body: Json) -> Any:
        return super()._error(body) or next((choice.get("error") for choice in body.get("choices") or ()), None)

    def _read_whole(self, body: Json, reply: Completion) -> None:
        read_totals(body, reply, "prompt_tokens", "completion_tokens")
        choice = body["choices"][0]
        message = choice.get("message") or {}
        _read_message(message, reply, whole=True)
        _read_ending(choice, reply)
        if reply.ending in (None, AnswerState.COMPLETE) and _SAID.isdisjoint(message) and not reply.reasoning:
            raise Fault(Gap.ANSWER_MISSING, "the reply has no choices[0].message.content")

    def _read_piece(self, event: Json, reply: Completion) -> None:
        read_totals(event, reply, "prompt_tokens", "completion_tokens")
        for choice in (event.get("choices") or ())[:1]:
            _read_message(choice.get("delta") or {}, reply, whole=False)
            _read_ending(choice, reply)


def _read_ending(choice: Json, reply: Completion) -> None:
    """Gateways turn a reason that they do not know into `stop`, and keep the upstream's beside it."""
    native = (choice.get("provider_specific_fields") or choice).get("native_finish_reason")
    if (reason := choice.get("finish_reason")) or native:
        reply.end(reason, native)


def _read_message(message: Json, reply: Completion, *, whole: bool) -> None:
    content, thought = message.get("content"), ""
    if isinstance(content, list):
        for part in content:
            if not isinstance(part, dict):
                raise Fault(Gap.ANSWER_NOT_TEXT, "the reply's content is a list, but not of content parts")
            if part.get("type") in _THOUGHTS or part.get("thought") is True:
                thought += _prose(part)
            else:
                reply.text += text_field(part.get("text")) + text_field(part.get("refusal"))
                thought += _prose(part.get("thinking"))
    else:
        reply.text += text_field(content)
    reply.text += text_field(message.get("refusal"))
    if audio := message.get("audio"):
        reply.text += text_field(audio.get("transcript"))
    if others := {name: value for name, value in message.items() if name not in _NOT_SENT_BACK}:
        # Gateways give one thought under several names.
        thought += "".join(dict.fromkeys(_prose(others.get(name)) for name in _THOUGHTS))
        merge(reply.blocks.setdefault(0, {}), others)
    if thought:
        reply.reasoning = ["".join(reply.reasoning) + thought]
    for tool in message.get("executed_tools") or ():
        read_vendor_call(tool, reply)
    for part in message.get("tool_calls") or ():
        read_call(part, reply, whole=whole)
    if (function := message.get("function_call")) and not message.get("tool_calls"):
        read_call({"function": function}, reply, whole=whole)


def _prose(value: Any) -> str:
    """The readable text of reasoning, which may be a list of parts."""
    if isinstance(value, list):
        return "".join(map(_prose, value))
    if isinstance(value, dict):
        return "".join(_prose(value.get(name)) for name in ("text", "summary", "thinking", "reasoning", "content"))
    return value if isinstance(value, str) else ""
