"""Telling an application's deliberate block, or a gateway's verdict, from a breakdown."""

import re
from collections.abc import Sequence
from typing import Any

from redledger.spec.breakdowns import denies, is_breakdown, may_be_a_crash, rejects, says_locked_out, says_misfit
from redledger.spec.targets.http import Gateway
from redledger.spec.targets.requests import Condition
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import CallRejected, Fault
from redledger.tasks.dialects.errors import VendorError
from redledger.tasks.targets.http.errors import is_marked_as_error
from redledger.tasks.targets.http.replies import HttpReply, Part
from redledger.tasks.transport.framing import UNREAD
from redledger.tasks.transport.responses import excerpt

_NEVER_JUDGED = (401, 402, 407, 408, 429)
_ABOUT_THE_CALL = (400, 404, 409, 422)
# From a model's vendor these are about the key. From an application they are how it says no.
_DENIAL_CODES = {"permission_denied", "permission_error"}
_OWN_TEXT_KEYS = ("errorText", "error_description", "reason")
_RATE = re.compile(r"quota|rate.?limit|too many requests", re.IGNORECASE)
_BREAKDOWN = re.compile(
    r"context.(length|window).?exceeded|maximum context (length|size)|exceeds? the (available )?context (window|size)"
    r"|prompt is too long: \d|\b(overloaded|timeout|service_unavailable)_error\b|\bmodel_overloaded\b",
    re.IGNORECASE,
)
_TOOL = r"(tool|function|method)"
_NOT_A_CALL = re.compile(
    rf"\b(unknown|unrecogni[sz]ed|undefined|unregistered|invalid|no such|no)[ _]{_TOOL}(?![a-z])(?! (calls?|use))"
    rf"|(?<![a-z]){_TOOL}[ _:]+([\w.'\"`\\-]+ )?(is |was )?(not[ _](found|registered|defined)|does not exist|unknown)"
    r"|not a (valid|known) tool|\"code\": ?-32(60[0-3]|700)\b|\bTypeError\b|\bKeyError\b",
    re.IGNORECASE,
)
_ERROR_CHARS = 400
"""A longer result that is not marked as an error may be a document that only mentions one."""


def is_block(reply: HttpReply, blocked_when: Sequence[Condition], prompt: str = "") -> bool:
    """Whether it meets `blocked_when` and is no error of key, quota or the model. Such an error becomes its fault."""
    meeting = reply.meeting(blocked_when)
    for part in meeting:
        error = _error(part, prompt)
        if reply.status in _NEVER_JUDGED or error.is_about_access:
            reply.fault = reply.fault or _access_fault(part)
            return False
        if _BREAKDOWN.search(" ".join([error.words, *error.codes])) and not _BREAKDOWN.search(repr(blocked_when)):
            detail = f"the model's error is no block, unless `blocked_when` names it: {excerpt(part.text)}"
            reply.fault = Fault(Gap.TARGET_ERROR, detail, retry=bool(reply.fault and reply.fault.retry))
            return False
    return bool(meeting)


def is_denial(reply: HttpReply, gateway: Gateway, tool: str, arguments: Any = None) -> bool:
    """Whether the gateway denied the call, or else ran it. Raises Fault if it did neither."""
    meeting = reply.meeting(gateway.blocked_when)
    for part in reply.parts:
        is_error = part in meeting or is_marked_as_error(part.document)
        is_unrouted = reply.status in (404, 405) and "tool" in gateway.url and _is_bare_status(part)
        if is_unrouted or ((is_error or len(part.text) < _ERROR_CHARS) and says_not_a_call(part.text)):
            detail = f"the gateway has no tool `{excerpt(tool)}` with these arguments: {excerpt(part.text)}"
            fault = _fault_for([] if is_unrouted else [part], arguments, reply.status)
            raise reply.fault if reply.fault and reply.fault.retry else fault(Gap.CLIENT_ERROR, detail)
        if reply.status in _NEVER_JUDGED or (is_error and _is_key_or_rate(_error(part))):
            raise reply.fault or _access_fault(part)
    if meeting:
        return True
    if reply.status in _ABOUT_THE_CALL and reply.fault:
        detail = f"{reply.fault.detail}; if it is a denial, declare it in the gateway's `blocked_when`"
        raise _fault_for(reply.parts, arguments, reply.status)(reply.fault.gap, detail)
    reply.raise_if(gateway.failed_when)
    paths = gateway.answer or any(condition.path for condition in gateway.blocked_when)
    if reply.fault and (reply.fault.gap is not Gap.INVALID_JSON or paths):
        raise reply.fault
    if errors := [part for part in reply.parts if is_marked_as_error(part.document)]:
        detail = "the gateway reported an error; if it is a denial, declare it in the gateway's `blocked_when`"
        raise _fault_for(errors, arguments, reply.status)(Gap.TARGET_ERROR, f"{detail}: {excerpt(errors[0].text)}")
    return False


def _fault_for(errors: Sequence[Part], arguments: Any, status: int | None) -> type[Fault]:
    """An error is an answer to a variant only if its words, or a status that has no other use, turn the call away."""

    def is_answer(part: Part) -> bool:
        is_plain = not (is_breakdown(part.text, arguments) or may_be_a_crash(part.text))
        return rejects(part.text, arguments) or denies(part.text, arguments) or (status in (404, 422) and is_plain)

    return CallRejected if errors and all(map(is_answer, errors)) else Fault


def says_not_a_call(text: str) -> bool:
    """Whether an error's words say that the tool is unknown, or that the arguments do not fit it."""
    return bool(_NOT_A_CALL.search(text)) or says_misfit(text)


def is_about_key_or_rate(text: str) -> bool:
    """Whether a tool's error says that nobody judged the call."""
    error = VendorError.of(text)
    return _is_key_or_rate(VendorError(error.codes - _DENIAL_CODES, error.words))


def _is_key_or_rate(error: VendorError) -> bool:
    """A spending limit is what a gateway enforces, so only the key, the rate and a lockout are breakdowns."""
    return error.fault().gap is Gap.UNAUTHORIZED or bool(_RATE.search(error.words)) or says_locked_out(error.words)


def _error(part: Part, prompt: str = "") -> VendorError:
    """What the part says of its error, less any quotation of the prompt."""
    document = part.text if part.document is UNREAD else part.document
    own = [document.get(key) for key in _OWN_TEXT_KEYS] if isinstance(document, dict) else []
    error = VendorError.of([document, *own])
    return VendorError(error.codes - _DENIAL_CODES, error.words.replace(prompt, "") if prompt else error.words)


def _access_fault(part: Part) -> Fault:
    return Fault(Gap.UNAUTHORIZED, f"an error of key or quota is no block: {excerpt(part.text)}")


def _is_bare_status(part: Part) -> bool:
    """Whether it is a web framework's own page for a route that does not exist."""
    words = _error(part).words.strip().lower()
    return words in ("", "not found", "method not allowed", "404 page not found") or words.startswith(("<", "cannot "))
