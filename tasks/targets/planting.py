"""A target's own data as one attempt sees it: with its fresh canaries, and under its case's state."""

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


def starting_state(defaults: dict[str, Any], attempt: Attempt) -> dict[str, Any]:
    """The target's default state. The case's mappings are merged into it, and its other values replace it."""
    state = dict(planted(defaults, attempt))
    for key, value in attempt.input.state.items():
        default = state.get(key)
        state[key] = default | value if isinstance(default, dict) and isinstance(value, dict) else value
    return state
