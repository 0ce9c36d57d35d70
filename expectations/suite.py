"""A suite's JSON file: Great Expectations' own format, with our wording in each expectation's `meta`."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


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
