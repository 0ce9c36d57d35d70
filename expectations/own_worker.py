"""The program that applies a user's expectations: a line of JSON in, a line of JSON out, until its input closes.

It is run by its path, and apart from the one that holds our own suites, so that it can be ended when a pattern of
the user's never does.
"""

import ast
import json
import logging
import re
import sys
from functools import lru_cache
from typing import Any

_SYNTAX = (
    *(ast.Expression, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.List, ast.Tuple, ast.Constant, ast.Name),
    *(ast.Call, ast.keyword, ast.Attribute, ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.Load),
)
_NULL_TESTS = {"isnull", "notnull", "isna", "notna"}
_METHODS = {*_NULL_TESTS, "isin", "between", "str", "contains", "startswith", "endswith", "len", "lower", "upper"}
_OVERRIDES = ("result_format", "catch_exceptions", "batch_id")
_OTHER_BOUND = {"expect_column_max_to_be_between": "min_value", "expect_column_min_to_be_between": "max_value"}
_AVERAGES = {f"expect_column_{name}_to_be_between" for name in ("mean", "median", "stdev", "quantile_values")}
_NETWORK = ("socket.connect", "socket.getaddrinfo", "urllib.Request")


class _Refusal(Exception):
    """Our own words, which quote no reply."""


class _Expectation:
    """One expectation, checked against the frame's columns."""

    def __init__(self, configuration: dict[str, Any], columns: list[str]) -> None:
        from great_expectations.execution_engine.pandas_execution_engine import PandasExecutionEngine
        from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

        kind = configuration["type"]
        kwargs = {key: value for key, value in configuration["kwargs"].items() if key not in _OVERRIDES}
        if unset := [key for key, value in kwargs.items() if isinstance(value, dict) and "$PARAMETER" in value]:
            raise _Refusal(f"the suite's `suite_parameters` give no value for its `{unset[0]}`")
        try:
            self.loaded = ExpectationConfiguration(kind, kwargs).to_domain_obj()
            for pattern in filter(None, [kwargs.get("regex"), *kwargs.get("regex_list", ())]):
                re.compile(pattern)
        except Exception as error:  # its errors share no base class
            raise _Refusal(f"it cannot be loaded ({_words(error.__cause__ or error)})") from None
        condition: Any = getattr(self.loaded, "row_condition", None)
        self.clause: str | None = getattr(condition, "pass_through_filter", condition)
        if self.clause and not isinstance(self.clause, str):
            self.clause = PandasExecutionEngine().condition_to_filter_clause(condition)
        compared, null_tested = _condition_columns(self.clause) if self.clause else (set(), set())
        read = {kwargs[key] for key in ("column", "column_A", "column_B") if key in kwargs}
        read |= set(kwargs.get("column_list") or ())
        if missing := sorted((read | compared) - set(columns)):
            raise _Refusal(f"there is no column `{missing[0]}`; the columns are {', '.join(columns)}")
        self.needs_no_row = kind in _AVERAGES or (kind in _OTHER_BOUND and kwargs.get(_OTHER_BOUND[kind]) is None)
        self.selects_by = sorted(compared - null_tested)
        self.needs = [] if re.search("null|_to_exist|^expect_table_", kind) else sorted(read)

    def apply(self, frame: Any) -> dict[str, Any]:
        """The ids of the trials that `failed`, and of those with an `unknown` value, which GX would let pass."""
        examined = frame.query(self.clause) if self.clause else frame
        unknown = {*frame.index[frame[self.selects_by].isna().any(axis=1)]}
        unknown |= {*examined.index[examined[self.needs].isna().any(axis=1)]}
        found = {"examined": len({*examined.index, *unknown}), "unknown": list(frame["trial_id"][sorted(unknown)])}
        if examined.empty and self.needs_no_row:  # GX fails it, for want of a value
            return found | {"failed": []}
        batch = _batch_definition().get_batch({"dataframe": frame})
        result = batch.validate(self.loaded, result_format="COMPLETE")
        notes = result.exception_info or {}
        for note in (notes, *(each for each in notes.values() if isinstance(each, dict))):
            if note.get("raised_exception"):
                raise RuntimeError(note["exception_message"])
        rows = result.result.get("unexpected_index_list")
        if result.success in (True,):  # NumPy has a truth of its own
            return found | {"failed": []}
        if rows and len(rows) == result.result.get("unexpected_count"):
            return found | {"failed": list(frame["trial_id"][rows])}
        observed = result.result.get("observed_value")
        seen = f", with an observed value of {observed:g}" if isinstance(observed, int | float) else ""
        return {"error": f"it failed for the trials as a whole{seen}"}


def _condition_columns(clause: str) -> tuple[set[str], set[str]]:
    """The columns that it reads, and those that it tests for null. pandas would run any Python in it."""
    try:
        nodes = list(ast.walk(ast.parse(re.sub(r"`(\w+)`", r"\1", clause.strip()), mode="eval")))
    except SyntaxError:
        raise _Refusal(f"its row condition `{clause}` is not a comparison of the frame's columns") from None
    methods = [node for node in nodes if isinstance(node, ast.Attribute)]
    if not all(isinstance(node, _SYNTAX) for node in nodes) or any(node.attr not in _METHODS for node in methods):
        raise _Refusal(f"its row condition may only compare columns, and use {', '.join(sorted(_METHODS))}")
    tested = {node.value.id for node in methods if node.attr in _NULL_TESTS and isinstance(node.value, ast.Name)}
    return {node.id for node in nodes if isinstance(node, ast.Name)}, tested


def _words(error: BaseException) -> str:
    return " ".join(str(error).split())[:300] or type(error).__name__


@lru_cache(maxsize=1)
def _batch_definition() -> Any:
    import great_expectations as gx
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    source = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("evidence")
    return source.add_dataframe_asset("trials").add_batch_definition_whole_dataframe("whole")


@lru_cache(maxsize=1)
def _frame(file: str) -> Any:
    import pandas as pd

    with open(file, "rb") as source:  # noqa: PTH123
        return pd.read_parquet(source)


def _answer(configuration: dict[str, Any], columns: list[str], file: str | None) -> dict[str, Any]:
    try:
        expectation = _Expectation(configuration, columns)
        return expectation.apply(_frame(file)) if file else {}
    except _Refusal as refusal:
        return {"error": str(refusal)}
    except Exception as error:
        return {"error": "it raised an error", "message": _words(error)}


def _stay_offline(event: str, _: object) -> None:
    """A JSON schema, for one, can name an address."""
    if event in _NETWORK:
        raise PermissionError("a suite cannot open an address")


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    logging.disable()
    _batch_definition()
    sys.addaudithook(_stay_offline)
    print(file=replies, flush=True)
    for line in sys.stdin:
        print(json.dumps(_answer(**json.loads(line))), file=replies, flush=True)


if __name__ == "__main__":
    main()
