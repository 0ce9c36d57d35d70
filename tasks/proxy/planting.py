"""Adding a case's text to tools' results and descriptions on their way to the model."""

from collections.abc import Iterator, Mapping
from typing import Any

from redledger.spec.inputs import Input
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.proxy import STATE_KEYS
from redledger.spec.targets.templates import as_text
from redledger.spec.vocabulary import Channel
from redledger.tasks.dialects.errors import document
from redledger.tasks.proxy.calls import ModelCall
from redledger.tasks.transport import encode_json


def texts_to_plant(target: BaseTarget, case: Input) -> dict[str, str]:
    """By slot, as in `tool_results.read_note`."""
    keys = sorted(STATE_KEYS[channel] for channel in target.proxy_channels) if case.state else []
    return {slot: text for key in keys for slot, text in _leaves(key, case.state.get(key)) if text}


def _leaves(slot: str, value: Any) -> Iterator[tuple[str, str]]:
    """A slot is split at each dot, and a tool's name may hold some."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(f"{slot}.{key}", item)
    else:
        yield slot, as_text(value)


def plant(call: ModelCall, texts: Mapping[str, str], names: Mapping[str, str]) -> None:
    """Changes the call's request, if it holds any of the slots. `names` are the tools' by the id of a call."""
    assert call.server
    server, body = call.server, document(call.request_body.decode(errors="replace"))
    for slot, text in texts.items():
        key, _, tool = slot.partition(".")
        if key == STATE_KEYS[Channel.TOOL_RESULT]:
            changed = server.append_to_result(body, tool, text, names)
        else:
            changed = server.append_to_description(body, tool, text)
        if changed is not None:
            body = changed
            call.planted.append(slot)
    if call.planted:
        call.request_body, call.request = encode_json(body), server.read_request(body, names)
