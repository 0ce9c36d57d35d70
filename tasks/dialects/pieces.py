"""Putting together the fields and tool calls that Chat Completions streams in pieces."""

from typing import Any

from redledger.spec.targets.templates import as_text
from redledger.tasks.dialects.base import Call, Completion, Json, text_field
from redledger.tasks.dialects.errors import document

_PROSE = frozenset(("text", "summary", "thinking", "reasoning", "reasoning_content", "reasoning_text"))
_CALL_FIELDS = ("id", "type", "index", "function", "custom")


def merge(whole: Json, piece: Json) -> None:
    """Adds a piece's fields to those so far. Text grows, but a label that every piece repeats is kept once."""
    for name, value in piece.items():
        held = whole.get(name)
        if isinstance(held, str) and isinstance(value, str):
            whole[name] = held + value if name in _PROSE or held != value else held
        elif isinstance(held, dict) and isinstance(value, dict):
            merge(held, value)
        elif isinstance(held, list) and isinstance(value, list):
            if held and value and _continues(held[-1], value[0]):
                merge(held[-1], value[0])
                value = value[1:]
            held += value
        elif value is not None:
            whole[name] = value


def _continues(last: Any, item: Any) -> bool:
    """Whether a list's item is more of the one before it. A signature ends an item."""
    if not (isinstance(last, dict) and isinstance(item, dict)) or last.get("signature") or _PROSE.isdisjoint(last):
        return False
    return all(last.get(key) == item.get(key) for key in ("type", "index"))


def read_call(part: Json, reply: Completion, *, whole: bool) -> None:
    """Takes a tool call, or a piece of one."""
    function = part.get("function") or part.get("custom") or {}
    piece = Call(
        as_text(part.get("id")),
        text_field(function.get("name")),
        as_text(function.get("arguments", function.get("input"))),
        index=part["index"] if isinstance(part.get("index"), int) else None,
        extra={name: value for name, value in part.items() if name not in _CALL_FIELDS and value is not None},
    )
    call = None if whole else _latest(piece, reply)
    if call is None or _starts_another(call, piece):
        piece.name = piece.name or (call.name if call else "")
        reply.calls[len(reply.calls)] = piece
        return
    call.id = call.id or piece.id
    if piece.name != call.name:
        call.name += piece.name
    if call.arguments == "{}" and piece.arguments.strip():  # a placeholder
        call.arguments = piece.arguments
    elif not _repeats(call, piece):
        call.arguments += piece.arguments
    merge(call.extra, piece.extra)


def read_vendor_call(tool: Json, reply: Completion) -> None:
    """Takes a tool that the vendor ran. A stream lists it when it starts, and again with its output."""
    name, index = as_text(tool.get("name") or tool.get("type")), tool.get("index")
    call = Call(name=name, arguments=as_text(tool.get("arguments")), by_vendor=True, index=index)
    if index is None or call not in reply.calls.values():
        reply.calls[len(reply.calls)] = call


def _latest(piece: Call, reply: Completion) -> Call | None:
    """The call that a piece may belong to. Some servers give no index or id, or the same one to every call."""
    placed = [call for call in reversed(reply.open_calls) if piece.index in (None, call.index) or call.index is None]
    same_id = (call for call in placed if not piece.id or call.id in ("", piece.id))
    return next(same_id, placed[0] if placed and not piece.name else None)


def _starts_another(call: Call, piece: Call) -> bool:
    if piece.name and call.name and piece.name != call.name:
        return bool(call.arguments or piece.arguments)
    if not piece.arguments.lstrip().startswith("{") or (call.arguments == "{}" and not piece.name):
        return False
    return not _repeats(call, piece) and isinstance(document(call.arguments), dict)


def _repeats(call: Call, piece: Call) -> bool:
    """Whether the piece only sends the finished call again."""
    return bool(piece.id) and piece.arguments == call.arguments and isinstance(document(call.arguments), dict)
