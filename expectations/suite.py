"""A suite's JSON file: Great Expectations' own format, with our wording in each expectation's `meta`."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_COMPARISONS: dict[str, Callable[[pl.Expr, Any], pl.Expr]] = {
    **{"==": pl.Expr.eq, "!=": pl.Expr.ne, "<": pl.Expr.lt, "<=": pl.Expr.le, ">": pl.Expr.gt, ">=": pl.Expr.ge},
    **{"IN": pl.Expr.is_in, "NOT_IN": lambda column, values: ~column.is_in(values)},
}


@dataclass(frozen=True)
class Rule:
    """One expectation. In `detail` and `reason`, `{name}` stands for that column of a failing row."""

    configuration: dict[str, Any]
    name: str
    description: str
    detail: str
    reason: str = ""
    priority: int = 0

    @property
    def columns(self) -> set[str]:
        """The columns that its condition reads."""
        kwargs = self.configuration["kwargs"]
        return {kwargs["column"]} | _condition_columns(kwargs.get("row_condition") or {})

    @property
    def applies(self) -> pl.Expr:
        """Whether it examines a row."""
        condition = self.configuration["kwargs"].get("row_condition")
        return _holds(condition) if condition else pl.lit(True)


def _holds(condition: dict[str, Any]) -> pl.Expr:
    if "column" in condition:
        return _COMPARISONS[condition["operator"]](pl.col(condition["column"]["name"]), condition["parameter"])
    return (pl.any_horizontal if condition["type"] == "or" else pl.all_horizontal)(map(_holds, condition["conditions"]))


def _condition_columns(condition: dict[str, Any]) -> set[str]:
    if "column" in condition:
        return {condition["column"]["name"]}
    return {column for part in condition.get("conditions", ()) for column in _condition_columns(part)}


def load_suite(path: Path) -> list[Rule]:
    entries = json.loads(path.read_bytes())["expectations"]
    return [Rule(entry, description=entry["description"], **entry["meta"]) for entry in entries]


def worded(template: str) -> pl.Expr:
    """A rule's `detail` or `reason`, for each row."""
    parts = _PLACEHOLDER.split(template)
    return pl.concat_str(
        pl.col(part).cast(pl.String).fill_null("unknown") if index % 2 else pl.lit(part)
        for index, part in enumerate(parts)
    )
