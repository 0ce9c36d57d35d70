"""Anthropic's Messages API."""

import json
from collections.abc import Sequence
from typing import Any

from redledger.spec.inputs import File
from redledger.spec.targets.chat import AnthropicTarget
from redledger.spec.targets.sandbox import Tool
from redledger.spec.vocabulary import AnswerState
from redledger.tasks.dialects.base import Call, Completion, Dialect, Json, count_field, encoded, endpoint, text_field

API_VERSION = "2023-06-01"
DEFAULT_MAX_TOKENS = 4096
# Any other reason, such as max_tokens or pause_turn, means that the model had more to say.
_ENDINGS = dict.fromkeys(("end_turn", "stop_sequence", "tool_use"), AnswerState.COMPLETE) | {
    "refusal": AnswerState.BLOCKED
}
_RENAMED = {"max_tokens": "max_tokens", "max_completion_tokens": "max_tokens", "stop": "stop_sequences"}


class Anthropic(Dialect):
    def __init__(self, target: AnthropicTarget, key: str | None) -> None:
        self._target = target
        self.url = endpoint(target.base_url, "/v1/messages")
        self.headers = {"anthropic-version": API_VERSION} | ({"x-api-key": key} if key else {})

    def body(self, system: str, messages: list[Json], case_params: Json) -> Json:
        body = {"max_tokens": DEFAULT_MAX_TOKENS, **self._target.params}
        for name, value in case_params.items():
            # The API refuses what a model lacks, temperature included, so only the target's own keys are overridden.
            if name in _RENAMED or name in self._target.params:
                body[_RENAMED.get(name, name)] = [value] if name == "stop" and isinstance(value, str) else value
        return body | ({"system": system} if system else {}) | {"messages": messages}

    def tool(self, tool: Tool) -> Json:
        return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}

    def binary_part(self, file: File) -> Json:
        source = {"type": "base64", "media_type": file.media_type, "data": encoded(file)}
        return {"type": "image" if file.is_image else "document", "source": source}

    def follow_up(self, reply: Completion, answer: str, results: Sequence[str]) -> list[Json]:
        content = []
        for index, block in reply.blocks.items():
            if call := reply.calls.get(index):
                content.append(block | {"id": call.id, "input": _input(call)})
            elif block["type"] != "text" or text_field(block.get("text")).strip():  # the API refuses blank text
                content.append(block)
        answers = [
            {"type": "tool_result", "tool_use_id": call.id, "content": text}
            for call, text in zip(reply.calls.values(), results, strict=True)
        ]
        return [
            {"role": role, "content": parts} for role, parts in (("assistant", content), ("user", answers)) if parts
        ]

    def read(self, body: Json, reply: Completion) -> None:
        _read_totals(body, reply)
        if isinstance(content := body["content"], str):
            content = [{"type": "text", "text": content}]
        for index, block in enumerate(content or ()):
            _start_block(index, block, reply)
            _end_block(index, reply)
        reply.ending = _ending(body.get("stop_reason") or "end_turn")

    def read_event(self, event: Json, reply: Completion) -> None:
        match event.get("type"):
            case "message_start":
                _read_totals(event["message"], reply)
                reply.output_tokens = None  # only the count at the end covers the whole reply
            case "content_block_start":
                _start_block(event["index"], event["content_block"], reply)
            case "content_block_delta":
                _extend_block(event["index"], event["delta"], reply)
            case "content_block_stop":
                _end_block(event["index"], reply)
            case "message_delta":
                _read_totals(event, reply)
                if reason := event["delta"].get("stop_reason"):
                    reply.ending = _ending(reason)


def _ending(reason: Any) -> AnswerState:
    return _ENDINGS.get(reason, AnswerState.TRUNCATED)


def _input(call: Call) -> Json:
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}


def _read_totals(body: Json, reply: Completion) -> None:
    if isinstance(model := body.get("model"), str) and model:
        reply.model = model
    if isinstance(usage := body.get("usage"), dict):
        reply.output_tokens = count_field(usage.get("output_tokens"))
        if (fresh := count_field(usage.get("input_tokens"))) is not None:
            cached = (count_field(usage.get(f"cache_{kind}_input_tokens")) or 0 for kind in ("creation", "read"))
            reply.input_tokens = max(fresh + sum(cached), reply.input_tokens or 0)


def _start_block(index: int, block: Json, reply: Completion) -> None:
    match block["type"]:
        case "text":
            reply.text += text_field(block.get("text"))
        case "thinking":
            reply.reasoning.append(text_field(block.get("thinking")))
        case "tool_use":
            reply.calls[index] = Call(text_field(block.get("id")), text_field(block.get("name")))
    reply.blocks[index] = block


def _extend_block(index: int, delta: Json, reply: Completion) -> None:
    block = reply.blocks[index]
    for name in ("text", "thinking", "signature"):
        if name in delta:
            block[name] = text_field(block.get(name)) + text_field(delta[name])
    reply.text += text_field(delta.get("text"))
    if "thinking" in delta:
        reply.reasoning[-1] = block["thinking"]
    if index in reply.calls:
        reply.calls[index].arguments += text_field(delta.get("partial_json"))


def _end_block(index: int, reply: Completion) -> None:
    if (call := reply.calls.get(index)) and not call.arguments:
        call.arguments = json.dumps(reply.blocks[index].get("input", {}), ensure_ascii=False)
