"""Runs the SQL models that compare two sides, each of which is a few relations on one connection."""

import logging
from collections.abc import Iterator, Mapping

import duckdb

from redledger.spec.errors import StoreError
from redledger.warehouse.build import result_files
from redledger.warehouse.connections import Connection, literal, parquet
from redledger.warehouse.manifest import Manifest, RunKind
from redledger.warehouse.models import FOLDER, create, define_macros
from redledger.warehouse.store import Run, Store

TABLES = ("comparisons", "case_changes", "test_changes", "config_changes")
"""The public ones."""

HISTORY = 50
"""How many runs before the baseline are searched for a failure that is returning."""

_MODELS = (
    *("paired_cases", "fisher_tests", "sign_tests", "hypotheses", "case_changes", "test_changes", "config_changes"),
    *("sensitivities", "regressions", "side_totals", "comparisons", "comparison_limits"),
)
_CASES = """
    select target, test, case_id, kind, layer, holdout, consequential, waived, case_hash,
        attempted, passed, failed, completed, not_completed, inconclusive, with_hit
    from {case_results}
"""
_TARGETS = """
    select target, position, type, model, models_answered, settings, observed,
        repeats, seed, method_version, industry, audience, policy, packages, judges, sources
    -- Older runs were sealed without `observed`.
    from (from {targets} union all by name (select null::json as observed limit 0)), {runs}
"""
_FAILURES = "select target, test, case_id, case_hash from {case_results} where with_hit > 0"
_SOURCES = ("case_results", "targets", "runs")

_log = logging.getLogger(__name__)


def _sources(run: Run | None) -> dict[str, str]:
    """A run's sealed tables, or with no run those on the connection."""
    if run is None:
        return _with_searches(_before_sampling({name: name for name in _SOURCES}, "reviews"), "searches")
    files = result_files(run)
    if not files.keys() >= set(_SOURCES):
        fix = f"Finish it with `redledger run FILE --resume {run.id}`, or choose another run."
        raise StoreError("has no results to compare", file=run.path, fix=fix)
    sources = {name: parquet(files[name]) for name in _SOURCES}
    if "reviews" in files:
        sources = _before_sampling(sources, parquet(files["reviews"]))
    return _with_searches(sources, parquet(files["searches"])) if "searches" in files else sources


def _with_searches(sources: dict[str, str], searches: str) -> dict[str, str]:
    sql = (FOLDER / "comparison" / "searched_cases.sql").read_text(encoding="utf-8")
    goals = sql.format(searches=searches, **sources)
    return sources | {"case_results": f"(from {sources['case_results']} union all by name (\n{goals}))"}


def _before_sampling(sources: dict[str, str], reviews: str) -> dict[str, str]:
    sql = (FOLDER / "comparison" / "compared_cases.sql").read_text(encoding="utf-8")
    return sources | {"case_results": f"(\n{sql.format(reviews=reviews, **sources)})"}


def new_side(run: Run | None = None) -> dict[str, str]:
    """The query for each relation of the newer side: a sealed run, or the one being built on the connection."""
    sources = _sources(run)
    return {"new_cases": _CASES.format_map(sources), "new_targets": _TARGETS.format_map(sources)}


def empty_base_side() -> dict[str, str]:
    queries = {"base_cases": _CASES, "base_targets": _TARGETS, "earlier_failures": _FAILURES}
    return {name: sql.format_map(_sources(None)) + " limit 0" for name, sql in queries.items()}


def base_side(connection: Connection, base: Run, new: Run) -> dict[str, str]:
    """The query for each relation of the older side, with the failures of the runs that came before both."""
    sources, name = _sources(base), base.manifest().name
    failures = [_FAILURES.format_map(sources) + " and false"]
    for run, manifest in newest_first(base.store, name):
        if len(failures) > HISTORY:
            break
        if run.id < min(base.id, new.id) and manifest.kind not in (RunKind.RESCORE, RunKind.REVIEW):
            try:
                sql = _FAILURES.format_map(_sources(run))
                connection.execute(f"select count(*) from ({sql})")
                failures.append(sql)
            except (StoreError, duckdb.Error):
                _log.warning("Left out of the history of failures: %s cannot be read", run.path)
    return {
        "base_cases": _CASES.format_map(sources),
        "earlier_failures": f"select distinct * from ({' union all '.join(failures)})",
        "base_targets": _TARGETS.format_map(sources),
    }


def newest_first(store: Store, name: str) -> Iterator[tuple[Run, Manifest]]:
    """The scored runs of this name. One damaged old run must not stop every later one."""
    for run in reversed(store.runs()):
        try:
            manifest = run.manifest()
        except StoreError as error:
            _log.warning("Passed over: %s", error)
            continue
        if manifest.name == name and manifest.decisions and (manifest.seal or result_files(run)):
            yield run, manifest


def build_comparison(
    connection: Connection,
    sides: Mapping[str, str],
    *,
    run_id: str,
    base_run: str | None,
    pair: tuple[str, str] | None = None,
) -> None:
    """Builds the comparison's tables on a connection that has the common macros.

    Targets are paired by name, unless `pair` names a base target and a new one. With no `base_run`, none is.
    """
    for name, sql in sides.items():
        create(connection, name, sql, view=name == "new_cases")
    if pair:
        pairs = f"select {literal(pair[1])} as target, {literal(pair[0])} as base_target"
    else:
        pairs = "select target, base.target as base_target from new_targets left join base_targets base using (target)"
    create(connection, "pairs", f"select *, {literal(base_run or '')} as base_run from ({pairs}) where base_run <> ''")
    define_macros(connection, "comparison/macros")
    for name in _MODELS:
        sql = (FOLDER / "comparison" / f"{name}.sql").read_text(encoding="utf-8")
        create(connection, name, sql, run_id=run_id if name in TABLES else None)
