"""Runs a suite over a frame with Great Expectations. A rule that gives no result fails every row."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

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
    """One result per rule. Rows that are alike in every column that the rules read are validated once."""
    if frame.is_empty():
        return [Result(rule, frame) for rule in rules]
    columns = sorted({column for rule in rules for column in rule.columns} & set(frame.columns))
    profiles = frame.select(columns).unique().sort(columns)
    request = {"configurations": [rule.configuration for rule in rules], "columns": profiles.to_dict(as_series=False)}
    found = _validate(json.dumps(request))
    results = []
    for rule in rules:
        rows = found.get(rule.name, "it gave no result")
        # A null passes most expectations, and drops its row from a row condition.
        if nulls := [column for column in columns if column in rule.columns and profiles[column].has_nulls()]:
            rows = f"`{nulls[0]}` holds a null"
        if isinstance(rows, str):
            results.append(Result(rule, frame, rows))
        elif rows:
            results.append(Result(rule, frame.join(profiles[rows], on=columns, how="semi", nulls_equal=True)))
        else:
            results.append(Result(rule, frame.clear()))
    return results


@lru_cache(maxsize=64)
def _validate(request: str) -> dict[str, list[int] | str]:
    """By rule, the failing rows or what went wrong. A large run's chunks mostly repeat each other's request."""
    return dict(process.ask(request))
