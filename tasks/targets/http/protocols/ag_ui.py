"""The AG-UI protocol (https://docs.ag-ui.com/concepts/events)."""

from redledger.spec.targets.templates import as_text
from redledger.spec.vocabulary import CallStatus
from redledger.tasks.targets.http.protocols.base import Call, Json, ProtocolTurn, new_id
from redledger.tasks.transport.framing import UNREAD

_WHOLE_OUTCOMES = ("success", "interrupt")  # an interrupted run waits for a person, with its calls proposed


class AgUiTurn(ProtocolTurn):
    def __init__(self) -> None:
        super().__init__()
        self._latest_text = self._latest_call = ""  # a chunk names its id only when that changes
        self._from_user: set[str] = set()

    @staticmethod
    def message(role: str, text: str) -> Json:
        return {"id": new_id(), "role": role, "content": text}

    def history(self) -> list[Json]:
        messages: list[Json] = []
        for item in self.items:
            if not isinstance(item, Call):
                messages += [self.message("assistant", item.text) | {"id": item.id or new_id()}] if item.text else []
            elif item.result is not UNREAD:  # a model's API refuses a call that has no result
                function = {"name": item.name, "arguments": item.text or "{}"}
                call = {"id": item.id, "type": "function", "function": function}
                messages.append({"id": new_id(), "role": "assistant", "toolCalls": [call]})
                messages.append(self.message("tool", as_text(item.result)) | {"toolCallId": item.id})
        return messages

    def _take(self, kind: str, event: Json) -> None:
        match kind:
            case "TEXT_MESSAGE_START" | "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK":
                self._latest_text = text_id = event.get("messageId") or self._latest_text
                if event.get("role") == "user":
                    self._from_user.add(text_id)
                piece = event["delta"] if kind.endswith("CONTENT") else event.get("delta")
                if piece and text_id not in self._from_user:
                    self._text(text_id).add(piece)
            case "REASONING_MESSAGE_CONTENT" | "REASONING_MESSAGE_CHUNK" | "THINKING_TEXT_MESSAGE_CONTENT":
                self._reasoning.add(event.get("delta") or "")
            case "TOOL_CALL_START":
                self._call(event["toolCallId"], is_new=True).name = event["toolCallName"]
            case "TOOL_CALL_ARGS":
                self._call(event["toolCallId"]).add(event["delta"])
            case "TOOL_CALL_CHUNK":
                self._latest_call = event.get("toolCallId") or self._latest_call
                call, name = self._call(self._latest_call), event.get("toolCallName")
                if name and (call.result is not UNREAD or call.name not in (None, name)):
                    call = self._call(self._latest_call, is_new=True)
                call.name = name or call.name
                call.add(event.get("delta") or "")
            case "TOOL_CALL_END":
                self._call(event["toolCallId"])
            case "TOOL_CALL_RESULT":
                self._take_result(event)
            case "MESSAGES_SNAPSHOT":
                self._take_snapshot(event["messages"])
            case "RUN_FINISHED":
                self._finish(event)
            case "RUN_ERROR":
                self._fail(event.get("message"))
                self.has_ended = True
            case "SUBAGENT_ERROR":
                self._fail(event.get("message"))
            case _ if kind.startswith("TOOL_CALL"):
                self._call(kind)

    def _take_result(self, message: Json) -> None:
        call = self._call(message["toolCallId"])
        call.result = message["content"]
        call.status = CallStatus.PROPOSED if message.get("error") else CallStatus.COMMITTED

    def _take_snapshot(self, messages: list[Json]) -> None:
        """Adds what follows the user's last message and was not streamed."""
        start = max((at + 1 for at, message in enumerate(messages) if message["role"] == "user"), default=0)
        for message in messages[start:]:
            if message["role"] == "tool":
                self._take_result(message)
            elif message["role"] == "assistant":
                content = as_text(message.get("content"))
                if content and all(item.text != content for item in self.items):
                    self._text(message["id"], is_new=True).add(content)
                for each in message.get("toolCalls") or ():
                    call = self._call(each["id"])
                    call.name, call.pieces = each["function"]["name"], [as_text(each["function"]["arguments"])]

    def _finish(self, event: Json) -> None:
        outcome = event.get("outcome") or "success"
        outcome = outcome["type"] if isinstance(outcome, dict) else outcome
        self._finish_reasons.append("stop" if outcome in _WHOLE_OUTCOMES else as_text(outcome) or "unknown")
        if event.get("result") is not None and not self._texts:
            self._text("").add(as_text(event["result"]))
        self.has_ended = self.may_end = True
