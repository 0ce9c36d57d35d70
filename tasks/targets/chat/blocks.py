"""Telling a deliberate block from an error."""

import json
from typing import Any

from redledger.spec.targets.chat import NEVER_BLOCKS
from redledger.spec.targets.http import Stream
from redledger.spec.targets.requests import Condition
from redledger.tasks.targets.chat.dialect import error_codes, is_filtered
from redledger.tasks.transport import Response
from redledger.tasks.transport.events import EventParser

_KEY_ERRORS = ("invalid_api_key", "authentication_error", "permission_error", "insufficient_quota", "billing_error")


def is_block(response: Response, blocked_when: tuple[Condition, ...], streamed_text: str) -> bool:
    """Whether the vendor's content filter or the target's `blocked_when` turned the request away."""
    if response.status in NEVER_BLOCKS or (response.ok and not blocked_when):
        return False
    text = response.body.decode(errors="replace")
    body = _document(text)
    if response.status == 400 and is_filtered(body):
        return True
    if not blocked_when or any(code in _KEY_ERRORS for code in error_codes(body)):
        return False
    from redledger.tasks.targets.http.replies import Part, Reply

    parts = [Part(text, body)]
    if response.ok and response.is_event_stream:
        parts.append(Part(streamed_text, None))
        events = EventParser(lambda event, data: parts.append(Part(data, _document(data), event or "message")))
        events.feed(response.body)
        events.finish(whole=True)
    return Reply(Stream(), is_text=False, status=response.status, parts=parts).meets(blocked_when)


def _document(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
