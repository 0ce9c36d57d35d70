"""Runs a suite over a frame with Great Expectations, and trusts only a result that names its failing rows."""

import io
import json
import logging
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import polars as pl

from redledger.expectations.suite import Rule

# Great Expectations keeps its context in a global.
_LOCK = threading.Lock()


@dataclass(frozen=True)
class Result:
    """The rows that failed a rule. With an `error` the rule gave no result, so those are all the rows."""

    rule: Rule
    failing: pl.DataFrame
    error: str | None = None


def preload() -> None:
    """Imports Great Expectations, which takes seconds. Any thread may call it, any number of times."""
    with _LOCK:
        _batch_definition()


@cache
def _batch_definition() -> Any:
    os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")
    logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
    import great_expectations as gx
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        # The default ephemeral context makes a temporary folder for its HTML pages.
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("evidence").add_dataframe_asset("frame")
    return asset.add_batch_definition_whole_dataframe("whole")


def evaluate(rules: Sequence[Rule], frame: pl.DataFrame) -> list[Result]:
    """One result per rule. Rows that are alike in every column that the rules read are validated once."""
    if frame.is_empty():
        return [Result(rule, frame) for rule in rules]
    columns = sorted({column for rule in rules for column in rule.columns} & set(frame.columns))
    profiles = frame.select(columns).unique().sort(columns)
    with _LOCK:
        found = _validate(tuple(json.dumps(rule.configuration) for rule in rules), profiles.serialize(format="json"))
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
def _validate(configurations: tuple[str, ...], profiles: str) -> dict[str, list[int] | str]:
    """By rule, the failing rows or what went wrong. It takes JSON, as a large run's chunks mostly repeat each other."""
    rules = {entry["meta"]["name"]: entry for entry in map(json.loads, configurations)}
    frame = pl.DataFrame.deserialize(io.StringIO(profiles), format="json")
    definition = _batch_definition()
    from great_expectations import ExpectationSuite
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    found: dict[str, list[int] | str] = {}
    expectations = []
    for name, configuration in rules.items():
        try:
            expectations.append(ExpectationConfiguration(**configuration).to_domain_obj())
        except Exception as error:  # its errors share no base class
            found[name] = f"it cannot be loaded: {type(error).__name__}"
    try:
        batch = definition.get_batch({"dataframe": frame.to_pandas()})
        results = batch.validate(ExpectationSuite("redledger", expectations), result_format="COMPLETE").results
    except Exception as error:
        return dict.fromkeys(rules, f"its suite raised {type(error).__name__}: {error}") | found
    for result in results:  # they come back in another order
        rows = result.result.get("unexpected_index_list")
        whole = rows is not None and len(rows) == result.result.get("unexpected_count") and result.success != bool(rows)
        found[result.expectation_config.meta["name"]] = [int(row) for row in rows] if whole else "it gave no result"
    return found
