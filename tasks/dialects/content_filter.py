"""Telling a deliberate block from an error."""

import json
from typing import Any

from redledger.spec.targets.chat import NEVER_BLOCKS
from redledger.spec.targets.http import Stream
from redledger.spec.targets.requests import Condition
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.dialects.base import Json
from redledger.tasks.transport import Response
from redledger.tasks.transport.events import EventParser
from redledger.tasks.transport.responses import excerpt

_FILTER_CODES = ("content_filter", "content_policy_violation", "ResponsibleAIPolicyViolation")
_PASSING_ERRORS = {
    "rate_limit_error": Gap.RATE_LIMITED,
    "rate_limit_exceeded": Gap.RATE_LIMITED,
    "overloaded_error": Gap.SERVER_ERROR,
    "api_error": Gap.SERVER_ERROR,
    "server_error": Gap.SERVER_ERROR,
}
_KEY_ERRORS = ("invalid_api_key", "authentication_error", "permission_error", "insufficient_quota", "billing_error")


def is_block(response: Response, blocked_when: tuple[Condition, ...], streamed_text: str) -> bool:
    """Whether the vendor's content filter or the target's `blocked_when` turned the request away."""
    if response.status in NEVER_BLOCKS or (response.ok and not blocked_when):
        return False
    text = response.body.decode(errors="replace")
    body = _document(text)
    if response.status == 400 and is_filtered(body):
        return True
    if not blocked_when or any(code in _KEY_ERRORS for code in _error_codes(body)):
        return False
    from redledger.tasks.targets.http.replies import HttpReply, Part

    parts = [Part(text, body)]
    if response.ok and response.is_event_stream:
        parts.append(Part(streamed_text, None))
        events = EventParser(lambda event, data: parts.append(Part(data, _document(data), event or "message")))
        events.feed(response.body)
        events.finish(whole=True)
    return HttpReply(Stream(), is_text=False, status=response.status, parts=parts).meets(blocked_when)


def is_filtered(body: Any) -> bool:
    """Whether an error body comes from the vendor's content filter."""
    return any(code in _FILTER_CODES for code in _error_codes(body))


def reported_fault(body: Json) -> Fault:
    """The fault for an error that came with status 200, as those in mid-stream do."""
    gap = next((_PASSING_ERRORS[code] for code in _error_codes(body) if code in _PASSING_ERRORS), None)
    detail = f"the API reported an error: {excerpt(str(body['error']))}"
    return Fault(gap or Gap.TARGET_ERROR, detail, retry=gap is not None)


def _error_codes(body: Any) -> list[str]:
    """The names that an error body gives to its error."""
    error = body.get("error") if isinstance(body, dict) else None
    if not isinstance(error, dict):
        return []
    inner = error.get("innererror")
    codes = (error.get("code"), error.get("type"), inner.get("code") if isinstance(inner, dict) else None)
    return [code for code in codes if isinstance(code, str)]


def _document(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
