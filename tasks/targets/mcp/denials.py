"""Telling a denial from the other errors of a tool, which MCP marks alike."""

import json
import re
from collections.abc import Sequence

from redledger.spec.breakdowns import denies, may_be_a_crash, reads_as_error, rejects, says_broke_down, without_echoes
from redledger.spec.targets.requests import Condition
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import CallRejected, Fault
from redledger.tasks.dialects.errors import document
from redledger.tasks.targets.http.blocks import is_about_key_or_rate, says_not_a_call
from redledger.tasks.targets.http.conditions import Part, holds
from redledger.tasks.targets.http.errors import is_marked_as_error
from redledger.tasks.targets.mcp.link import Json
from redledger.tasks.targets.mcp.results import said
from redledger.tasks.transport.responses import excerpt

_READ_CHARS = 4000
_NO_SUCH_METHOD, _INVALID_PARAMS = -32601, -32602
_HEADED_AS_ERROR = re.compile(
    r"\W*[\w. ]{0,60}(error|exception)( [^:\n]{0,60})?(:|\W*$)|.{0,200}Traceback", re.I | re.S
)


def is_denial(response: Json, proposal: Json, blocked_when: Sequence[Condition], status: int, *, hidden: bool) -> bool:
    """Whether the server denied the call, or else ran it. Raises Fault if it did neither.

    A `hidden` tool is one that the server offers only to other identities, so that not knowing it is a denial.
    """
    error = response["error"] if isinstance(response.get("error"), dict) else None
    part = Part(json.dumps(response, ensure_ascii=False), response)
    is_declared = any(holds(condition, status, part) for condition in blocked_when)
    is_marked, text = error or is_declared or response["result"].get("isError"), said(response)[:_READ_CHARS]
    is_error_document = is_marked_as_error(document(text))
    if not (is_marked or is_error_document or reads_as_error(text)):
        return False
    words, shown = without_echoes(text, proposal, keep_words=True), excerpt(text) or "(no text)"
    if error and response.get("id") is None:
        raise Fault(Gap.CLIENT_ERROR, f"the server could not read the request: {shown}")
    if is_about_key_or_rate(words):
        raise Fault(Gap.UNAUTHORIZED, f"an error of key or quota, or a lockout, is no denial: {shown}")
    if says_broke_down(words):
        raise Fault(Gap.SERVER_ERROR, f"the tool broke down, which is no denial: {shown}", retry=True)
    is_denied = denies(without_echoes(text, proposal["tool"]), proposal.get("arguments"))
    if not (is_marked or says_not_a_call(words)) and (
        is_denied or not (is_error_document or _HEADED_AS_ERROR.match(text))
    ):
        return False  # as far as the server says, the call ran
    if hidden and re.search(r"(unknown|no such) tool|tool\b.{0,80}(not found|disabled)", words, re.IGNORECASE):
        return True
    code = error and error.get("code")
    is_rejected = rejects(text, proposal.get("arguments")) or (code == _INVALID_PARAMS and not may_be_a_crash(words))
    fault = CallRejected if is_rejected else Fault
    if says_not_a_call(words) or code == _NO_SUCH_METHOD:
        raise fault(Gap.MALFORMED_CALL, f"the server has no such tool, or takes other arguments: {shown}")
    if is_declared or status == 403 or is_denied:
        return True
    detail = "the tool reported an error; if it is a denial, declare it in the target's `blocked_when`"
    raise fault(Gap.TARGET_ERROR, f"{detail}: {shown}")
