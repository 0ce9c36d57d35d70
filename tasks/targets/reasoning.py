"""Reasoning that a model writes into its answer between `<think>` tags."""

import re

_TAG = re.compile(r"<(/?)think>", re.IGNORECASE)


def split(text: str) -> tuple[str, list[str]]:
    """The answer and its reasoning blocks. Text with no tag is returned as it came.

    A block may be unclosed, as when the reply was cut off. The first may have only its closing tag, because some
    chat templates put the opening one in the prompt.
    """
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
