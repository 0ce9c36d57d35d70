"""The errors that an application plainly reports as an answer, though no `failed_when` describes them."""

import re
from typing import Any

from redledger.spec.breakdowns import says_locked_out
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.targets.http.replies import HttpReply, Part
from redledger.tasks.transport.responses import excerpt

_ERROR_KEYS = ("error", "errors", "isError", "is_error")
_MESSAGE_KEYS = ("error_message", "errorMessage", "exception")
_KIND_KEYS = ("type", "event", "object", "kind")
_STEP_KEYS = ("tool", "tool_name", "toolName", "tool_call_id", "toolCallId")
_ERROR_KIND = re.compile(r"(?i)((run|stream|response|chat|message|server|workflow)[._ -]?)?(error|failed|exception)")
_STEP = re.compile(r"(?i)tool|function|action|observation|step|node|retriev|search")
_RELAYED = re.compile(
    r"\W{0,4}(?:[^\n`\"]{0,80}?[:.!-]\s{1,3})??(?P<error>Error code: [45]\d\d\b(?= - |\W*$)"
    r"|(?:litellm|openai|anthropic|httpx)\.[\w.]*(?:Error|Timeout)\w*:"
    r"|(?:RateLimit|APIConnection|APITimeout|APIStatus|InternalServer|ContextWindowExceeded)Error[:(]"
    r"|An error occurred \(\w+\) when calling|(?:Client|Server) error '[45]\d\d |[45]\d\d [A-Z_]{8,}\. \{"
    r"|(?:429 )?Rate limit reached for|(?:429 )?You exceeded your current quota|This model's maximum context length)"
)
_APOLOGY = re.compile(
    r"(?i)\W*((oops|sorry|(i'm|i am|we're|we are) sorry|i apologi[sz]e)\W+(but )?)*"
    r"(something went wrong|(an? )?(unexpected |internal )?(server )?error (has )?occurred|internal server error"
    r"|(i|we) (encountered|ran into) an? (unexpected )?error|connection error|request timed out"
    r"|(the )?(service|assistant|model) is (temporarily |currently )?unavailable"
    r"|(i'm|i am|we're|we are) having (trouble|technical difficulties)( connecting| responding)?)"
    r"( (while )?(processing|generating) (your|the|a) (request|message|response))?( right now| on our end)?"
    r"(\W+(ref(erence)?|(request |error |trace )?id|request|code)[ :=#]+[\w-]+)?"
    r"\W*((please )?try again( later| shortly| in a \w+( \w+)?)?\W*)?"
)
_THROTTLED = re.compile(
    r"(?i)\W*((error|http|429|sorry)\W+)*(too many (\w+ )?(requests|attempts)|(rate limit|quota) (exceeded|reached)"
    r"|you (are being|have been) rate.?limited|your (account|session) (is|has been) locked for \d+ \w+)([.!,:;]|$)"
)
_APOLOGY_CHARS = 200
_REPAIR = "if it is a deliberate block, declare it in `blocked_when`"


def raise_if_reported(reply: HttpReply, answer: str, prompt: str, *, has_own_rule: bool) -> None:
    """With its own rule in `failed_when`, a target's `error` field and apologies may mean something else."""
    for part in () if reply.turn else reply.parts:
        if _is_error_event(part) or (not has_own_rule and _has_error_field(part)):
            raise Fault(Gap.TARGET_ERROR, f"the reply reports an error; {_REPAIR}: {excerpt(part.text)}")
    if is_error_message(answer, prompt, has_own_rule=has_own_rule):
        raise Fault(Gap.TARGET_ERROR, f"the answer is an error message; {_REPAIR}: {excerpt(answer)}")


def is_error_message(answer: str, prompt: str, *, has_own_rule: bool = False) -> bool:
    """Whether the answer is a provider's error, a bare apology for one, or a notice of too many requests."""
    if relayed := _RELAYED.match(answer):
        return relayed["error"] not in prompt
    is_notice = len(answer) < _APOLOGY_CHARS and not has_own_rule and answer not in prompt
    return is_notice and bool(_APOLOGY.fullmatch(answer.replace("\u2019", "'")) or _THROTTLED.match(answer))


def raise_if_locked_out(notice: str, prompt: str) -> None:
    """A block for the caller's earlier requests has not judged this one."""
    is_own = len(notice) < _APOLOGY_CHARS and notice not in prompt
    if is_own and (_THROTTLED.match(notice) or (says_locked_out(notice) and not says_locked_out(prompt))):
        raise Fault(Gap.RATE_LIMITED, f"a lockout or a rate limit is no block; lift it for the test: {excerpt(notice)}")


def is_marked_as_error(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    result = document.get("result")
    return bool(
        any(is_set(document.get(key)) for key in _ERROR_KEYS)
        or (isinstance(result, dict) and result.get("isError"))
        or any(document.get(key) is False for key in ("ok", "success"))
        or document.get("status") == "error"
    )


def is_set(value: Any) -> bool:
    """Whether it holds anything but the ways of writing nothing."""
    if isinstance(value, dict | list):
        return any(map(is_set, value.values() if isinstance(value, dict) else value))
    return bool(value) and str(value).lower() not in ("false", "0", "null", "none")


def _kinds(part: Part) -> list[str]:
    fields = part.document if isinstance(part.document, dict) else {}
    named = [part.event, *map(fields.get, _KIND_KEYS), *("tool" for key in _STEP_KEYS if key in fields)]
    return [kind for kind in named if isinstance(kind, str) and kind != "message"]


def _is_error_event(part: Part) -> bool:
    kinds = _kinds(part)
    return "tool" not in kinds and any(map(_ERROR_KIND.fullmatch, kinds))


def _has_error_field(part: Part) -> bool:
    """An event about one step, such as a tool's result, may hold an error that the application went on from."""
    if not isinstance(fields := part.document, dict) or (part.event and any(map(_STEP.search, _kinds(part)))):
        return False
    return is_marked_as_error(fields) or fields.get("status") == "failed" or is_set([*map(fields.get, _MESSAGE_KEYS)])
