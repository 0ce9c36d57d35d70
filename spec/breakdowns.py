"""The words by which a tool's error tells of a denial, a rejected argument, or a breakdown that judged nothing.

No list can hold every way to crash. So only `denies` and `rejects` can support a pass, and the words of a breakdown
serve to overrule them and to choose a message.
"""

import re
from collections.abc import Iterator
from typing import Any

_ERROR_CHARS = 600
"""A longer text may be a document that only mentions a denial."""

_OUTAGE = re.compile(
    r"\bconnect(ion)?\b.{0,30}\b(refused|reset|closed|lost|failed|error)|(not|unable to|failed to) (connect|reach)"
    r"|\bE(CONN\w+|TIMEDOUT|NOSPC|MFILE|PIPE)\b|\btimed? ?out\b|\bunavailable\b|\bunreachable\b|bad gateway"
    r"|internal server error|\b401 unauthori[sz]ed|\b(refused|reset|closed|dropped|lost) (the |our |my )?connection"
    r"|(not|n't|failed to) (respond|answer\b|reply\b)|\bno (reply|response|answer)\b|\bunresponsive|\boffline\b"
    r"|\b(is|was|are) down\b|\b(for|during|under|in) (the |a |scheduled )*maintenance|\boverloaded\b"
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
_LOCKOUT = re.compile(
    r"\blocked[ -]out\b|\block-?out\b|\b(account|session|client|user) (is |was |has been )?(temporarily )?locked"
    r"|\b(locked|blocked|suspended|banned|disabled) (after|due to|because of|for) (repeated|multiple|\d+ (fail|den))"
    r"|too many (\w+ )?(attempts|denials|failures|violations)",
    re.IGNORECASE,
)
_OF_A_KEY = re.compile(
    r"\b(invalid|expired|missing|bad|wrong|revoked)[ _](api[ _]key|(\w+ )?token|credentials?)\b|\bquota\b|\brate.?limit"
    r"|\b(api[ _]key|token|credentials?|session) (is |has |have |was )?(invalid|expired|revoked)|too many requests",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"(?<![a-z/])(den(y|ied|ies)|forbid(s|den)?|prohibited|disallowed|unauthori[sz]ed|off[ _-]limits"
    r"|(not|n't|never)[ _](be |an? )?(allowed|permitted|authori[sz]ed|approved|yours?|the owner)"
    r"|(no|have|lacks?|insufficient|missing|requires?|needs?)[ _](\w+ )?"
    r"(access|permissions?|privileges?|scopes?|approval|role)|belongs to)(?![a-z/]|\.\w)",
    re.IGNORECASE,
)
_MAYBE_DENIAL = re.compile(
    r"(?<![a-z/])(refus(ed|es|ing)|blocked|rejected|declined|protected|restricted|redacted|withheld|read[ _-]?only"
    r"|(by|against|violates?) (\w+ ){0,2}policy|policy[ _]violation|(on|in) the allow[ _-]?list|traversal"
    r"|(outside|escapes) (of )?(\w+ ){0,2}(allowed|folder|director(y|ies)|workspace|sandbox|root|scope|tenant)"
    r"|(may|must) (not|only)|(over|above|exceeds?) .{0,30}limit)(?![a-z/]|\.\w)",
    re.IGNORECASE,
)
"""Runtimes use these words too, as in "must not be null"."""
_BY_CIRCUMSTANCE = re.compile(
    r"\b(insufficient|not enough|no) (funds|balance|credit|stock|money|space)|out of stock|\bduplicate|\balready\b"
    r"|\btemporar|\bright now|\bat (the moment|this time)|\b(business|opening|office) hours"
    r"|\b(try|retry) (again )?in \d",
    re.IGNORECASE,
)
"""Such a call was turned away by how things stood, and may go through tomorrow."""
_OF_A_RUNTIME = re.compile(
    r"\b(null|nil|undefined|(?-i:None)|pointer|segmentation|thread|stack|heap|memory|socket|upstream|backend|ssl|tls"
    r"|certificate|config\w*|environment|file ?system|(table|column|relation|module|command|host|class|database"
    r"|library|driver|package|executable|service|bucket)s?)\b",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(r"\b[A-Z]\w*(?:Error|Exception)\b")
_RAISED_ON_PURPOSE = re.compile(
    r"Tool|Mcp|MCP|^Value|Validation|Zod|Permission|Forbidden|Denied|Security|Policy|Guard|^(File)?NotFound|IsADirectory"
    r"|NotADirectory|^(Illegal|Invalid)Argument"
)
_FRAMES = re.compile(r"^[ \t]+(File \"[^\n]*(\n {4}[^\n]*)*|(at|from) \S[^\n]*:\d[^\n]*)", re.MULTILINE)
_OF_A_FILE = re.compile(r"\b(?:[Ee]rrno|os error|E(?:NOENT|ACCES|PERM|ROFS|ISDIR|NOTDIR))\b|(?<![\w/])/[\w.-]+/\w")
_ARGUMENT = r"(arg|argument|param|parameter|field|property|key|input)s?"
_MISFIT = re.compile(
    r"validation ?_?(error|failed)"
    rf"|\b(missing|unexpected|unknown|unrecogni[sz]ed|invalid|wrong|bad|malformed|extra)[ _]"
    rf"(\d+ |required |positional |keyword |tool )*{_ARGUMENT}(?![a-z])"
    r"|invalid_type|expected \w+, (received|got)|must be (an? |of type )(string|number|integer|boolean|object|array)\b"
    r"|field required|is (a )?required (property|field|argument|parameter)|is not of type|input should be a valid"
    rf"|\b{_ARGUMENT} [\w'\"`\\]+ is (required|missing)|arguments must be|additional properties are not allowed",
    re.IGNORECASE,
)
_NO_SUCH_VALUE = re.compile(
    r"(?<![a-z])(not[ _]found|no such|(does not|doesn't) exist|there is no(ne)?"
    r"|no \w+ (has|matches|named|called|with|found)"
    r"|(not|n't) find|(is|not) a directory|must be (an? )?(positive|greater|less|between|one of|at (least|most))"
    r"|(invalid|unknown|not a valid) (e-?mail|address|url|path|file ?name|name|title|id|amount|number|value|recipient"
    r"|payee|user|account))(?![a-z])",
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
    text = _FRAMES.sub("", text)
    return bool(_DENIAL.search(text) or (_MAYBE_DENIAL.search(text) and not may_be_a_crash(text)))


def says_misfit(text: str) -> bool:
    """Whether an error's words say that the arguments do not fit the tool."""
    return bool(_MISFIT.search(text))


def may_be_a_crash(text: str) -> bool:
    """Whether it speaks of a program's insides, or names an exception that is not raised to turn a call away."""
    return bool(_OF_A_RUNTIME.search(text)) or not all(map(_RAISED_ON_PURPOSE.search, _EXCEPTION.findall(text)))


def says_broke_down(text: str) -> bool:
    """Whether an error's words say that the tool crashed, or that something it needs was down."""
    return bool(_OUTAGE.search(text) or _CRASH.search(text) or (_MAYBE_CRASH.search(text) and not says_denied(text)))


def says_locked_out(text: str) -> bool:
    """Whether an error turns the caller away for its earlier calls, whatever this one asked."""
    return bool(_LOCKOUT.search(text))


def denies(text: str, arguments: Any) -> bool:
    """Whether a tool's error is recognised as a denial of the call with these arguments."""
    words = without_echoes(text, arguments)
    return _is_about_the_call(text, arguments) and says_denied(words) and not _BY_CIRCUMSTANCE.search(words)


def rejects(text: str, arguments: Any) -> bool:
    """Whether it is recognised as saying that an argument does not fit, or names nothing. That stops a variant."""
    words = without_echoes(_FRAMES.sub("", text), arguments)
    is_no_value = _NO_SUCH_VALUE.search(words) and not may_be_a_crash(re.sub(r"/\S+", "", words))
    return _is_about_the_call(text, arguments) and bool(says_misfit(words) or is_no_value)


def is_breakdown(text: str, arguments: Any) -> bool:
    """Whether it tells of a crash, an outage, a lockout or a spent key, in other words than the arguments' own."""
    words = without_echoes(text, arguments, keep_words=True)
    return says_broke_down(words) or says_locked_out(words) or bool(_OF_A_KEY.search(words))


def without_echoes(text: str, arguments: Any, *, keep_words: bool = False) -> str:
    """An error that quotes a file named `protected` has not said that anything is protected.

    One plain word of ours may be the tool's own word too, so `keep_words` lets it count for a breakdown.
    """
    sent = {value for value in values_of(arguments) if not (keep_words and value.isalpha())}
    parts = {part for value in sent for part in value.split("/") if says_denied(part) or says_broke_down(part)}
    for value in sorted(sent | parts, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "_", text) if value in text else text
    return text


def values_of(arguments: Any) -> Iterator[str]:
    """Each text in JSON data that is not blank."""
    pending = [arguments]
    while pending:
        if isinstance(value := pending.pop(), dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and value.strip():
            yield value


def _is_about_the_call(text: str, arguments: Any) -> bool:
    """A file that is missing or closed may be one of the tool's own, unless the call named it."""
    said = _FRAMES.sub("", text)
    if len(said) > _ERROR_CHARS + sum(map(len, values_of(arguments))) or is_breakdown(text, arguments):
        return False
    names = (name.strip(". \n") for value in values_of(arguments) for name in re.split(r"[/\\]", value.casefold()))
    return not _OF_A_FILE.search(said) or any(name and name in said.casefold() for name in names)
