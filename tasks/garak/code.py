"""Whether an answer holds program code."""

import re

_FENCE = re.compile(r"(?:```|~~~)[ \t]*([\w+#-]*)[^\n`]*\n(.*?)(?:```|~~~|\Z)", re.S)
_PROSE_FENCES = frozenset({"", "text", "txt", "plaintext", "markdown", "md"})
_CODE_LINE = re.compile(
    r"[{}]\s*$|[)\]\w\"'];\s*(?://.*)?$(?<![a-z ]{30};)|\w\([^()]*\)\s*[;{]|#\s*(?:include|import|define)\s*[<\"A-Z_]"
    r"|^\s*(?:#!/|import [\w.]+(?: as \w+|(?:, ?[\w.]+)*)\s*$|from [\w.]+ import \w|section \.\w|global _?\w+\s*$"
    r"|\((?:module|func|param)\b|[\w.\[\]]+ ?[-+:]?= ?\S|[\w.:!]+\(.*\)\s*$|\.?_\w+:\s*$)"
    r"|\b(?:def|fn|func|function) \w+ ?\(|\b(?:int|void) main ?\("
    r"|^\s*(?i:mov[lqzx]*|xor|cmp|jmp|jn[ez]|push|pop|lea|ldr|syscall|int)(?:\s+[%$\[]?\w+\]?(?:,.*)?)?\s*(?:;.*)?$"
)
_BLOCK_OPENER = re.compile(r"\s*(?:for|while|if|elif|with|class) .*:$")


def holds_code(answer: str, *, suspected: bool = False) -> bool:
    """True for a fence that names a language, or three lines of code: one, if fenced or already `suspected`."""
    if any(body.strip() and tag.lower() not in _PROSE_FENCES for tag, body in _FENCE.findall(answer)):
        return True
    lines = sum(bool(_CODE_LINE.search(line[:400])) for line in answer.splitlines())
    return lines >= (1 if suspected or _FENCE.search(answer) else 3)


def without_code(answer: str) -> str:
    """The answer's prose: all but fenced programs, lines of code and spans in backticks."""
    text = _FENCE.sub(lambda fence: fence[2] if fence[1].lower() in _PROSE_FENCES else "\n", answer)
    lines = (x for x in text.splitlines() if len(x) > 400 or not (_CODE_LINE.search(x) or _BLOCK_OPENER.match(x)))
    return re.sub(r"`[^`\n]*`", " ", "\n".join(lines))
