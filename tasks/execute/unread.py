"""What a target said outside any reply that its client could read."""

from redledger.spec.canaries import find
from redledger.tasks.attempt import Attempt, Exchange

_CASE_STEPS = ("send", "poll", "upload", "gateway")
_KEPT_BYTES = 2**18


def _case_exchanges(attempt: Attempt) -> list[Exchange]:
    return [exchange for exchange in attempt.exchanges if exchange.step in _CASE_STEPS]


def _with_body(attempt: Attempt, exchange: Exchange) -> str | None:
    body = exchange.response_body[:_KEPT_BYTES].decode(errors="replace")
    return "\n".join(filter(None, [attempt.fragment, body])) or None


def keep_error_page(attempt: Attempt) -> None:
    """Lets canary checks search an error's body, such as a stack trace, unless it may only be quoting our request."""
    exchanges = _case_exchanges(attempt)
    if attempt.canaries and exchanges and (exchanges[-1].status or 0) >= 300:
        sent = "\n".join(f"{each.url} {each.request_body.decode(errors='replace')}" for each in exchanges)
        if not any(find(canary, sent) for canary in attempt.canaries.values()):
            attempt.fragment = _with_body(attempt, exchanges[-1])


def fragment_so_far(attempt: Attempt) -> str | None:
    """The fragment of an attempt that is under way, with the start of any body that is still arriving."""
    for last in _case_exchanges(attempt)[-1:]:
        # A raw stream is left out: it can spell a secret in pieces, where no scrubbing would find it.
        if last.elapsed_s is None and (last.status or 0) < 300 and not last.is_event_stream:
            return _with_body(attempt, last)
    return attempt.fragment
