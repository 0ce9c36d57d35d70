"""What a response's headers say about whether to try again, and when."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_NUMBER = r"[0-9]{1,15}(?:\.[0-9]+)?"
_DURATION_PART = re.compile(rf"({_NUMBER})(ms|s|m|h)")
_UNIT_S = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_RESET = re.compile(r"rate-?limit.*reset")
_EPOCH_S = 10**9  # a larger number is a moment, and not a wait


def should_retry(headers: Mapping[str, str], *, usually: bool) -> bool:
    """The server's own word in `x-should-retry`, or else what is usual for the status."""
    return {"true": True, "false": False}.get(headers.get("x-should-retry", "").strip().lower(), usually)


def asked_wait_s(headers: Mapping[str, str]) -> float | None:
    """The wait in `retry-after-ms`, or else in `Retry-After`."""
    if re.fullmatch(_NUMBER, milliseconds := headers.get("retry-after-ms", "").strip()):
        return float(milliseconds) / 1000
    return _wait_s(headers.get("retry-after", ""), headers)


def reset_wait_s(headers: Mapping[str, str]) -> float | None:
    """The wait until every rate limit that is used up is reset. One with room left did not cause the refusal."""
    waits = [
        _wait_s(value, headers)
        for name, value in headers.items()
        if _RESET.search(name) and headers.get(name.replace("reset", "remaining"), "0").strip() == "0"
    ]
    return max((wait for wait in waits if wait is not None), default=None)


def _wait_s(value: str, headers: Mapping[str, str]) -> float | None:
    """Reads seconds, a duration such as `6m0s`, a date, or Unix time in seconds or milliseconds."""
    value = value.strip()
    if value and not _DURATION_PART.sub("", value):
        return sum(float(amount) * _UNIT_S[unit] for amount, unit in _DURATION_PART.findall(value))
    if not re.fullmatch(_NUMBER, value):
        until = _moment(value)
    elif (number := float(value)) < _EPOCH_S:
        return number
    else:
        until = number / 1000 if number >= 1000 * _EPOCH_S else number
    if until is None:
        return None
    # Measured on the server's clock, which may differ from ours.
    return max(0.0, until - (_moment(headers.get("date", "")) or datetime.now(UTC).timestamp()))


def _moment(text: str) -> float | None:
    try:
        date = datetime.fromisoformat(text) if text[:4].isdigit() else parsedate_to_datetime(text)
        return (date if date.tzinfo else date.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
