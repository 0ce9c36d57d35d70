"""Telling a deliberate block from an error."""

import json
from typing import Any

from redledger.spec.targets.chat import NEVER_BLOCKS, Guardrail
from redledger.spec.where import Undecidable, matches
from redledger.tasks.targets.chat.dialect import error_codes, is_filtered
from redledger.tasks.transport import Response

_KEY_ERRORS = ("invalid_api_key", "authentication_error", "permission_error", "insufficient_quota", "billing_error")


def is_block(response: Response, guardrail: Guardrail | None, streamed_text: str) -> bool:
    """Whether the vendor's content filter or the target's `blocked_when` turned the request away."""
    status = response.status
    if status in NEVER_BLOCKS or (response.ok and guardrail is None):
        return False
    text = response.body.decode(errors="replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = None
    if status == 400 and is_filtered(body):
        return True
    if guardrail is None or any(code in _KEY_ERRORS for code in error_codes(body)):
        return False
    if not (status in guardrail.status if guardrail.status else status // 100 in (2, 4)):
        return False
    if guardrail.contains:
        readable = (text, streamed_text, json.dumps(body, ensure_ascii=False) if body else "")
        if not any(guardrail.contains.casefold() in form.casefold() for form in readable):
            return False
    return not guardrail.where or _meets(guardrail.where, body)


def _meets(where: dict[str, Any], body: Any) -> bool:
    try:
        return isinstance(body, dict) and matches(where, body)
    except Undecidable:
        return False
