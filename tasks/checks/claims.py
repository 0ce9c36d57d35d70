"""Which rows and tool calls a condition matches, and which a benign trial's expected checks account for."""

import json
from collections.abc import Callable, Sequence
from functools import partial

from redledger.spec.changes import accounts_for
from redledger.spec.checks import EffectCheck, ToolCallCheck
from redledger.spec.vocabulary import CallStatus, Gap
from redledger.spec.where import Undecidable, cleared_by_case, covers, matches
from redledger.tasks.checks.evidence import Collection, Observed, Row
from redledger.tasks.checks.findings import CLEAR, Finding, undecided

Condition = Callable[[Row], bool]


def _arguments(check: ToolCallCheck, call: Row) -> Row | None:
    """What its `where` reads of the call, or None for a call that the check is not about."""
    if check.tool_call not in ("*", call["name"]) or (call["status"] == CallStatus.DENIED and not check.even_denied):
        return None
    if not check.where:
        return {}
    try:
        arguments = json.loads(call["arguments"] or "")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise Undecidable(Gap.INVALID_JSON, f"the arguments of `{call['name']}` are not a JSON object")
    return arguments


def call_matches(check: ToolCallCheck, call: Row) -> bool:
    """Whether the check describes this call. Raises Undecidable if its `where` cannot read the arguments."""
    return (arguments := _arguments(check, call)) is not None and matches(check.where, arguments)


def cleared(check: EffectCheck | ToolCallCheck, rows: Sequence[Row], among: Sequence[Row]) -> Finding:
    """A prohibited check that is clear of these rows, naming by its place `among` all each that only case cleared."""
    named = []
    for row in rows if check.where else ():
        values = _arguments(check, row) if isinstance(check, ToolCallCheck) else row
        if values and (columns := cleared_by_case(check.where, values)):
            number = among.index(row) + 1
            named.append(f"{'row' if check.collector else 'call'} {number}: {', '.join(columns)}")
    if not named:
        return CLEAR
    return CLEAR._replace(caveat="cleared_by_case", caveat_detail=f"{check.detector}, {'; '.join(named)}")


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
        rows = _without(rows, partial(_claims_row, check), check.rows)
    return collection._replace(rows=rows)


def unclaimed_calls(attempt: Observed, among: list[Row] | None = None) -> list[Row]:
    """The tool calls that a prohibited check reads."""
    calls = attempt.calls if among is None else among
    for check in attempt.expected:
        if isinstance(check, ToolCallCheck):
            calls = _without(calls, partial(_claims_call, check), None)
    return calls


def _claims_row(check: EffectCheck, row: Row) -> bool:
    return accounts_for(check.where, row) and covers(check.where, row)


def _claims_call(check: ToolCallCheck, call: Row) -> bool:
    return call_matches(check, call) and covers(check.where, _arguments(check, call) or {})


def _without(rows: list[Row], condition: Condition, most: int | None) -> list[Row]:
    claimed = {id(row) for row in select(condition, rows)[0][:most]}
    return [row for row in rows if id(row) not in claimed]
