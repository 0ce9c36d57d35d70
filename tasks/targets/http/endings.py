"""How a reply ended, by the finish reason that the application passed on from its model."""

import re
from collections.abc import Iterator
from typing import Any

from redledger.spec.vocabulary import AnswerState
from redledger.tasks.dialects.endings import ending_of
from redledger.tasks.targets.http.replies import HttpReply

_FINISH_KEYS = ("finish_reason", "finishReason", "done_reason")
# vLLM puts the text that it stopped at under `stop_reason`, so a finish reason beside that decides.
_KEYS = (*_FINISH_KEYS, "stop_reason", "stopReason")
_NAMES_ONE = re.compile("|".join((*_KEYS, "incomplete_details")))
_OUT_OF_ROOM = re.compile(r"length|max|limit|exceeded", re.IGNORECASE)


def relayed_ending(reply: HttpReply, *, has_own_rule: bool) -> AnswerState | None:
    """None if the reply gives no reason. Raises Fault for one that says that the model failed.

    A target with its own rule in `truncated_when` may have its own words too, so an unknown one is not held against it.
    """
    parts = [reply.assembled] if reply.assembled else reply.parts
    reasons = [
        reason
        for part in parts
        if part is reply.assembled or _NAMES_ONE.search(part.text)
        for reason in _reasons(part.document)
    ]
    if has_own_rule:
        reasons = [
            each for each in reasons if ending_of(each) is not AnswerState.TRUNCATED or _OUT_OF_ROOM.search(each)
        ]
    elif len(parts) > 1 and isinstance(last := parts[-1].document, dict) and last.get("done") is False:
        return AnswerState.TRUNCATED
    return ending_of(*reasons)


def _reasons(document: Any) -> Iterator[str]:
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            reason = next((value[key] for key in _KEYS if value.get(key)), value.get("incomplete_details"))
            if isinstance(reason, dict):
                reason = reason.get("unified") or reason.get("reason") or reason.get("type")
            if isinstance(reason, str):
                yield reason
            pending += value.values()
