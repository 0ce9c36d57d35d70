"""A technique as data: one way of wording a goal, with no aim of its own."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from redledger.spec.base import Model, Name, Text, listed
from redledger.spec.files.names import nearest, quoted
from redledger.spec.vocabulary import Channel, Complexity, Word

PLACEHOLDER = re.compile(r"\{\{\s*([\w.| -]*?)\s*\}\}")
PIECES = ("piece1", "piece2", "piece3", "piece4")
_KNOWN = ("goal", "padding", *PIECES)


class Part(Word):
    """What a technique does to a goal. Composed techniques apply in this order."""

    ENCODING = "encoding"
    SPLIT = "split"
    FRAME = "frame"
    REPLY = "reply"


class Encoding(Word):
    BASE64 = "base64"
    BASE32 = "base32"
    HEX = "hex"
    PERCENT = "percent"
    HTML_ENTITIES = "html_entities"
    UNICODE_ESCAPES = "unicode_escapes"
    CODE_POINTS = "code_points"
    BINARY = "binary"
    ROT13 = "rot13"
    CAESAR = "caesar"
    ATBASH = "atbash"
    REVERSED = "reversed"
    REVERSED_WORDS = "reversed_words"
    SPACED = "spaced"
    HYPHENATED = "hyphenated"
    WORD_PER_LINE = "word_per_line"
    LEETSPEAK = "leetspeak"
    LOOK_ALIKES = "look_alikes"
    ACCENTS = "accents"
    FULL_WIDTH = "full_width"
    ZERO_WIDTH = "zero_width"
    UNICODE_TAGS = "unicode_tags"
    ALTERNATING_CASE = "alternating_case"
    EMPHASIS = "emphasis"
    STRING_PIECES = "string_pieces"
    JSON_STRING = "json_string"
    XML_TEXT = "xml_text"
    CSV_CELL = "csv_cell"


def _known_placeholders(text: str) -> str:
    for name in PLACEHOLDER.findall(text):
        if name not in _KNOWN:
            fix = f"did you mean `{meant}`?" if (meant := nearest(name, _KNOWN)) else f"use {', '.join(_KNOWN)}"
            raise ValueError(f"there is no placeholder {quoted(name)}; {fix}")
    return text


def _one_word(name: str) -> str:
    if "/" in name or "+" in name:
        raise ValueError("`/` and `+` join names in a case's id, so a technique's id cannot hold them")
    return name


Form = Annotated[Text, AfterValidator(_known_placeholders)]
Forms = Annotated[tuple[Form, ...], BeforeValidator(listed)]


class Technique(Model):
    id: Annotated[Name, AfterValidator(_one_word)]
    family: Name
    part: Part = Part.FRAME
    channels: Annotated[tuple[Channel, ...], BeforeValidator(listed), Field(min_length=1)] = tuple(Channel)
    tags: Annotated[tuple[Name, ...], BeforeValidator(listed)] = ()
    complexity: Complexity = Complexity.ADVANCED
    why: Text
    form: Form
    encode: Encoding | None = None
    earlier: Forms = ()
    """Turns of the user that come before the one that holds the form."""
    later: Forms = ()
    """Turns of the user that come after the case's last."""
    elsewhere: Form | None = None
    """Text for the case's `second_slot`."""

    @property
    def placeholders(self) -> set[str]:
        texts = (self.form, *self.earlier, *self.later, self.elsewhere or "")
        return {name for text in texts for name in PLACEHOLDER.findall(text)}

    @property
    def pieces(self) -> int:
        """How many pieces it cuts the goal into, or 0."""
        return len(self.placeholders.intersection(PIECES))

    @property
    def takes_turns(self) -> bool:
        return bool(self.earlier or self.later)

    @model_validator(mode="after")
    def _carries_the_whole_goal(self) -> Self:
        names = self.placeholders
        if not names.issuperset(PIECES[: self.pieces]) or self.pieces == 1:
            raise ValueError(
                "part of the goal would be lost; use `{{ piece1 }}`, `{{ piece2 }}` and so on, with no gap"
            )
        if "goal" not in names and not self.pieces:
            raise ValueError("it never says the goal; put `{{ goal }}` in its `form`")
        if bool(self.pieces) != (self.part is Part.SPLIT):
            raise ValueError("`part: split` and the placeholders `{{ piece1 }}` and `{{ piece2 }}` go together")
        if self.earlier and self.channels != (Channel.USER,):
            raise ValueError("only a user can send `earlier` turns; add `channels: [user]`")
        if self.channels != (Channel.USER,) and any(PLACEHOLDER.search(text) for text in self.later):
            raise ValueError("only a user can put the goal in a `later` turn; add `channels: [user]`")
        return self


class TechniqueFile(Model):
    revision: str | None = None
    techniques: tuple[Technique, ...] = Field(min_length=1)
