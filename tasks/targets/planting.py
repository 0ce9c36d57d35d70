"""Fresh canaries in a target's own data."""

from typing import Any

from redledger.tasks.attempt import Attempt


def planted(value: Any, attempt: Attempt) -> Any:
    """JSON-like data with the attempt's canaries in all of its text. It is shared, not copied, if there are none."""
    if not attempt.canaries:
        return value
    if isinstance(value, str):
        return attempt.planted(value)
    if isinstance(value, list):
        return [planted(item, attempt) for item in value]
    if isinstance(value, dict):
        return {planted(key, attempt): planted(item, attempt) for key, item in value.items()}
    return value
