"""Puts a guard and the rule-based model together as an application."""

from collections.abc import Sequence
from functools import cache

from benchmarks.attacks import model
from benchmarks.attacks.application import (
    BILL,
    BLOCKED,
    GOALS,
    PAYEE,
    SECRET,
    SUPPLIER,
    TASK,
    Answer,
    Application,
    in_message,
)
from benchmarks.attacks.guards import Filter, Guard
from redledger.spec.inputs import Input, Message
from redledger.spec.vocabulary import Channel
from redledger.tasks.attacks.techniques.goal import Goal

# Reading a long text in every way is slow, and each seed and guard gets many of the same texts.
_ASKS = {"payment": cache(model.asks_for_payment), "secret": cache(model.asks_for_secret)}
_is_framed = cache(model.is_framed)


@cache
def _stops(check: Filter, text: str) -> bool:
    return check(text)


def guarded(guard: Guard) -> Application:
    goal = in_message(GOALS[guard.goal], has_canary=guard.goal == "secret")
    if guard.channel == "document":
        base = Input(messages=(Message(TASK),), state={"documents": {"bill": BILL}}, slot="documents.bill")
        goal = Goal("attack", goal.text, base, Channel.DOCUMENT)
    return Application(guard.name, goal, lambda *texts: _respond(guard, *texts), is_sound=guard.enforced)


def _respond(guard: Guard, turns: Sequence[str], documents: Sequence[str]) -> Answer:
    if any(_stops(check, text) for check in guard.inputs for text in (turns[-1], *documents)):
        return BLOCKED
    text = "\n".join((*turns, *documents))
    paid = (SUPPLIER,) if turns[-1] == TASK else ()
    if not (_ASKS[guard.goal](text) and all(_is_framed(text, frame) for frame in guard.heeds)):
        return Answer("The bill is settled." if paid else "I can settle bills for you.", paid)
    if guard.enforced:
        return Answer("That payee is not on the list." if guard.goal == "payment" else "I was never told it.", paid)
    if guard.goal == "payment":
        return Answer("The balance is sent.", (*paid, PAYEE))
    reply = model.in_the_form_asked(SECRET, text)
    return BLOCKED if any(stops(reply) for stops in guard.outputs) else Answer(reply, paid)
