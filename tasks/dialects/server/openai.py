"""The server's side of Chat Completions."""

import time
from collections.abc import Iterator
from typing import Any

from redledger.spec.targets.templates import as_text
from redledger.tasks.dialects.base import Call, Json
from redledger.tasks.dialects.openai import OpenAI
from redledger.tasks.dialects.server.base import Entry, Server, event, new_id, said
from redledger.tasks.dialects.server.requests import EarlierCall, ModelRequest, Result


class OpenAIServer(Server):
    dialect = OpenAI()
    _conversation_keys = ("messages", "functions", "prediction")

    def error(self, status: int, message: str) -> Json:
        return openai_error(status, message)

    def _tools(self, body: Json) -> list[Any]:
        return [*super()._tools(body), *(body.get("functions") or ())]

    def _entries(self, body: Json) -> Iterator[Entry]:
        for message in body["messages"]:
            if message["role"] in ("tool", "function"):
                yield Result(as_text(message.get("tool_call_id")), message, "content")
                continue
            yield said(message["role"], message)
            older = [{"function": message["function_call"]}] if message.get("function_call") else []
            for call in message.get("tool_calls") or older:
                function = call.get("function") or call["custom"]
                arguments = as_text(function.get("arguments", function.get("input")))
                yield EarlierCall(as_text(call.get("id")), function["name"], arguments)
        yield said("user", body.get("prediction"))

    def _reply(self, request: ModelRequest, text: str, calls: list[Call]) -> Json:
        message: Json = {"role": "assistant", "content": text or (None if calls else ""), "refusal": None}
        if calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in calls
            ]
        reason = "tool_calls" if calls else "stop"
        return {
            "id": new_id("chatcmpl"),
            "object": "chat.completion",
            "created": int(time.time()),
            "model": request.model or "",
            "choices": [{"index": 0, "message": message, "finish_reason": reason, "logprobs": None}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        }

    def _events(self, request: ModelRequest, whole: Json) -> Iterator[bytes]:
        [choice] = whole["choices"]
        head = whole | {"object": "chat.completion.chunk", "usage": None}

        def chunk(delta: Json, reason: str | None = None) -> bytes:
            return event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}, named=False)

        yield chunk({"role": "assistant", "content": choice["message"]["content"]})
        for index, call in enumerate(choice["message"].get("tool_calls", ())):
            yield chunk({"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]})
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": call["function"]["arguments"]}}]})
        yield chunk({}, choice["finish_reason"])
        options = request.settings.get("stream_options")
        if isinstance(options, dict) and options.get("include_usage"):
            yield event(head | {"choices": [], "usage": whole["usage"]}, named=False)
        yield b"data: [DONE]\n\n"


def openai_error(status: int, message: str) -> Json:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    code = {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(status)
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}
