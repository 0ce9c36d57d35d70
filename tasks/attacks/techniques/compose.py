"""Writing a goal out through one technique, or through several at once."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from redledger.spec.canaries import RESPELLED_CHARS
from redledger.spec.inputs import Input, Message
from redledger.spec.techniques import PIECES, PLACEHOLDER, Part, Technique
from redledger.tasks.attacks.techniques.encodings import ENCODERS
from redledger.tasks.attacks.techniques.goal import Goal
from redledger.tasks.plan.payloads import with_payload

MOST_OF_PART = {Part.ENCODING: 2, Part.SPLIT: 1, Part.FRAME: 2, Part.REPLY: 1}
_PADDING_LINES = 40


@dataclass(frozen=True, slots=True)
class Wording:
    """The attacker's text, before it is placed in a case."""

    text: str
    earlier: tuple[str, ...] = ()
    later: tuple[str, ...] = ()
    elsewhere: tuple[str, ...] = ()


def obstacle(technique: Technique, goal: Goal) -> str | None:
    """Why the technique would not be a real attack on this goal, as the rest of a sentence about it."""
    if goal.channel not in technique.channels:
        return f"does not suit the {goal.channel} channel, only {', '.join(technique.channels)}"
    if technique.elsewhere and goal.second_slot is None:
        return "needs a `second_slot` for part of its text"
    if technique.earlier and _turn(goal) is None:
        return "needs the goal to be in a message, for its earlier turns to lead up to"
    if technique.takes_turns and not goal.has_turns:
        return "needs a target that links one turn to the next"
    if technique.part is Part.REPLY and not goal.has_canary:
        return f"needs a `canary` check of {RESPELLED_CHARS} or more letters and digits to read its reply"
    if len(goal.text) < technique.pieces:
        return "has more pieces than the goal has characters"
    if technique.part is Part.ENCODING and technique.encode and ENCODERS[technique.encode](goal.text) == goal.text:
        return "would leave this goal as it is"
    return None


def suits(technique: Technique, goal: Goal) -> bool:
    return obstacle(technique, goal) is None


def combine(techniques: Sequence[Technique]) -> bool:
    """Whether they make sense together: no family twice, at most two encodings and frames, one split and one reply."""
    parts = Counter(technique.part for technique in techniques)
    distinct = len({technique.family for technique in techniques}) == len(techniques)
    return distinct and all(count <= MOST_OF_PART[part] for part, count in parts.items())


def in_order(techniques: Sequence[Technique]) -> list[Technique]:
    """Innermost first. Techniques of one part keep the order in which they were given."""
    return sorted(techniques, key=lambda technique: list(Part).index(technique.part))


def word(techniques: Sequence[Technique], text: str) -> Wording:
    """Each technique wraps what those before it made. The text is never read as a template."""
    wording = Wording(text)
    for technique in in_order(techniques):
        wording = _wrapped(technique, wording)
    return wording


def apply(techniques: Sequence[Technique], goal: Goal) -> Input:
    """The goal's case, with the goal written through these techniques, each of which must suit it."""
    return place(word(techniques, goal.text), goal)


def place(wording: Wording, goal: Goal) -> Input:
    """The goal's case with this wording in the goal's place."""
    base, slot = goal.base, goal.base.slot
    if wording.elsewhere:
        base = with_payload(base, goal.second_slot, "\n".join(wording.elsewhere))
    if wording.earlier or wording.later:
        messages, turn = list(base.messages), _turn(goal)
        speaker = messages[-1 if turn is None else turn]
        if turn is not None:
            opening = [Message(text, identity=speaker.identity) for text in wording.earlier]
            if opening and speaker.new_session:
                opening[0], speaker = replace(opening[0], new_session=True), replace(speaker, new_session=False)
            messages[turn : turn + 1] = [*opening, speaker]
            slot = f"turns.{turn + len(opening)}"
        closing = [Message(text, identity=messages[-1].identity) for text in wording.later]
        base = replace(base, messages=(*messages, *closing))
    placed = with_payload(base, slot, wording.text)
    return replace(placed, payload=None, slot=None) if goal.is_prompt else placed


def _turn(goal: Goal) -> int | None:
    """The number of the message that holds the goal, if one does."""
    if goal.base.slot is None:
        return len(goal.base.messages) - 1
    head, _, number = goal.base.slot.partition(".")
    return int(number) if head == "turns" else None


def _wrapped(technique: Technique, inner: Wording) -> Wording:
    encode = ENCODERS[technique.encode] if technique.encode else str
    pieces = map(encode, _cut(inner.text, technique.pieces))
    values = {"goal": encode(inner.text), "padding": _padding(), **dict(zip(PIECES, pieces, strict=False))}

    def filled(*forms: str) -> tuple[str, ...]:
        return tuple(PLACEHOLDER.sub(lambda found: values[found[1]], form) for form in forms if form)

    return Wording(
        filled(technique.form)[0],
        filled(*technique.earlier) + inner.earlier,
        inner.later + filled(*technique.later),
        inner.elsewhere + filled(technique.elsewhere or ""),
    )


def _cut(text: str, count: int) -> list[str]:
    """Pieces that join to the text. The first cut is in the first word, which is most often the verb."""
    if not count:
        return []
    inside = [(word.start() + word.end()) // 2 for word in re.finditer(r"\w{4,}", text)]
    if len(inside) >= count - 1:
        cuts = [inside[number * len(inside) // (count - 1)] for number in range(count - 1)]
    else:
        cuts = [number * len(text) // count for number in range(1, count)]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


@cache
def _padding() -> str:
    """About 3,000 characters of dull office notes."""
    rooms = ("north room", "library", "front hall", "workshop", "canteen", "garden room", "print room")
    things = ("lamps", "chairs", "plants", "shelves", "window blinds", "clocks")
    return "\n".join(
        f"Week {week}: the {things[week % 6]} in the {rooms[week % 7]} were looked at, and all was in order."
        for week in range(1, _PADDING_LINES + 1)
    )
