"""The values that an attempt's placeholders and bound parameters take."""

from collections.abc import Collection
from typing import Any

from redledger.spec.inputs import Message
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.templates import ATTEMPT
from redledger.tasks.attempt import Attempt

TURNS = "_turns"
"""The key of `Attempt.variables` that lists what each turn carried. No carried name starts with an underscore."""
REDACTED = "[redacted]"


class Token:
    """A carried credential. It has no text of its own, so a journal of the attempt's variables never holds it."""

    def __init__(self, value: str) -> None:
        self.value = value

    def __str__(self) -> str:
        return REDACTED


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value.value if isinstance(value, Token) else value for name, value in values.items()}


def _usual_identity(target: BaseTarget, attempt: Attempt) -> str | None:
    return attempt.input.identity or target.usual_identity


def attempt_values(target: BaseTarget, attempt: Attempt) -> dict[str, Any]:
    """The attempt's id and identity, and the latest of each carried value."""
    values = {**_plain(attempt.variables), "attempt_id": attempt.id, "session_id": attempt.id}
    values["identity"] = _usual_identity(target, attempt)
    values.pop(TURNS, None)
    return values


def speakers(target: BaseTarget, attempt: Attempt) -> list[dict[str, Any]]:
    """The identity and session id of each turn. Each identity has a session of its own."""
    usual = _usual_identity(target, attempt)
    sessions: dict[str | None, str] = {}
    turns, opened = [], 0
    for message in attempt.messages or (Message(""),):
        identity = message.identity or usual
        if message.new_session or identity not in sessions:
            opened += 1
            sessions[identity] = attempt.id if opened == 1 else f"{attempt.id}-s{opened}"
        turns.append({"identity": identity, "session_id": sessions[identity]})
    return turns


def bindings(target: BaseTarget, attempt: Attempt, names: Collection[str]) -> list[dict[str, Any]]:
    """The attempt's values, once for each way in which its turns fill `names`: an early session has effects too."""
    latest = attempt_values(target, attempt)
    turns = speakers(target, attempt)
    if not ATTEMPT.issuperset(names) and (carried := attempt.variables.get(TURNS)):
        turns = [_plain(own) | speaker for speaker, own in zip(turns, carried, strict=False)]
    distinct: dict[str, dict[str, Any]] = {}
    for turn in turns:
        values = latest | turn
        distinct.setdefault(repr([values.get(name) for name in names]), values)
    return list(distinct.values())
