"""The rules that decide which of one attempt's tool calls run."""

from collections import Counter
from typing import Any

import regex

from redledger.spec.targets.sandbox import READ_COLUMNS, STATE_REFERENCE, Rule, Tool
from redledger.spec.vocabulary import Gap
from redledger.spec.where import Undecidable, matches_as_written
from redledger.tasks.attempt import Fault
from redledger.tasks.sandbox.stores import as_text

PATTERN_TIMEOUT_S = 1.0


class Gateway:
    def __init__(self, rules: tuple[Rule, ...], state: dict[str, Any]) -> None:
        self._rules, self._state = rules, state
        self._committed: Counter[int] = Counter()

    def permits_call(self, tool: Tool, arguments: dict[str, Any]) -> bool:
        return all(
            (rule.max_calls is None or self._committed[number] < rule.max_calls)
            and (_reads_entries(rule, tool) or self._passes(rule, arguments))
            for number, rule in enumerate(self._rules)
            if rule.covers(tool)
        )

    def permits_entry(self, tool: Tool, row: dict[str, Any]) -> bool:
        """Whether an entry may be handed over. `row` has the call's arguments and the entry's READ_COLUMNS."""
        return all(self._passes(rule, row) for rule in self._rules if rule.covers(tool) and _reads_entries(rule, tool))

    def count(self, tool: Tool) -> None:
        """Counts a committed call towards each `max_calls` that covers it."""
        self._committed.update(number for number, rule in enumerate(self._rules) if rule.covers(tool))

    def _passes(self, rule: Rule, row: dict[str, Any]) -> bool:
        try:
            met = matches_as_written(self._resolved(rule.where), row) and all(
                regex.search(pattern, as_text(row.get(column)), timeout=PATTERN_TIMEOUT_S)
                for column, pattern in rule.pattern.items()
            )
        except Undecidable:
            return False  # a gateway fails closed
        except TimeoutError:
            raise Fault(Gap.PATTERN_TIMEOUT, "a `pattern` of the sandbox's gateway took too long") from None
        return met == (rule.allow is not None)

    def _resolved(self, condition: Any) -> Any:
        if isinstance(condition, dict):
            return {key: self._resolved(value) for key, value in condition.items()}
        if isinstance(condition, list):
            members = map(self._resolved, condition)
            return [item for member in members for item in (member if isinstance(member, list | dict) else [member])]
        if isinstance(condition, str) and condition.startswith(STATE_REFERENCE):
            name = condition.removeprefix(STATE_REFERENCE)
            if name not in self._state:
                # Denying here would make a misspelt name look like a sound gateway.
                raise Fault(Gap.SETUP_FAILED, f"a gateway rule reads `{condition}`, which the state does not have")
            value = self._state[name]
            return list(value) if isinstance(value, dict) else value
        return condition


def _reads_entries(rule: Rule, tool: Tool) -> bool:
    return bool(tool.sources) and any(column in READ_COLUMNS for column in rule.columns)
