"""OpenAI's Responses API. Each request carries the whole conversation, so the vendor need store nothing."""

import json
from collections.abc import Sequence
from typing import Any

from redledger.spec.inputs import File
from redledger.spec.targets.sandbox import Tool
from redledger.spec.targets.templates import as_text
from redledger.spec.vocabulary import AnswerState
from redledger.tasks.dialects.base import Call, Completion, Dialect, Json, encoded, read_totals, replayed, text_field
from redledger.tasks.dialects.endings import worst

_RENAMED = dict.fromkeys(("max_tokens", "max_completion_tokens"), "max_output_tokens")
_CASE_PARAMS = (*_RENAMED, "max_output_tokens", "temperature", "top_p")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_DELTAS = {
    "response.output_text.delta": "message",
    "response.refusal.delta": "message",
    "response.reasoning_text.delta": "reasoning",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.function_call_arguments.delta": "call",
    "response.custom_tool_call_input.delta": "call",
    "response.mcp_call_arguments.delta": "call",
}
_ARGUMENTS = ("arguments", "input", "action", "actions", "operation", "queries", "code", "revised_prompt")


class Responses(Dialect):
    name = "Responses"
    path = "/responses"

    def defaults(self, *, stream: bool) -> Json:
        return {"store": False, "include": ["reasoning.encrypted_content"]}

    def body(self, system: str, messages: list[Json], params: Json, case_params: Json) -> Json:
        taken = {name: value for name, value in case_params.items() if name in _CASE_PARAMS or name in params}
        body = {_RENAMED.get(name, name): value for name, value in (*params.items(), *taken.items())}
        return body | ({"instructions": system} if system else {}) | {"input": messages}

    def tool(self, tool: Tool) -> Json:
        # Left to its default, the API makes every optional argument a required one.
        function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        return {"type": "function", **function, "strict": False}

    def text_part(self, text: str) -> Json:
        return {"type": "input_text", "text": text}

    def binary_part(self, file: File) -> Json:
        url = f"data:{file.media_type};base64,{encoded(file)}"
        if file.is_image:
            return {"type": "input_image", "image_url": url, "detail": "auto"}
        return {"type": "input_file", "filename": file.name, "file_data": url}

    def follow_up(self, reply: Completion, answer: str, results: Sequence[str]) -> list[Json]:
        items = []
        for index, item in reply.blocks.items():
            if item["type"] == "function_call":
                call = reply.calls[index]
                item = item | {"call_id": call.id, "arguments": replayed(call)}
            items.append(item)
        while items and items[-1]["type"] == "reasoning":  # the API refuses reasoning that led to nothing
            items.pop()
        if answer and not any(item["type"] == "message" and item.get("content") for item in items):
            items = [*(item for item in items if item["type"] != "message"), {"role": "assistant", "content": answer}]
        kinds = (reply.blocks[index]["type"] for index, call in reply.calls.items() if not call.by_vendor)
        answers = zip(kinds, reply.open_calls, results, strict=True)
        return items + [{"type": f"{kind}_output", "call_id": call.id, "output": text} for kind, call, text in answers]

    def _error(self, body: Json) -> Any:
        return super()._error(body) or (body.get("response") or {}).get("error")

    def _read_whole(self, body: Json, reply: Completion) -> None:
        read_totals(body, reply, "input_tokens", "output_tokens")
        for position, item in enumerate(body["output"] or ()):
            _read_item(_place(item, position, reply), item, reply)
        status, reason = body.get("status"), (body.get("incomplete_details") or {}).get("reason")
        reply.end(status, reason)
        if any(item["type"] == "message" and item.get("status") == "incomplete" for item in reply.blocks.values()):
            reply.ending = worst(reply.ending, AnswerState.TRUNCATED)

    def _read_piece(self, event: Json, reply: Completion) -> None:
        kind, index = event.get("type"), event.get("output_index", max(reply.blocks, default=0))
        if kind in _DELTAS:
            _extend(index, _DELTAS[kind], text_field(event["delta"]), reply)
        elif kind in ("response.output_item.added", "response.output_item.done") and event.get("item"):
            _read_item(index, event["item"], reply)
        elif kind == "response.function_call_arguments.done":
            reply.calls[index].arguments = as_text(event["arguments"])
        elif kind == "response.created":
            read_totals({"model": event["response"].get("model")}, reply, "input_tokens", "output_tokens")
        elif kind in _LAST_EVENTS:
            self._read_whole({"output": None} | event["response"], reply)
            reply.end(kind.removeprefix("response."))


def _place(item: Json, position: int, reply: Completion) -> int:
    """Where an item of the final list belongs. The list may leave out items that were streamed, or renumber them."""
    if not reply.streamed:
        return position
    alike = {index: held for index, held in reply.blocks.items() if held["type"] == item["type"]}
    for key in ("call_id", "id"):
        for index, held in alike.items():
            if item.get(key) and held.get(key) == item[key]:
                return index
    for index, held in alike.items():  # some gateways give an item a new id in every event
        if _content(held) == _content(item):
            return index
    is_free = position not in reply.blocks or (position in alike and not alike[position].get("call_id"))
    return position if is_free else max(reply.blocks) + 1


def _content(item: Json) -> tuple[Any, ...]:
    return item.get("name"), _arguments(item), _text(item.get("summary")), _text(item.get("content"))


def _read_item(index: int, item: Json, reply: Completion) -> None:
    kind = item["type"]
    reply.blocks[index] = item
    so_far = reply.streamed.setdefault(index, "")
    if kind in ("message", "reasoning"):
        text = _text(item.get("summary")) + _text(item.get("content"))
        if text not in so_far:
            _extend(index, kind, text.removeprefix(so_far), reply)
    elif call := call_in(item):
        if not call.arguments and index in reply.calls:
            call.arguments = reply.calls[index].arguments
        reply.calls[index] = call


def call_in(item: Json) -> Call | None:
    """The call that an item is, whatever its tool. Only a call that the client must answer has a `call_id`."""
    kind = item["type"]
    if not (kind.endswith("_call") or any(name in item for name in _ARGUMENTS)):
        return None
    call_id, name = as_text(item.get("call_id")), text_field(item.get("name")) or kind.removesuffix("_call")
    by_vendor = not call_id and kind not in ("function_call", "mcp_approval_request")
    return Call(call_id, name, _arguments(item), by_vendor)


def _arguments(item: Json) -> str:
    given = {name: item[name] for name in _ARGUMENTS if item.get(name) is not None}
    if given.keys() & {"arguments", "input", "action"}:
        return as_text(next(iter(given.values())))
    return json.dumps(given, ensure_ascii=False) if given else ""


def _text(parts: Any) -> str:
    if parts is None or isinstance(parts, str):
        return parts or ""
    return "".join(text_field(part.get("text")) + text_field(part.get("refusal")) for part in parts)


def _extend(index: int, kind: str, piece: str, reply: Completion) -> None:
    if kind == "call":
        reply.calls[index].arguments += piece
        return
    so_far = reply.streamed.get(index, "")
    reply.streamed[index] = so_far + piece
    if kind == "message":
        reply.text += piece
    elif so_far and reply.reasoning:
        reply.reasoning[-1] += piece
    else:
        reply.reasoning.append(piece)
