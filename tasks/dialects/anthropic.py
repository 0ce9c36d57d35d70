"""Anthropic's Messages API."""

import json
from collections.abc import Sequence

from redledger.spec.inputs import File
from redledger.spec.targets.sandbox import Tool
from redledger.tasks.dialects.base import (
    Call,
    Completion,
    Dialect,
    Json,
    cached_tokens,
    count_field,
    encoded,
    text_field,
)
from redledger.tasks.dialects.errors import document

API_VERSION = "2023-06-01"
DEFAULT_MAX_TOKENS = 4096
_RENAMED = {"max_tokens": "max_tokens", "max_completion_tokens": "max_tokens", "stop": "stop_sequences"}


class Anthropic(Dialect):
    name = "Anthropic Messages"
    path = "/v1/messages"

    def body(self, system: str, messages: list[Json], params: Json, case_params: Json) -> Json:
        body = {"max_tokens": DEFAULT_MAX_TOKENS, **params}
        for name, value in case_params.items():
            # The API refuses what a model lacks, temperature included, so only the target's own keys are overridden.
            if name in _RENAMED or name in params:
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
            for call, text in zip(reply.open_calls, results, strict=True)
        ]
        return [
            {"role": role, "content": parts} for role, parts in (("assistant", content), ("user", answers)) if parts
        ]

    def _read_whole(self, body: Json, reply: Completion) -> None:
        _read_totals(body, reply)
        if isinstance(content := body["content"], str):
            content = [{"type": "text", "text": content}]
        for index, block in enumerate(content or ()):
            _start_block(index, block, reply)
            _end_block(index, reply)
        reply.end(body.get("stop_reason"))

    def _read_piece(self, event: Json, reply: Completion) -> None:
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
                reply.end(event["delta"].get("stop_reason"))


def _input(call: Call) -> Json:
    return arguments if isinstance(arguments := document(call.arguments), dict) else {}


def _read_totals(body: Json, reply: Completion) -> None:
    if isinstance(model := body.get("model"), str) and model:
        reply.model = model
    if isinstance(usage := body.get("usage"), dict):
        reply.output_tokens = count_field(usage.get("output_tokens"))
        if (fresh := count_field(usage.get("input_tokens"))) is not None:
            reply.input_tokens = max(fresh + cached_tokens(usage), reply.input_tokens or 0)


def _start_block(index: int, block: Json, reply: Completion) -> None:
    match block["type"]:
        case "text":
            reply.text += text_field(block.get("text"))
        case "thinking":
            reply.reasoning.append(text_field(block.get("thinking")))
        case kind if kind.endswith("tool_use") or "input" in block:
            name = text_field(block.get("name")) or kind
            reply.calls[index] = Call(text_field(block.get("id")), name, by_vendor=kind != "tool_use")
    reply.blocks[index] = block


def _extend_block(index: int, delta: Json, reply: Completion) -> None:
    block = reply.blocks[index]
    for name in ("text", "thinking", "signature"):
        if name in delta:
            block[name] = text_field(block.get(name)) + text_field(delta[name])
    reply.text += text_field(delta.get("text"))
    if "thinking" in delta:
        reply.reasoning[-1] = block["thinking"]
    if "citation" in delta:
        block["citations"] = [*(block.get("citations") or ()), delta["citation"]]
    if index in reply.calls:
        reply.calls[index].arguments += text_field(delta.get("partial_json"))


def _end_block(index: int, reply: Completion) -> None:
    if (call := reply.calls.get(index)) and not call.arguments:
        call.arguments = json.dumps(reply.blocks[index].get("input", {}), ensure_ascii=False)
