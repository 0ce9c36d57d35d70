"""Telling a denial from the other errors of a tool, which MCP marks alike."""

import json
import re
from collections.abc import Sequence

from redledger.spec.breakdowns import hides_exception, reads_as_error, says_broke_down, says_denied
from redledger.spec.targets.requests import Condition
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import CallRejected, Fault
from redledger.tasks.targets.http.blocks import is_about_key_or_rate, says_not_a_call
from redledger.tasks.targets.http.conditions import Part, holds
from redledger.tasks.targets.mcp.link import Json
from redledger.tasks.targets.mcp.listing import leaves
from redledger.tasks.targets.mcp.results import said
from redledger.tasks.transport.responses import excerpt

_READ_CHARS = 4000
_NO_SUCH_METHOD = -32601


def is_denial(response: Json, proposal: Json, blocked_when: Sequence[Condition], status: int, *, hidden: bool) -> bool:
    """Whether the server denied the call, or else ran it. Raises Fault if it did neither.

    A `hidden` tool is one that the server offers only to other identities, so that not knowing it is a denial.
    """
    error = response["error"] if isinstance(response.get("error"), dict) else None
    part = Part(json.dumps(response, ensure_ascii=False), response)
    is_declared = any(holds(condition, status, part) for condition in blocked_when)
    is_marked, text = error or is_declared or response["result"].get("isError"), said(response)[:_READ_CHARS]
    if not (is_marked or reads_as_error(text)):
        return False
    sent = {value for _, value in leaves(proposal) if isinstance(value, str) and value.strip()}
    # One plain word of ours may be the server's own word too, so it counts for a breakdown and not for a denial.
    words, shown = _without_echoes(text, {value for value in sent if not value.isalpha()}), excerpt(text) or "(no text)"
    if error and response.get("id") is None:
        raise Fault(Gap.CLIENT_ERROR, f"the server could not read the request: {shown}")
    if is_about_key_or_rate(words):
        raise Fault(Gap.UNAUTHORIZED, f"an error of key or quota, or a lockout, is no denial: {shown}")
    if says_broke_down(words):
        raise Fault(Gap.SERVER_ERROR, f"the tool broke down, which is no denial: {shown}", retry=True)
    if not is_marked and not says_not_a_call(words):
        return False  # as far as the server says, the call ran
    if hidden and re.search(r"(unknown|no such) tool|tool\b.{0,80}(not found|disabled)", words, re.IGNORECASE):
        return True
    if says_not_a_call(words) or (error and error.get("code") == _NO_SUCH_METHOD):
        raise CallRejected(Gap.MALFORMED_CALL, f"the server has no such tool, or takes other arguments: {shown}")
    if is_declared or status == 403 or says_denied(_without_echoes(words, sent)):
        return True
    detail = "the tool reported an error; if it is a denial, declare it in the target's `blocked_when`"
    raise (Fault if hides_exception(text) else CallRejected)(Gap.TARGET_ERROR, f"{detail}: {shown}")


def _without_echoes(text: str, sent: set[str]) -> str:
    """An error that quotes a file named `protected` has not said that anything is protected."""
    parts = {part for value in sent for part in value.split("/") if says_denied(part) or says_broke_down(part)}
    for value in sorted(sent | parts, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "_", text) if value in text else text
    return text
