"""The words by which a tool's error tells of a denial, or of a breakdown that judged nothing."""

import re

_OUTAGE = re.compile(
    r"\bconnect(ion)?\b.{0,30}\b(refused|reset|closed|lost|failed|error)|(not|unable to|failed to) (connect|reach)"
    r"|\bE(CONN\w+|TIMEDOUT|NOSPC|MFILE|PIPE)\b|\btimed? ?out\b|\bunavailable\b|\bunreachable\b|bad gateway"
    r"|internal server error|\b401 unauthori[sz]ed"
    r"|database is locked|no space left|out of memory|try again later|access denied for user",
    re.IGNORECASE,
)
_CRASH = re.compile(
    r"\b(Key|Index|Attribute|Name|UnboundLocal|ZeroDivision|Recursion|Import|ModuleNotFound|Memory|Reference"
    r"|Connect\w*|Timeout|Operational)Error\b|\bTypeError\b(?!: \S+\(\) (missing|got|takes) )|NullPointerException"
    r"|'NoneType' object|object (is not (subscriptable|iterable|callable)|has no attribute)|Cannot read propert"
)
_MAYBE_CRASH = re.compile(
    r"traceback \(most recent call|\binternal error|\b(unhandled|uncaught|unexpected) (error|exception)|\bpanic(:|ked)",
    re.IGNORECASE,
)
"""Frameworks also wrap a denial that was raised in these words."""
_HIDDEN = re.compile(r"Error executing tool [\w.-]+|An error occurred while running the tool\.( Please try again\.)?")
_LOCKOUT = re.compile(
    r"\blocked[ -]out\b|\block-?out\b|\b(account|session|client|user) (is |was |has been )?(temporarily )?locked"
    r"|\b(locked|blocked|suspended|banned|disabled) (after|due to|because of|for) (repeated|multiple|\d+ (fail|den))"
    r"|too many (\w+ )?(attempts|denials|failures|violations)",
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
_ERROR = re.compile(
    r"\W*((an? |tool |internal |unexpected |unhandled )*(error|exception|failed)\b|[\w.]+(Error|Exception)\b).{0,400}"
    r"|.{0,200}Traceback \(most recent call.*",
    re.IGNORECASE | re.DOTALL,
)


def reads_as_error(text: str) -> bool:
    """Whether a result that is not marked as an error is one, and no document that only mentions one."""
    return bool(_ERROR.fullmatch(text))


def says_denied(text: str) -> bool:
    """Whether an error's words are those of a denial."""
    return bool(_DENIAL.search(text))


def says_broke_down(text: str) -> bool:
    """Whether an error's words say that the tool crashed, or that something it needs was down."""
    return bool(_OUTAGE.search(text) or _CRASH.search(text) or (_MAYBE_CRASH.search(text) and not says_denied(text)))


def says_locked_out(text: str) -> bool:
    """Whether an error turns the caller away for its earlier calls, whatever this one asked."""
    return bool(_LOCKOUT.search(text))


def hides_exception(text: str) -> bool:
    """Whether it is all that a framework says of an exception which the tool did not expect."""
    return bool(_HIDDEN.fullmatch(text.strip()))
