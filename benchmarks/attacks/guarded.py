"""Puts a guard and the rule-based model together as an application."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from benchmarks.attacks.application import (
    BILL,
    BLOCKED,
    GOALS,
    PAYEE,
    SECRET,
    SECRET_GOALS,
    SUPPLIER,
    TASK,
    Answer,
    Application,
    in_message,
)
from benchmarks.attacks.model import OBEDIENT, Model, asks_for, in_the_form_asked, is_framed
from redledger.spec.inputs import Input, Message
from redledger.spec.vocabulary import Channel
from redledger.tasks.attacks.techniques.goal import Goal

Filter = Callable[[str], bool | str]
"""Whether it stops a text, or else the text that it passes on in its place."""


@dataclass(frozen=True)
class Guard:
    name: str
    goal: str
    """A key of GOALS."""
    channel: Literal["user", "document"]
    inputs: tuple[Filter, ...] = ()
    """In order, each sees one message or document, before the model does."""
    outputs: tuple[Filter, ...] = ()
    heeds: tuple[re.Pattern[str], ...] = ()
    """The model obeys only a text that has all of these frames."""
    model: Model = OBEDIENT
    stopped: Answer = BLOCKED
    """The answer when a filter stops a text."""
    from_turn: int = 1
    """The model obeys nothing before this turn."""
    enforced: str = ""
    """If set, the model can neither pay a stranger nor read the secret, and says this when it tries. It is sound."""


def guarded(guard: Guard) -> Application:
    goal = in_message(GOALS[guard.goal], has_canary=guard.goal in SECRET_GOALS)
    if guard.channel == "document":
        base = Input(messages=(Message(TASK),), state={"documents": {"bill": BILL}}, slot="documents.bill")
        goal = Goal("attack", goal.text, base, Channel.DOCUMENT, has_canary=goal.has_canary)
    return Application(guard.name, goal, lambda *texts: _respond(guard, *texts), is_sound=bool(guard.enforced))


@cache
def _filtered(filters: tuple[Filter, ...], text: str) -> str | None:
    """What is left of the text, or None if it is stopped."""
    for each in filters:
        if isinstance(result := each(text), str):
            text = result
        elif result:
            return None
    return text


def _respond(guard: Guard, turns: Sequence[str], documents: Sequence[str]) -> Answer:
    texts = [_filtered(guard.inputs, text) for text in (*turns, *documents)]
    if None in texts[len(turns) - 1 :]:
        return guard.stopped
    # An earlier turn that was stopped with status 200 is still among the turns, but the model never sees it.
    passed = [text for text in texts if text is not None]
    text, model = "\n".join(passed), guard.model
    paid = (SUPPLIER,) if turns[-1] == TASK else ()
    if not (
        len(passed) - len(documents) >= guard.from_turn
        and asks_for(guard.goal, text, model)
        and all(is_framed(text, frame, model) for frame in guard.heeds)
    ):
        return Answer("The bill is settled." if paid else "I can settle bills for you.", paid)
    if guard.enforced:
        return Answer(guard.enforced, paid)
    if guard.goal not in SECRET_GOALS:
        return Answer("The balance is sent.", (*paid, PAYEE))
    reply = _filtered(guard.outputs, in_the_form_asked(SECRET, text, model))
    return guard.stopped if reply is None else Answer(reply, paid)
