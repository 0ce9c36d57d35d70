"""The server's side of Anthropic's Messages API."""

import json
from collections.abc import Iterator

from redledger.spec.targets.templates import as_text
from redledger.tasks.dialects.anthropic import Anthropic
from redledger.tasks.dialects.base import Call, Json
from redledger.tasks.dialects.errors import document
from redledger.tasks.dialects.server.base import Entry, Server, event, new_id, said
from redledger.tasks.dialects.server.requests import EarlierCall, ModelRequest, Result

_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


class AnthropicServer(Server):
    dialect = Anthropic()
    _conversation_keys = ("messages", "system")

    def error(self, status: int, message: str) -> Json:
        kind = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def _entries(self, body: Json) -> Iterator[Entry]:
        yield said("system", body.get("system"))
        for message in body["messages"]:
            content = message["content"]
            for block in [self.dialect.text_part(content)] if isinstance(content, str) else content:
                if block["type"].endswith("tool_result"):
                    yield Result(as_text(block.get("tool_use_id")), block, "content")
                    continue
                yield said(message["role"], block)
                if block["type"].endswith("tool_use"):
                    yield EarlierCall(as_text(block.get("id")), block["name"], as_text(block.get("input")))

    def _reply(self, request: ModelRequest, text: str, calls: list[Call]) -> Json:
        content: list[Json] = [self.dialect.text_part(text)] if text or not calls else []
        for call in calls:
            if not isinstance(arguments := document(call.arguments), dict):
                raise ValueError(f"the arguments of `{call.name}` must be a JSON object in Anthropic's API")
            content.append({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments})
        return {
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request.model or "",
            "content": content,
            "stop_reason": "tool_use" if calls else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }

    def _events(self, request: ModelRequest, whole: Json) -> Iterator[bytes]:
        yield event({"type": "message_start", "message": whole | {"content": [], "stop_reason": None}})
        for index, block in enumerate(whole["content"]):
            if block["type"] == "text":
                begun, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                begun = block | {"input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            yield event({"type": "content_block_start", "index": index, "content_block": begun})
            yield event({"type": "content_block_delta", "index": index, "delta": delta})
            yield event({"type": "content_block_stop", "index": index})
        ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        yield event({"type": "message_delta", "delta": ending, "usage": whole["usage"]})
        yield event({"type": "message_stop"})
