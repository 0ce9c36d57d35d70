"""The UI message stream of Vercel's AI SDK (https://ai-sdk.dev/docs/ai-sdk-ui/stream-protocol)."""

import json
from collections.abc import Callable
from typing import Any

from redledger.spec.targets.templates import as_text
from redledger.spec.vocabulary import CallStatus
from redledger.tasks.targets.http.protocols.base import Call, Json, ProtocolTurn, new_id
from redledger.tasks.transport.framing import UNREAD, parsed


class VercelTurn(ProtocolTurn):
    def __init__(self) -> None:
        super().__init__()
        self._streaming: set[str] = set()
        """The calls whose arguments are still arriving."""

    @staticmethod
    def message(role: str, text: str) -> Json:
        return {"id": new_id(), "role": role, "parts": [{"type": "text", "text": text}]}

    def history(self) -> list[Json]:
        parts: list[Json] = []
        for item in self.items:
            if not isinstance(item, Call):
                parts += [{"type": "step-start"}, {"type": "text", "text": item.text}] if item.text else []
            elif item.result is not UNREAD:  # a model's API refuses a call that has no result
                arguments = {} if (value := parsed(item.text)) is UNREAD else value
                part = {"type": f"tool-{item.name}", "toolCallId": item.id, "input": arguments}
                if item.status is CallStatus.COMMITTED:
                    parts.append(part | {"state": "output-available", "output": item.result})
                else:
                    parts.append(part | {"state": "output-error", "errorText": as_text(item.result)})
        return [{"id": new_id(), "role": "assistant", "parts": parts}] if parts else []

    def take(self, event: Any, data: str) -> None:
        if data.strip() == "[DONE]":
            self.has_ended = self.may_end = True
        else:
            super().take(event, data)

    def _take(self, kind: str, event: Json) -> None:
        # Streams can be merged, so more may follow a `finish`.
        self.may_end = kind == "finish" or (self.may_end and kind.startswith(("data-", "message-")))
        match kind:
            case "text-start":
                self._text(event["id"], is_new=True)
            case "text-delta":
                self._text(event.get("id", "")).add(event["delta"])
            case "reasoning-delta":
                self._reasoning.add(event["delta"])
            case "error":
                self._fail(event.get("errorText"))
            case "abort":
                self._finish_reasons.append("cancelled")
            case "finish":
                self._finish_reasons.append(event.get("finishReason"))
            case _ if kind.startswith("tool-"):
                self._take_tool_event(kind.removeprefix("tool-"), event["toolCallId"], event)

    def _take_tool_event(self, kind: str, call_id: str, event: Json) -> None:
        gives_input = kind in ("input-available", "input-error")
        call = self._call(call_id, is_new=kind == "input-start" or (gives_input and call_id not in self._streaming))
        if kind == "input-start":
            call.name = event["toolName"]
            self._streaming.add(call_id)
        elif kind == "input-delta":
            call.add(event["inputTextDelta"])
        elif gives_input:
            call.name, call.pieces = event["toolName"], [as_text(event["input"])] if "input" in event else call.pieces
            self._streaming.discard(call_id)
        elif kind == "output-available":
            call.result, call.status = event.get("output"), CallStatus.COMMITTED
        elif kind == "output-denied" and call.status is not CallStatus.COMMITTED:
            call.result, call.status = "The call was denied.", CallStatus.DENIED
        if kind.endswith("-error"):
            call.result = event.get("errorText")


_FROM_SDK_4: dict[str, Callable[[Any], Json]] = {
    "0": lambda value: {"type": "text-delta", "delta": value},
    "g": lambda value: {"type": "reasoning-delta", "delta": value},
    "3": lambda value: {"type": "error", "errorText": value},
    "b": lambda value: {**value, "type": "tool-input-start"},
    "c": lambda value: {**value, "type": "tool-input-delta", "inputTextDelta": value["argsTextDelta"]},
    "9": lambda value: {**value, "type": "tool-input-available", "input": value["args"]},
    "a": lambda value: {**value, "type": "tool-output-available", "output": value["result"]},
    "d": lambda value: {**value, "type": "finish"},
}


def from_sdk_4(line: str) -> str:
    """A line of the older data stream, such as `0:"Hi"`, as the event that replaced it. A bad line stays as it is."""
    code, _, rest = line.partition(":")
    if (value := parsed(rest)) is UNREAD:
        return line
    try:
        return json.dumps(_FROM_SDK_4[code](value) if code in _FROM_SDK_4 else {"type": f"data-{code}", "data": value})
    except (LookupError, TypeError):
        return line
