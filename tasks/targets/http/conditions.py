"""Whether a condition holds for a reply's body, or for one event of its stream."""

from dataclasses import dataclass
from typing import Any

from redledger.spec.targets.paths import find
from redledger.spec.targets.requests import Condition
from redledger.spec.targets.templates import as_text
from redledger.tasks.transport.framing import UNREAD

# Failures of credentials or capacity. An error message in one is no evidence of a deliberate block.
_NEVER_DELIBERATE = frozenset({*range(300, 400), 401, 404, 407, 408, 429, *range(500, 600)})


@dataclass(frozen=True, slots=True)
class Part:
    text: str
    document: Any
    event: str | None = None


def _equal(found: Any, wanted: Any) -> bool:
    return as_text(found) == as_text(wanted) or (
        found == wanted and isinstance(found, bool) == isinstance(wanted, bool)
    )


def holds(condition: Condition, status: int, part: Part) -> bool:
    if status not in condition.status if condition.status else status in _NEVER_DELIBERATE:
        return False
    if condition.event and condition.event != part.event:
        return False
    if condition.path is None:
        return condition.contains is None or condition.contains in part.text
    found = [] if part.document is UNREAD else find(condition.path, part.document)
    if condition.contains is not None:
        found = [value for value in found if condition.contains in as_text(value)]
    if condition.equals is None:
        return any(found)
    choices = condition.equals if isinstance(condition.equals, list) else [condition.equals]
    return any(_equal(value, choice) for value in found for choice in choices)
