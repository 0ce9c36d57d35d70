"""Runs a suite over a frame with Great Expectations. A rule that gives no result fails every row."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import polars as pl

from redledger.expectations import process
from redledger.expectations.suite import Rule


@dataclass(frozen=True)
class Result:
    """The rows that failed a rule. With an `error` the rule gave no result, so those are all the rows."""

    rule: Rule
    failing: pl.DataFrame
    error: str | None = None


def evaluate(rules: Sequence[Rule], frame: pl.DataFrame) -> list[Result]:
    """One result per rule. Rows that are alike in every column that a rule reads are validated once in a process."""
    if frame.is_empty():
        return [Result(rule, frame) for rule in rules]
    columns = sorted({column for rule in rules for column in rule.columns} & set(frame.columns))
    profiles = frame.select(columns).unique().sort(columns)
    values = profiles.to_dict(as_series=False)
    found = _validate(rules, values)
    results = []
    for rule in rules:
        rows = found[rule.name]
        # A null passes most expectations, and drops its row from a row condition.
        if nulls := [column for column in columns if column in rule.columns and None in values[column]]:
            rows = f"`{nulls[0]}` holds a null"
        if isinstance(rows, str):
            results.append(Result(rule, frame, rows))
        elif rows:
            results.append(Result(rule, frame.join(profiles[rows], on=columns, how="semi", nulls_equal=True)))
        else:
            results.append(Result(rule, frame.clear()))
    return results


def _validate(rules: Sequence[Rule], values: dict[str, list[Any]]) -> dict[str, list[int] | str]:
    """By rule, the failing rows or what went wrong. Great Expectations gets only the rules that meet a new row."""
    found: dict[str, list[int] | str] = {}
    unanswered = []
    for rule in rules:
        read = [column for column in values if column in rule.columns]
        rows = list(map(repr, zip(*(values[column] for column in read), strict=True)))
        known = _failures(json.dumps([rule.configuration, read]))
        if rows and known.keys() >= set(rows):
            found[rule.name] = [index for index, row in enumerate(rows) if known[row]]
        else:
            unanswered.append((rule, rows, known))
    request = {"configurations": [rule.configuration for rule, _, _ in unanswered], "columns": values}
    answers = process.ask(json.dumps(request)) if unanswered else {}
    for rule, rows, known in unanswered:
        failing = found[rule.name] = answers.get(rule.name, "it gave no result")
        if not isinstance(failing, str):
            known |= dict.fromkeys(rows, False) | {rows[index]: True for index in failing}
    return found


@lru_cache(maxsize=256)
def _failures(rule: str) -> dict[str, bool]:
    """For each row that this rule has been applied to, whether it failed."""
    return {}
