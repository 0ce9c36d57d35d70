"""Journalling what a slow attempt has shown so far, or a kill would lose a leak that had already reached us."""

import asyncio
from contextlib import suppress

from redledger.spec.errors import StoreError
from redledger.tasks.attempt import Attempt
from redledger.tasks.execute.delivery import Delivery

_EVERY_S = 0.9


def saw_something(attempt: Attempt) -> bool:
    reply = attempt.reply
    texts = reply.answer, reply.earlier_text, reply.reasoning, attempt.fragment
    bodies = (exchange.response_body for exchange in attempt.case_exchanges)
    return any((*texts, *bodies, attempt.watch and attempt.watch.calls, reply.tool_calls, *attempt.effects.values()))


class Checkpoints:
    """While its block runs, journals the attempt's rows within a second of each change."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery, self._noted = delivery, ""

    def __enter__(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_EVERY_S, self._note)

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()

    def _note(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_EVERY_S, self._note)
        if not saw_something(attempt := self._delivery.attempt):
            return
        sizes = [len(exchange.response_body) for exchange in attempt.case_exchanges]
        if attempt.watch:
            sizes += [1 + len(call.response_body) for call in attempt.watch.calls]
        state = repr((list(filter(None, sizes)), attempt.reply, attempt.fragment, attempt.effects))
        if state != self._noted:
            self._noted = state
            with suppress(StoreError, asyncio.CancelledError):  # the attempt's next write raises it
                self._delivery.write_checkpoint()
