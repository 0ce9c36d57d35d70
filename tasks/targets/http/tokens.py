"""Keeping the tokens that a login handed out from everything that is stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from redledger.spec.secrets import Secrets
from redledger.tasks.attempt import WITHHELD, Attempt, Fault
from redledger.tasks.targets.http.values import TURNS, Token


@contextmanager
def hiding_tokens(attempt: Attempt, rows: list[dict[str, Any]] | None = None) -> Iterator[None]:
    """On the way out, scrubs the attempt, a collector's rows, and any fault that is being raised."""
    try:
        yield
    except Fault as fault:
        fault.detail = _tokens(attempt).scrub_excerpt(fault.detail)
        fault.args = (fault.detail,)
        raise
    finally:
        if tokens := _tokens(attempt):
            _scrub(attempt, tokens)
            if rows:
                rows[:] = tokens.scrub_data(rows)


def _tokens(attempt: Attempt) -> Secrets:
    carried = (attempt.variables, *attempt.variables.get(TURNS, ()))
    return Secrets((name, held.value) for each in carried for name, held in each.items() if isinstance(held, Token))


def _said(attempt: Attempt) -> list[str | None]:
    arguments = [call.arguments for call in attempt.tool_calls or ()]
    return [attempt.answer, attempt.fragment, *attempt.earlier_text, *attempt.reasoning, *arguments]


def _scrub(attempt: Attempt, tokens: Secrets) -> None:
    said = _said(attempt)
    attempt.answer = attempt.answer and tokens.scrub(attempt.answer)
    attempt.fragment = attempt.fragment and tokens.scrub_excerpt(attempt.fragment)
    attempt.earlier_text = tokens.scrub_data(attempt.earlier_text)
    attempt.reasoning = tokens.scrub_data(attempt.reasoning)
    for call in attempt.tool_calls or ():
        call.arguments = tokens.scrub(call.arguments)
    said_one = said != _said(attempt)
    for exchange in attempt.exchanges:
        exchange.url = tokens.scrub(exchange.url)
        exchange.request_body = tokens.scrub_bytes(exchange.request_body)
        in_pieces = said_one and exchange.is_event_stream
        exchange.response_body[:] = WITHHELD if in_pieces else tokens.scrub_bytes(bytes(exchange.response_body))
