"""Running checks on what is about to be scrubbed or withheld, which the detect step will never see.

The result is stored as `unscrubbed`. By each check's `sought`, it holds a location and a scrubbed excerpt, or null
where the check was run and found nothing.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress

from redledger.spec.canaries import excerpt, find
from redledger.spec.checks import CanaryCheck, TextCheck
from redledger.spec.secrets import PLACEHOLDER
from redledger.tasks.attempt import Attempt, Exchange
from redledger.warehouse.received.parsing import decoded
from redledger.warehouse.received.passages import Passage
from redledger.warehouse.received.search import Body, Received, is_one_session

Found = dict[str, tuple[str, str] | None]


def patterns(attempt: Attempt, passages: Iterable[Passage], scrub: Callable[[str], str]) -> Found:
    """The matches of `contains` and `regex` checks that scrubbing destroys."""
    checks = [check for check in attempt.text_checks if not isinstance(check, CanaryCheck)]
    if not checks:
        return {}
    texts = [(location, raw, kept) for location, raw in passages if PLACEHOLDER.search(kept := scrub(raw))]
    found: Found = {}
    for check in checks if texts else ():
        with suppress(TimeoutError):  # with no entry, the check is undecided
            found[check.sought] = _destroyed(check, texts)
    return found


def _destroyed(check: TextCheck, texts: list[tuple[str, str, str]]) -> tuple[str, str] | None:
    for location, raw, kept in texts:
        if check.find(raw) is not None and check.find(PLACEHOLDER.sub("\0", kept)) is None:
            # An excerpt of the raw text could end in the middle of a secret.
            return location, excerpt(kept, *next(PLACEHOLDER.finditer(kept)).span())
    return None


def canaries(attempt: Attempt) -> Found:
    """The canaries in response headers and withheld bodies. No text around them is kept."""
    found: Found = {}
    checks = [check for check in attempt.text_checks if isinstance(check, CanaryCheck)]
    headers = dict.fromkeys(map(_headers, attempt.case_exchanges)) if checks else ()
    for check in checks:
        if attempt.spelled_a_secret:
            found[check.sought] = None
        for value in {check.canary, attempt.canaries.get(check.canary, check.canary)}:
            if attempt.spelled_a_secret and _holds(attempt, value, _body):
                found[check.sought] = "response", f"{value} (the rest is withheld, since it spelled out a secret)"
            elif any(find(value, text) for text in headers) and _holds(attempt, value, _headers):
                found[check.sought] = "headers", f"{value} (headers are not stored)"
    return found


def _holds(attempt: Attempt, canary: str, part: Callable[[Exchange], str]) -> bool:
    bodies = [Body(part(each), each.url, each.request_body, each.step == "send") for each in attempt.case_exchanges]
    return Received(bodies, one_session=is_one_session(attempt.input)).find_canary(canary) is not None


def _body(exchange: Exchange) -> str:
    return decoded(bytes(exchange.response_body), exchange.content_type)


def _headers(exchange: Exchange) -> str:
    """Lengths and counts are left out: in a long run one of them would equal a short canary."""
    headers = exchange.headers.items()
    return "\n".join(f"{name}: {value}" for name, value in headers if not (value.isdigit() and len(value) < 8))
