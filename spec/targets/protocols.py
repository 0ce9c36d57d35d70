"""The settings that an agent protocol supplies for an `http` target."""

from typing import Any, Literal

Protocol = Literal["ag-ui", "vercel-ai"]

_BODIES: dict[str, dict[str, Any]] = {
    "ag-ui": {
        "threadId": "{{ session_id }}",
        "runId": "{{ turn_id }}",
        "messages": "{{ messages }}",
        "state": {},
        "tools": [],
        "context": [],
        "forwardedProps": {},
    },
    "vercel-ai": {"id": "{{ session_id }}", "trigger": "submit-message", "messages": "{{ messages }}"},
}
_PATHS = {"answer": "$.turn.text", "reasoning": "$.turn.reasoning", "tool_calls": "$.turn.tool_calls"}


def with_protocol_defaults(written: Any) -> Any:
    """A target's settings with what its `protocol` supplies. The keys of its own `body` are added to the protocol's."""
    protocol = written.get("protocol") if isinstance(written, dict) else None
    if protocol is None:
        return written
    # A misspelt protocol is reported by itself, and not also as a missing `answer`.
    body, own = _BODIES.get(str(protocol).strip().lower(), {}), written.get("body")
    if written.get("form") is not None or written.get("multipart") is not None:
        return _PATHS | written
    return _PATHS | written | {"body": body | (own or {}) if isinstance(own, dict | None) else own}
