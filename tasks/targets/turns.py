"""Keeping each reply of a conversation in its attempt."""

from redledger.spec.vocabulary import AnswerState
from redledger.tasks.attempt import Attempt
from redledger.tasks.targets import reasoning


def keep_text(attempt: Attempt, text: str | None) -> str:
    """Makes a reply's text the attempt's answer, with its reasoning and the answer before it kept apart."""
    answer, thoughts = reasoning.split(text or "")
    if attempt.answer:
        attempt.earlier_text.append(attempt.answer)
    attempt.answer = answer or None
    attempt.reasoning += thoughts
    return answer


def state_of(answer: str, *, called: bool) -> AnswerState:
    """The state of a reply that was neither cut off nor blocked."""
    return AnswerState.COMPLETE if called or answer.strip() else AnswerState.EMPTY


class Meter:
    """Adds up one kind of usage over an attempt's replies. One reply without it makes the total unknown."""

    def __init__(self) -> None:
        self._total: int | None = 0

    def add(self, amount: int | None) -> int | None:
        self._total = None if amount is None or self._total is None else self._total + amount
        return self._total
