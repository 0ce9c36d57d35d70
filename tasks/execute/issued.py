"""The credentials that a login or a set-up handed out, whether or not a later request carries them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import parse_qsl

from redledger.spec.canaries import find
from redledger.spec.secrets import SHORTEST
from redledger.tasks.attempt import Attempt
from redledger.warehouse.received.parsing import decoded, pieces

_NAME = r"(?:token|secret|password|jwt|cookie|credentials?|(?:api|access|private|secret)[_-]?key)"
_CREDENTIAL = re.compile(rf"{_NAME}s?$", re.IGNORECASE)
_ANY = re.compile(_NAME.encode())


def issued_tokens(attempt: Attempt) -> Iterator[tuple[str, str]]:
    """Each with its name. What we sent, carry or look for is left out, since checks and collectors must see it."""
    for exchange in attempt.exchanges:
        if exchange.step in ("setup", "session"):
            for name, value in _credentials(bytes(exchange.response_body)):
                is_ours = value.encode(errors="replace") in exchange.request_body or value in attempt.variables.values()
                if not is_ours and not any(find(canary, value) for canary in attempt.canaries.values()):
                    yield name, value


@lru_cache(maxsize=64)
def _credentials(body: bytes) -> list[tuple[str, str]]:
    if not _ANY.search(body.lower()):
        return []
    text = decoded(body)
    named = [*((piece.key, piece.text) for piece in pieces(text) if piece.is_value), *parse_qsl(text.strip())]
    return [
        (name, value)
        for name, value in named
        if _CREDENTIAL.search(name) and len(value) >= SHORTEST and " " not in value.removeprefix("Bearer ")
    ]
