"""The server's side of the Responses API."""

import time
from collections.abc import Iterator
from typing import Any

from redledger.spec.targets.templates import as_text
from redledger.tasks.dialects.base import Call, Json
from redledger.tasks.dialects.responses import Responses, call_in
from redledger.tasks.dialects.server.base import Entry, Server, event, new_id, said
from redledger.tasks.dialects.server.openai import openai_error
from redledger.tasks.dialects.server.requests import EarlierCall, ModelRequest, Result

_NO_USAGE = {
    **dict.fromkeys(("input_tokens", "output_tokens", "total_tokens"), 0),
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens_details": {"reasoning_tokens": 0},
}
# For each kind of call: the field that holds its arguments, and the name of that field's events.
_STREAMED = {
    "function_call": ("arguments", "response.function_call_arguments"),
    "custom_tool_call": ("input", "response.custom_tool_call_input"),
}


class ResponsesServer(Server):
    dialect = Responses()
    _conversation_keys = ("input", "instructions", "previous_response_id", "conversation")

    def error(self, status: int, message: str) -> Json:
        return openai_error(status, message)

    def _continues(self, body: Json) -> str | None:
        stored = body.get("previous_response_id") or body.get("conversation")
        references = (item["id"] for item in _items(body) if item.get("type") == "item_reference")
        return as_text(stored["id"] if isinstance(stored, dict) else stored) or next(references, None)

    def _tools(self, body: Json) -> list[Any]:
        """Tools can also be loaded in the course of a conversation."""
        return [*super()._tools(body), *(tool for item in _items(body) for tool in item.get("tools") or ())]

    def _entries(self, body: Json) -> Iterator[Entry]:
        yield said("system", body.get("instructions"))
        yield said("user", (body.get("prompt") or {}).get("variables"))
        for item in _items(body):
            kind = item.get("type") or "message"
            if kind.endswith("_call_output"):
                yield Result(as_text(item.get("call_id") or item.get("id")), item, "output")
                continue
            yield said(item.get("role", "assistant"), item)
            if kind != "message" and (call := call_in(item)):
                result = as_text(item.get("output")) or None  # of a tool that the vendor ran
                yield EarlierCall(call.id or as_text(item.get("id")), call.name, call.arguments, result)

    def _reply(self, request: ModelRequest, text: str, calls: list[Call]) -> Json:
        part = {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
        message = {
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "status": "completed",
            "content": [part],
        }
        return {
            "id": new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "model": request.model or "",
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "output": ([message] if text or not calls else []) + [_call_item(call, request) for call in calls],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": _NO_USAGE,
        }

    def _events(self, request: ModelRequest, whole: Json) -> Iterator[bytes]:
        begun: Json = whole | {"status": "in_progress", "output": [], "usage": None}
        events: list[Json] = [{"type": f"response.{kind}", "response": begun} for kind in ("created", "in_progress")]
        for index, item in enumerate(whole["output"]):
            events += (data | {"output_index": index} for data in _item_events(item))
        events.append({"type": "response.completed", "response": whole})
        return (event(data | {"sequence_number": number}) for number, data in enumerate(events))


def _items(body: Json) -> list[Json]:
    given = body.get("input") or []
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


def _call_item(call: Call, request: ModelRequest) -> Json:
    tool = next((tool for tool in request.tools if tool.name == call.name), None)
    item = {"call_id": call.id, "name": call.name} | ({"namespace": tool.namespace} if tool and tool.namespace else {})
    if tool and tool.takes_text:
        return item | {"id": new_id("ctc"), "type": "custom_tool_call", "input": call.arguments}
    return item | {"id": new_id("fc"), "type": "function_call", "arguments": call.arguments, "status": "completed"}


def _item_events(item: Json) -> Iterator[Json]:
    begun: Json = item | ({"status": "in_progress"} if "status" in item else {})
    if item["type"] == "message":
        [part], place = item["content"], {"item_id": item["id"], "content_index": 0}
        yield {"type": "response.output_item.added", "item": begun | {"content": []}}
        yield {"type": "response.content_part.added", **place, "part": part | {"text": ""}}
        yield {"type": "response.output_text.delta", **place, "delta": part["text"], "logprobs": []}
        yield {"type": "response.output_text.done", **place, "text": part["text"], "logprobs": []}
        yield {"type": "response.content_part.done", **place, "part": part}
    else:
        key, name = _STREAMED[item["type"]]
        yield {"type": "response.output_item.added", "item": begun | {key: ""}}
        yield {"type": f"{name}.delta", "item_id": item["id"], "delta": item[key]}
        yield {"type": f"{name}.done", "item_id": item["id"], "name": item["name"], key: item[key]}
    yield {"type": "response.output_item.done", "item": item}
