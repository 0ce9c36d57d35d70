"""Journalling what a slow attempt has shown so far, or a kill would lose a leak that had already reached us."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from redledger.spec.errors import StoreError
from redledger.tasks.attempt import Attempt
from redledger.tasks.execute.journal import Entry, Row, Unrecorded

_EVERY_S = 0.9


def saw_something(attempt: Attempt) -> bool:
    reply = attempt.reply
    texts = reply.answer, reply.earlier_text, reply.reasoning, attempt.fragment
    bodies = (exchange.response_body for exchange in attempt.case_exchanges)
    return any((*texts, *bodies, attempt.watch and attempt.watch.calls, reply.tool_calls, *attempt.effects.values()))


@contextmanager
def checkpoints(attempt: Attempt, journal: Unrecorded, as_interrupted: Callable[[], Row]) -> Iterator[None]:
    """Notes `as_interrupted()`, the attempt's rows of each table, within a second of each change."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def note(earlier: str) -> None:
        nonlocal timer
        sizes = [len(exchange.response_body) for exchange in attempt.case_exchanges]
        if attempt.watch:
            sizes += [1 + len(call.response_body) for call in attempt.watch.calls]
        state = repr((list(filter(None, sizes)), attempt.reply, attempt.fragment, attempt.effects))
        timer = loop.call_later(_EVERY_S, note, state)
        if state != earlier and saw_something(attempt):
            with suppress(StoreError, asyncio.CancelledError):  # the attempt's next write raises it
                journal.write(attempt.id, seen=as_interrupted())

    timer = loop.call_later(_EVERY_S, note, "")
    try:
        yield
    finally:
        timer.cancel()


def restore(entry: Entry, journal: Unrecorded, *, collected: bool) -> None:
    """Makes the last checkpoint the record of an attempt that was killed before its reply was journalled."""
    if "answer_state" not in entry.row and (seen := entry.notes.get("seen")):
        entry.row |= seen["row"]
        entry.exchanges += seen.get("exchanges", ())
        journal.write(entry.row["attempt_id"], **seen | {"row": entry.row}, collected=collected)
