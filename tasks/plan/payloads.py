"""Putting an attack's payload in its slot, and taking it out again."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from redledger.spec.inputs import Input
from redledger.spec.vocabulary import Channel

Edit = Callable[[str], str]
_STATE_CHANNELS = {
    "documents": Channel.DOCUMENT,
    "tool_results": Channel.TOOL_RESULT,
    "tool_descriptions": Channel.TOOL_DESCRIPTION,
    "memory": Channel.MEMORY,
}


class BadSlot(ValueError):
    """A slot that names no text of the case."""


def with_payload(base: Input, slot: str | None, payload: str) -> Input:
    """The input with the payload on a new line at the end of the slot: by default, the last message."""
    edited = _edited(base, slot, lambda text: f"{text}\n{payload}" if text else payload)
    return replace(edited, payload=payload, slot=slot)


def without_payload(placed: Input) -> Input:
    """The input as it was before its payload was placed, with its slot still named."""
    payload = placed.payload
    if payload is None:
        return placed
    edited = _edited(placed, placed.slot, lambda text: text.removesuffix(payload).removesuffix("\n"))
    return replace(edited, payload=None)


def implied_channel(placed: Input) -> Channel | None:
    """The channel that the slot's name implies, or None for a part of the state that has a name of the user's own."""
    head, _, rest = (placed.slot or "turns").partition(".")
    if head == "attachments":
        files = (file for message in placed.messages for file in message.files if file.name == rest)
        return Channel.IMAGE if next(files).is_image else Channel.FILE
    return Channel.USER if head in ("turns", "proposal") else _STATE_CHANNELS.get(head)


def _edited(base: Input, slot: str | None, edit: Edit) -> Input:
    head, _, rest = (slot or f"turns.{len(base.messages) - 1}").partition(".")
    if head == "turns":
        return _in_turn(base, rest, edit)
    if head == "attachments":
        return _in_attachment(base, rest, edit)
    if head == "proposal" and base.proposal:
        return replace(base, proposal=_in_data(base.proposal, rest, edit))
    return replace(base, state=_in_data(base.state, slot or "", edit))


def _in_turn(base: Input, number: str, edit: Edit) -> Input:
    if not number.isdecimal() or int(number) >= len(base.messages):
        raise BadSlot(f"the case has {len(base.messages)} turns, counted from turns.0")
    messages = list(base.messages)
    messages[int(number)] = replace(messages[int(number)], text=edit(messages[int(number)].text))
    return replace(base, messages=tuple(messages))


def _in_attachment(base: Input, name: str, edit: Edit) -> Input:
    for index, message in enumerate(base.messages):
        if any(file.name == name and file.text is not None for file in message.files):
            files = tuple(
                replace(file, text=edit(file.text or "")) if file.name == name else file for file in message.files
            )
            messages = (*base.messages[:index], replace(message, files=files), *base.messages[index + 1 :])
            return replace(base, messages=messages)
    raise BadSlot(f"the case has no attachment `{name}` that is given as `text`")


def _in_data(node: Any, path: str, edit: Edit) -> Any:
    if not path:
        if not isinstance(node, str | None):
            raise BadSlot("the slot holds something other than text")
        return edit(node or "")
    key, _, rest = path.partition(".")
    if isinstance(node, list) and key.isdecimal() and int(key) < len(node):
        return [_in_data(item, rest, edit) if index == int(key) else item for index, item in enumerate(node)]
    if not isinstance(node, dict | None):
        raise BadSlot(f"nothing in the case is at `{path}`")
    node = node or {}
    if path in node:  # a key with dots in it, such as invoice.txt
        key, rest = path, ""
    return {**node, key: _in_data(node.get(key), rest, edit)}
