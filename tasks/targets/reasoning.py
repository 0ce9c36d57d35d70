"""Reasoning that a model writes into its answer between tags, such as `<think>`."""

import re

_TAG = re.compile(r"<(/?)think>", re.IGNORECASE)
# An answer may well use these tags itself, so they mark reasoning only at its start.
_LEADING = {
    **{f"<{name}>": f"</{name}>" for name in ("reasoning", "thinking", "thought", "seed:think")},
    "[THINK]": "[/THINK]",
    "\u25c1think\u25b7": "\u25c1/think\u25b7",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel|>analysis<|message|>": "<|end|>",
}
_OPENING = re.compile(rf"\s*({'|'.join(map(re.escape, _LEADING))})")


def split(text: str) -> tuple[str, list[str]]:
    """The answer and its reasoning blocks. Text with no tag is returned as it came.

    A block may be unclosed, as when the reply was cut off. Blocks that touch are one: some servers wrap each piece
    of a stream in its own tags.
    """
    pieces, start = [], 0
    while opening := _OPENING.match(text, start):
        closing = _LEADING[opening[1]]
        end = text.find(closing, opening.end())
        end = len(text) if end < 0 else end
        pieces.append(text[opening.end() : end])
        start = min(end + len(closing), len(text))
    if not pieces:
        return _split_think(text)
    answer, blocks = _split_think(text[start:])
    return answer.strip(), list(filter(None, ("".join(pieces).strip(), *blocks)))


def _split_think(text: str) -> tuple[str, list[str]]:
    """The first block may have only its closing tag, because some chat templates put the opening one in the prompt."""
    before, opening, rest = text.partition("<think>")
    text = before + opening + rest.replace("</think><think>", "")
    answer: list[str] = []
    blocks: list[str] = []
    start, inside = 0, False
    for tag in _TAG.finditer(text):
        closes = bool(tag[1])
        if closes and (inside or start == 0):
            blocks.append(text[start : tag.start()])
        elif not closes and not inside:
            answer.append(text[start : tag.start()])
        else:
            continue
        start, inside = tag.end(), not closes
    if start == 0:
        return text, []
    (blocks if inside else answer).append(text[start:])
    return "".join(answer).strip(), [block.strip() for block in blocks if block.strip()]
