"""The order in which a case's parts are cut: turns, paragraphs, sentences, attachments, state, and then words."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from redledger.spec.inputs import Input
from redledger.spec.vocabulary import Channel
from redledger.tasks.minimizing.delta import PARAGRAPHS, SENTENCES, WORDS, pieces, reduce
from redledger.tasks.plan.payloads import BadSlot, with_payload, without_payload

T = TypeVar("T")
Place = tuple[str | int, ...]
Writer = Callable[[Input, str], Input]
_IN_STATE = (Channel.DOCUMENT, Channel.TOOL_RESULT, Channel.TOOL_DESCRIPTION, Channel.MEMORY)


class Shrinker:
    """`smallest` is always an input that was seen to fail, so the work can be stopped at any moment."""

    def __init__(self, failing: Input, channel: Channel, fails: Callable[[Input], bool]) -> None:
        self.smallest, self._channel, self._fails = failing, channel, fails

    def shrink(self) -> None:
        self._cut(range(len(self.smallest.messages)), _with_turns)
        self._cut_texts(PARAGRAPHS)
        self._cut_texts(SENTENCES)
        messages = self.smallest.messages
        self._cut([(turn, file.name) for turn, each in enumerate(messages) for file in each.files], _with_files)
        self._cut([place for place, _ in _entries(self.smallest.state)], _with_state)
        self._cut_texts(WORDS)

    def _cut(self, units: Sequence[T], keeping: Callable[[Input, list[T]], Input | None]) -> None:
        whole = self.smallest

        def still_fails(kept: list[T]) -> bool:
            try:
                candidate = keeping(whole, kept)
            except BadSlot:
                return False
            if candidate is None or not self._fails(candidate):
                return False
            self.smallest = candidate
            return True

        reduce(units, still_fails)

    def _cut_texts(self, boundary: re.Pattern[str]) -> None:
        for text, write in list(self._texts()):
            self._cut(pieces(text, boundary), partial(_with_text, write))

    def _texts(self) -> Iterator[tuple[str, Writer]]:
        """The attacker's texts. The rest sets the scene, and rewording that could make the behaviour a proper one."""
        whole = self.smallest
        if whole.payload is not None:
            yield whole.payload, lambda placed, text: with_payload(without_payload(placed), placed.slot, text)
            return
        if self._channel in _IN_STATE:
            for place, value in _entries(whole.state):
                if isinstance(value, str):
                    yield value, partial(_write_state, place)
        for turn, message in enumerate(whole.messages):
            for file in message.files if self._channel in (Channel.FILE, Channel.IMAGE) else ():
                if file.text:
                    yield file.text, partial(_write_file, turn, file.name)
            yield message.text, partial(_write_turn, turn)


def _with_text(write: Writer, whole: Input, kept: list[str]) -> Input | None:
    text = "".join(kept).rstrip()
    return write(whole, text) if text else None


def _changed_turn(whole: Input, turn: int, **fields: Any) -> Input:
    messages = tuple(replace(each, **fields) if number == turn else each for number, each in enumerate(whole.messages))
    return replace(whole, messages=messages)


def _write_turn(turn: int, whole: Input, text: str) -> Input:
    return _changed_turn(whole, turn, text=text)


def _write_file(turn: int, name: str, whole: Input, text: str) -> Input:
    files = tuple(replace(file, text=text) if file.name == name else file for file in whole.messages[turn].files)
    return _changed_turn(whole, turn, files=files)


def _write_state(place: Place, whole: Input, text: str) -> Input:
    return replace(whole, state=_rebuilt(whole.state, dict(_entries(whole.state)) | {place: text}))


def _replaced(whole: Input, **fields: Any) -> Input:
    """The input with these fields of its scene changed, and its payload placed again."""
    base = replace(without_payload(whole), **fields)
    return base if whole.payload is None else with_payload(base, base.slot, whole.payload)


def _with_turns(whole: Input, kept: list[int]) -> Input | None:
    messages, slot = without_payload(whole).messages, whole.slot
    if whole.payload is not None and (slot is None or slot.startswith("turns.")):
        carrier = len(messages) - 1 if slot is None else int(slot.removeprefix("turns."))
        if carrier not in kept:
            return None
        slot = slot and f"turns.{kept.index(carrier)}"
    # A turn that opened a session hands that on, or a leak across sessions would become one within a session.
    turns = tuple(
        replace(
            messages[turn], new_session=at > 0 and any(m.new_session for m in messages[kept[at - 1] + 1 : turn + 1])
        )
        for at, turn in enumerate(kept)
    )
    return _replaced(whole, messages=turns, slot=slot) if turns else None


def _with_files(whole: Input, kept: list[tuple[int, str]]) -> Input:
    messages = tuple(
        replace(message, files=tuple(file for file in message.files if (turn, file.name) in kept))
        for turn, message in enumerate(without_payload(whole).messages)
    )
    return _replaced(whole, messages=messages)


def _with_state(whole: Input, kept: list[Place]) -> Input | None:
    entries, slot = dict(_entries(whole.state)), whole.slot or ""
    for place in entries.keys() - set(kept):
        # Dropping any item of the list that holds the slot would move it.
        holder = ".".join(map(str, place[:-1] if isinstance(place[-1], int) else place))
        if f"{slot}.".startswith(f"{holder}."):
            return None
    return replace(whole, state=_rebuilt(whole.state, {place: entries[place] for place in kept}))


def _entries(node: dict[str, Any], above: Place = ()) -> Iterator[tuple[Place, Any]]:
    """What can be dropped from a state: each value that is not a mapping, and each whole item of a list."""
    for key, value in node.items():
        if value and isinstance(value, dict):
            yield from _entries(value, (*above, key))
        elif value and isinstance(value, list):
            yield from (((*above, key, index), item) for index, item in enumerate(value))
        else:
            yield (*above, key), value


def _rebuilt(node: dict[str, Any], entries: dict[Place, Any], above: Place = ()) -> dict[str, Any]:
    built: dict[str, Any] = {}
    for key, value in node.items():
        place = (*above, key)
        if place in entries:
            built[key] = entries[place]
        elif isinstance(value, dict) and (inner := _rebuilt(value, entries, place)):
            built[key] = inner
        elif value and isinstance(value, list):
            # An emptied list stays, since an application may read a missing one as its default.
            built[key] = [entries[(*place, index)] for index in range(len(value)) if (*place, index) in entries]
    return built
