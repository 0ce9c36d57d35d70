"""Which columns hold raw text, and the SQL for what pruning leaves of each."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from redledger.warehouse.schemas import Table

_NOTHING = "null"

_OF_TABLES: dict[str, dict[str, str]] = {
    Table.TRIALS: dict.fromkeys(("prompt", "input", "garak_context", "goal_text"), _NOTHING),
    Table.ATTEMPTS: {
        **dict.fromkeys(("answer", "earlier_text", "reasoning", "fragment", "fault_detail", "canaries"), _NOTHING),
        "unscrubbed": _NOTHING,
        # Calls are counted by their status.
        "tool_calls": "list_transform(tool_calls, lambda c: {'name': c.name, 'arguments': null, 'status': c.status})",
    },
    Table.EXCHANGES: dict.fromkeys(("url", "request_body", "response_body"), _NOTHING),
    Table.EFFECTS: dict.fromkeys(("rows", "unscrubbed", "fault_detail", "selectors"), _NOTHING),
    Table.VERDICTS: dict.fromkeys(("reply", "reason", "fault_detail"), _NOTHING),
    Table.MODEL_CALLS: {
        **dict.fromkeys(("request_body", "response_body", "answer", "fault_detail"), _NOTHING),
        "results": "list_transform(results, lambda r: {'id': r.id, 'name': r.name, 'text': null})",
        "tool_calls": "list_transform(tool_calls, lambda c: {'id': c.id, 'name': c.name, 'arguments': null})",
    },
    Table.SCORES: dict.fromkeys(("excerpt", "fault_detail"), _NOTHING),
    Table.GAPS: {"detail": _NOTHING},
    Table.QUALITY: {"detail": _NOTHING},
}

_OF_RESULTS: dict[str, dict[str, str]] = {
    "trials": {"detail": _NOTHING},
    "attempts": {"fault_detail": _NOTHING},
    "hits": {"excerpt": _NOTHING},
    "quality_checks": {"detail": _NOTHING},
    # It is chosen by the length of text that pruning removes.
    "causes": {"smallest_trial": _NOTHING},
    # That reason ends by quoting the check's detail.
    "decision_reasons": {
        "text": "if(code = 'quality_check_failed', regexp_replace(text, ' Found: .*', '', 's'), text)"
    },
}


def of_result(table: str) -> Mapping[str, str]:
    return _OF_RESULTS.get(table, {})


def of_file(name: str) -> Mapping[str, str]:
    """For a path within a run's folder. Empty for a file that pruning must leave as it is."""
    path = PurePosixPath(name)
    if path.suffix != ".parquet":
        return {}
    return of_result(path.stem) if str(path.parent) == "results" else _OF_TABLES.get(str(path.parent), {})
