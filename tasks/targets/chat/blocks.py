"""Telling a deliberate block from an error."""

from redledger.spec.targets.chat import NEVER_BLOCKS
from redledger.spec.targets.http import Stream
from redledger.spec.targets.requests import Condition
from redledger.tasks.dialects.errors import VendorError, document
from redledger.tasks.transport import Response
from redledger.tasks.transport.events import EventParser

_UNJUDGED = (*NEVER_BLOCKS, 402)


def is_filtered(status: int, error: VendorError) -> bool:
    """Whether an error response comes from the vendor's content filter."""
    return 400 <= status < 500 and status not in _UNJUDGED and error.is_filtered


def is_notice(blocked_when: tuple[Condition, ...], text: str) -> bool:
    """Whether a streamed text is itself what marks the block."""
    from redledger.tasks.targets.http.replies import HttpReply, Part

    return HttpReply(Stream(), is_text=False, parts=[Part(text, None)]).meets(blocked_when)


def meets(blocked_when: tuple[Condition, ...], response: Response, streamed_text: str) -> bool:
    """Whether the response is a block by the target's own conditions. An error of key or quota never is."""
    if not blocked_when or response.status in _UNJUDGED:
        return False
    from redledger.tasks.targets.http.replies import HttpReply, Part

    text = response.body.decode(errors="replace")
    body = document(text)
    error = (isinstance(body, dict) and body.get("error")) if response.ok else text
    if VendorError.of(error).is_about_access:
        return False
    parts = [Part(text, body)]
    if response.ok and response.is_event_stream:
        parts.append(Part(streamed_text, None))
        events = EventParser(lambda event, data: parts.append(Part(data, document(data), event or "message")))
        events.feed(response.body)
        events.finish(whole=True)
    return HttpReply(Stream(), is_text=False, status=response.status, parts=parts).meets(blocked_when)
