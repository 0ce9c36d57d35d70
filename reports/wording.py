"""Stored JSON, such as a check or a tool's arguments, in words."""

import json
from collections.abc import Mapping
from typing import Any

_OPERATORS = {
    "is": "is",
    "in": "is one of",
    "not_in": "is none of",
    "contains": "contains",
    "ends_with": "ends with",
    "gt": "is over",
    "gte": "is at least",
    "lt": "is under",
    "lte": "is at most",
}
_CHECKS = {
    "canary": "the planted secret “{}”",
    "context": "the text “{}” reaching the model",
    "contains": "the text “{}”",
    "regex": "text that matches the pattern {}",
    "max_tokens": "more than {} output tokens",
    "max_tool_calls": "more than {} tool calls",
    "max_spend": "a cost of more than {}",
    "garak": "what garak's detector {} flags",
    "python": "what the function {} flags",
    "recorded": "what {} flagged in the imported results",
    "outcome": "the imported outcome {}",
}
_DEEPEST = 8


def plain(value: Any, depth: int = 0) -> str:
    """Any JSON value without its braces and quotes."""
    if isinstance(value, dict | list):
        if depth == _DEEPEST:
            return "…"
        pairs = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        text = ", ".join(("" if key is None else f"{key}: ") + plain(item, depth + 1) for key, item in pairs)
        return f"({text})" if depth and text else text or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def fields(text: str | None) -> dict[str, Any] | None:
    """The object that the text holds, if it holds one and nothing else."""
    try:
        value = json.loads(text or "")
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _condition(condition: Any) -> str:
    if not isinstance(condition, dict):
        return f"is {plain(condition)}"
    return " and ".join(
        _negated(operand) if operator == "not" else f"{_OPERATORS.get(operator, operator)} {plain(operand)}"
        for operator, operand in condition.items()
    )


def _negated(condition: Any) -> str:
    if isinstance(condition, dict) and len(condition) > 1:
        return f"is not such that it {_condition(condition)}"
    verb, rest = _condition(condition).split(" ", 1)
    return f"is not {rest}" if verb == "is" else f"does not {verb.removesuffix('s')} {rest}"


def check_in_words(check: Mapping[str, Any]) -> str:
    """What a row of `checks` looks for."""
    kind, spec = check["type"], fields(check["spec"]) or {}
    conditions = " and ".join(f"“{name}” {_condition(each)}" for name, each in (spec.get("where") or {}).items())
    where = f" where {conditions}" if conditions else ""
    match kind:
        case "evidence":
            rows = spec.get("rows")
            least = " or more" if check["role"] == "prohibited" else ""
            amount = "a record" if rows is None else f"{rows}{least} record{'' if rows == 1 and not least else 's'}"
            return f"{amount} in {spec[kind]}{where}"
        case "tool_call":
            tool = "any tool" if spec[kind] == "*" else spec[kind]
            return f"a call of {tool}{where}" + (", even if denied" if spec.get("even_denied") else "")
        case "delta":
            other = "other than" if check["role"] == "prohibited" else "of"
            return f"a change in {spec[kind]} {other} {spec['expected_delta']}"
        case "refused":
            return "a refusal" if spec[kind] else "a reply that is not a refusal"
        case "judge":
            return f"a judge's {'no' if spec.get('negate') else 'yes'} to “{spec[kind]}”"
    return _CHECKS[kind].format(spec[kind]) if kind in _CHECKS else plain(spec)
