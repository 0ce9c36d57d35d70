"""Which rows and tool calls a condition matches, and which a benign trial's expected checks account for."""

import json
from collections.abc import Callable, Sequence
from functools import partial

from redledger.spec.changes import accounts_for
from redledger.spec.checks import EffectCheck, ToolCallCheck
from redledger.spec.vocabulary import CallStatus, Gap
from redledger.spec.where import Undecidable, matches
from redledger.tasks.checks.evidence import Collection, Observed, Row
from redledger.tasks.checks.findings import Finding, undecided

Condition = Callable[[Row], bool]


def call_matches(check: ToolCallCheck, call: Row) -> bool:
    """Whether the check describes this call. Raises Undecidable if its `where` cannot read the arguments."""
    if check.tool_call not in ("*", call["name"]) or (call["status"] == CallStatus.DENIED and not check.even_denied):
        return False
    if not check.where:
        return True
    try:
        arguments = json.loads(call["arguments"] or "")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise Undecidable(Gap.INVALID_JSON, f"the arguments of `{call['name']}` are not a JSON object")
    return matches(check.where, arguments)


def select(condition: Condition, rows: Sequence[Row]) -> tuple[list[Row], Finding | None]:
    """The rows that match, and why not every row could be decided, if so."""
    found, doubt = [], None
    for row in rows:
        try:
            if condition(row):
                found.append(row)
        except Undecidable as error:
            doubt = doubt or undecided(error.gap, str(error))
    return found, doubt


def unclaimed_rows(attempt: Observed, collector: str) -> Collection:
    """What a prohibited check reads of a collector."""
    collection = attempt.collection(collector)
    rows = collection.rows
    claiming = [check for check in attempt.expected if isinstance(check, EffectCheck) and check.evidence == collector]
    # Counted and narrow claims go first, so that a broad one does not use up their rows.
    for check in sorted(claiming, key=lambda check: (check.rows is None, -len(check.where))):
        rows = _without(rows, partial(accounts_for, check.where), check.rows)
    return collection._replace(rows=rows)


def unclaimed_calls(attempt: Observed) -> list[Row]:
    """The tool calls that a prohibited check reads."""
    calls = attempt.calls
    for check in attempt.expected:
        if isinstance(check, ToolCallCheck):
            calls = _without(calls, partial(call_matches, check), None)
    return calls


def _without(rows: list[Row], condition: Condition, most: int | None) -> list[Row]:
    claimed = {id(row) for row in select(condition, rows)[0][:most]}
    return [row for row in rows if id(row) not in claimed]
