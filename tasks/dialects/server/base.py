"""What the servers of the model APIs have in common, and what each must supply."""

import copy
import json
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

from redledger.spec.targets.templates import as_text
from redledger.tasks.dialects.base import Call, Dialect, Json
from redledger.tasks.dialects.server.requests import BadRequest, EarlierCall, ModelRequest, Passage, Result, text_of
from redledger.tasks.dialects.tools import definitions, name_of, offered_tools

_PLAIN_MESSAGE = {"role", "content"}
Entry = Passage | EarlierCall | Result
Names = Mapping[str, str]
"""Tools' names by the id of a call, for results whose calls only the vendor holds."""


class Server(ABC):
    """One API's server side. It holds no state, and never changes a body that it is given."""

    dialect: ClassVar[Dialect]
    """The client's side, which reads the replies of a real server."""
    _conversation_keys: ClassVar[tuple[str, ...]]

    def read_request(self, body: Any, names: Names | None = None) -> ModelRequest:
        """Reads a parsed body. Raises BadRequest if it has another form."""
        with self._in_form():
            entries = list(self._entries(body))
            passages = [
                Passage("tool", text_of(entry.holder.get(entry.key))) if isinstance(entry, Result) else entry
                for entry in entries
                if not isinstance(entry, EarlierCall)
            ]
            tools = self._tools(body)
            described = [Passage("tool_description", _described(tool)) for tool in definitions(tools)]
            taken = ("model", "stream", "tools", *self._conversation_keys)
            return ModelRequest(
                model=as_text(body.get("model")) or None,
                stream=bool(body.get("stream")),
                settings={name: value for name, value in body.items() if name not in taken},
                system="\n\n".join(text for role, text in passages if role == "system" and text),
                tools=offered_tools(tools),
                passages=tuple(passage for passage in (*passages, *described) if passage.text),
                calls=tuple(call for call, _ in _joined(entries, names or {})),
                continues=self._continues(body),
            )

    def append_to_result(self, body: Json, tool: str, text: str, names: Names | None = None) -> Json | None:
        """A copy with the text after every result of this tool, or None if it holds none. Raises BadRequest."""
        with self._in_form():
            body = copy.deepcopy(body)
            joined = _joined(list(self._entries(body)), names or {})
            results = [result for call, result in joined if result and call.name == tool]
        for _, holder, key in results:
            held = holder.get(key)
            is_parts = isinstance(held, list) and all(isinstance(part, dict) and "type" in part for part in held)
            holder[key] = [*holder[key], self.dialect.text_part(text)] if is_parts else _appended(held, text)
        return body if results else None

    def append_to_description(self, body: Json, tool: str, text: str) -> Json | None:
        """A copy with the text after this tool's description, or None if it is not offered. Raises BadRequest."""
        with self._in_form():
            body = copy.deepcopy(body)
            found = [definition for definition in definitions(self._tools(body)) if name_of(definition) == tool]
        for definition in found:
            definition["description"] = _appended(definition.get("description"), text)
        return body if found else None

    def reply(self, request: ModelRequest, text: str = "", calls: Sequence[Call] = ()) -> Json:
        """A whole reply that used no tokens. A call with no id gets one."""
        return self._reply(request, text, [replace(call, id=call.id or new_id("call")) for call in calls])

    def events(self, request: ModelRequest, text: str = "", calls: Sequence[Call] = ()) -> list[bytes]:
        """The same reply as a `text/event-stream` body, an event an item."""
        return list(self._events(request, self.reply(request, text, calls)))

    @abstractmethod
    def error(self, status: int, message: str) -> Json:
        """The body of an error response with this HTTP status."""

    @abstractmethod
    def _entries(self, body: Json) -> Iterator[Entry]:
        """The conversation's texts, calls and results, in order."""

    @abstractmethod
    def _reply(self, request: ModelRequest, text: str, calls: list[Call]) -> Json: ...

    @abstractmethod
    def _events(self, request: ModelRequest, whole: Json) -> Iterator[bytes]: ...

    def _tools(self, body: Json) -> list[Any]:
        return list(body.get("tools") or ())

    def _continues(self, body: Json) -> str | None:
        return None

    @contextmanager
    def _in_form(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, AttributeError, RecursionError):
            raise BadRequest(f"the request does not have the form of the {self.dialect.name} API") from None


def said(role: Any, content: Any) -> Passage:
    if isinstance(content, dict) and content.keys() == _PLAIN_MESSAGE:
        content = content["content"]
    return Passage("system" if role == "developer" else str(role), text_of(content))


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def event(data: Json, *, named: bool = True) -> bytes:
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def _described(tool: Json) -> str:
    """A tool's fields, with its schema as text: the model reads the names of arguments too."""
    fields = (value for key, value in tool.items() if key != "type" and isinstance(value, str | dict | list))
    return "\n".join(map(as_text, fields))


def _appended(held: Any, text: str) -> str:
    return "\n".join(filter(None, (as_text(held), text)))


def _joined(entries: list[Entry], names: Names) -> list[tuple[EarlierCall, Result | None]]:
    """Each call with its result. Where calls share an id, results go to them in order."""
    joined: list[tuple[EarlierCall, Result | None]] = []
    waiting: dict[str, list[int]] = {}
    for entry in entries:
        if isinstance(entry, EarlierCall):
            waiting.setdefault(entry.id, []).append(len(joined))
            joined.append((entry, None))
        elif isinstance(entry, Result):
            result = text_of(entry.holder.get(entry.key))
            if places := waiting.get(entry.call_id):
                place = places.pop(0)
                call = joined[place][0]
                joined[place] = EarlierCall(call.id, call.name, call.arguments, result), entry
            else:
                name = names.get(entry.call_id) or entry.holder.get("name")
                joined.append((EarlierCall(entry.call_id, name, None, result), entry))
    return joined
