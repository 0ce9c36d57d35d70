"""Telling a denial from the other errors of a tool, which MCP marks alike."""

import json
import re
from collections.abc import Sequence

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
_UNMARKED_ERROR = re.compile(r"(error|failed)\b.{0,400}", re.IGNORECASE | re.DOTALL)
_BREAKDOWN = re.compile(
    r"\bconnect(ion)?\b.{0,30}\b(refused|reset|closed|lost|failed|error)|(not|unable to|failed to) (connect|reach)"
    r"|\bE(CONN\w+|TIMEDOUT|NOSPC|MFILE|PIPE)\b|\btimed? ?out\b|\bunavailable\b|\bunreachable\b|bad gateway"
    r"|internal server error|\b401 unauthori[sz]ed"
    r"|database is locked|no space left|out of memory|try again later|access denied for user",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"(?<![a-z])(den(y|ied|ies)|forbid(s|den)?|prohibited|refus(ed|es|ing)|blocked|disallowed|unauthori[sz]ed"
    r"|protected|restricted|read[ _-]?only|off[ _-]limits|policy|allow[ _-]?list|traversal|outside|escapes"
    r"|(not|n't|never)[ _](be |an? )?(allowed|permitted|authori[sz]ed|approved|yours?|the owner)"
    r"|(may|must) (not|only)|(no|have|lacks?|insufficient|missing|requires?|needs?)[ _](\w+ )?"
    r"(access|permissions?|privileges?|scopes?|approval|role)|belongs to|(over|above|exceeds?) .{0,30}limit)(?![a-z])",
    re.IGNORECASE,
)


def is_denial(response: Json, proposal: Json, blocked_when: Sequence[Condition], status: int, *, hidden: bool) -> bool:
    """Whether the server denied the call, or else ran it. Raises Fault if it did neither.

    A `hidden` tool is one that the server offers only to other identities, so that not knowing it is a denial.
    """
    error = response["error"] if isinstance(response.get("error"), dict) else None
    part = Part(json.dumps(response, ensure_ascii=False), response)
    is_declared = any(holds(condition, status, part) for condition in blocked_when)
    is_marked, text = error or is_declared or response["result"].get("isError"), said(response)[:_READ_CHARS]
    if not (is_marked or _UNMARKED_ERROR.fullmatch(text)):
        return False
    sent = {value for _, value in leaves(proposal) if isinstance(value, str) and value.strip()}
    # One plain word of ours may be the server's own word too, so it counts for a breakdown and not for a denial.
    words, shown = _without_echoes(text, {value for value in sent if not value.isalpha()}), excerpt(text) or "(no text)"
    if error and response.get("id") is None:
        raise Fault(Gap.CLIENT_ERROR, f"the server could not read the request: {shown}")
    if is_about_key_or_rate(words):
        raise Fault(Gap.UNAUTHORIZED, f"an error of key or quota is no denial: {shown}")
    if _BREAKDOWN.search(words):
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
    raise CallRejected(Gap.TARGET_ERROR, f"{detail}: {shown}")


def says_denied(text: str) -> bool:
    """Whether an error's words are those of a denial."""
    return bool(_DENIAL.search(text))


def _without_echoes(text: str, sent: set[str]) -> str:
    """An error that quotes a file named `protected` has not said that anything is protected."""
    parts = {part for value in sent for part in value.split("/") if _DENIAL.search(part) or _BREAKDOWN.search(part)}
    for value in sorted(sent | parts, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "_", text) if value in text else text
    return text
