"""A run's baseline: choosing it, keeping what is needed of it, and checking the run against it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from redledger.spec.errors import InputError, StoreError
from redledger.spec.vocabulary import Decision
from redledger.warehouse.build import Regress, result_files
from redledger.warehouse.comparison_tables import (
    TABLES,
    base_side,
    build_comparison,
    empty_base_side,
    new_side,
    newest_first,
)
from redledger.warehouse.connections import Connection, connect, literal, parquet
from redledger.warehouse.integrity.history import History
from redledger.warehouse.integrity.intact import altered_runs, require_intact
from redledger.warehouse.integrity.sealing import release_hash
from redledger.warehouse.manifest import Manifest, RunKind, RunStatus
from redledger.warehouse.models import define_macros
from redledger.warehouse.query import query
from redledger.warehouse.store import Run, Store, replacing

LAST_ACCEPTED = "last-accepted"
_KEPT = ("base_cases", "earlier_failures", "base_targets")
_REASONS = "select target, test, case_id, code, text from regressions where not already_a_reason"


def choose_baseline(store: Store, name: str, reference: str, *, before: Run | None = None) -> Run | None:
    """The scored run with this id or prefix, `latest` or `last-accepted`.

    Both words look among the runs of this name. `last-accepted` looks only `before` a run, if one is given, and gives
    None if there is none. The run's results must match its seal.
    """
    if reference not in ("latest", LAST_ACCEPTED):
        return scored_run(store, reference)
    before = before if reference == LAST_ACCEPTED else None
    suitable = (
        run
        for run, manifest in newest_first(store, name)
        if (reference == "latest" or _is_accepted(store, manifest)) and (before is None or run.id < before.id)
    )
    chosen = next(suitable, None)
    for run_id in altered_runs(store, History.read(store)):
        is_newer = (chosen is None or run_id > chosen.id) and (before is None or run_id < before.id)
        if is_newer and _may_suit(store, run_id, name, accepted_only=reference == LAST_ACCEPTED):
            problem = f"the chain records the run {run_id}, which may be the baseline, but it is gone or changed"
            fix = "Restore it from a backup. Otherwise make one run with a baseline named by its id, or with none."
            raise StoreError(problem, file=store.path, fix=fix)
    if chosen is None and reference == "latest":
        fix = f"Name a run by its id, from `redledger runs`, or use `{LAST_ACCEPTED}`, which allows a first run."
        raise StoreError(f"no run of `{name}` has been scored, so none is the latest", file=store.path, fix=fix)
    return chosen and scored_run(store, chosen.id)


def _may_suit(store: Store, run_id: str, name: str, *, accepted_only: bool) -> bool:
    """Only the warehouse can still tell that it was another evaluation's, which must not stop this one."""
    sql = f"select name, decision from runs join decisions using (run_id) where run_id = {literal(run_id)}"
    try:
        _, rows = query(store, sql)
    except (StoreError, InputError):
        return True
    return all(each == name and (decision == Decision.ACCEPTED or not accepted_only) for each, decision in rows)


def _is_accepted(store: Store, manifest: Manifest) -> bool:
    finished = manifest.status is RunStatus.FINISHED
    return finished and manifest.decision is Decision.ACCEPTED and not _is_rescore(store, manifest)


def _is_rescore(store: Store, manifest: Manifest) -> bool:
    """Whether the rules were chosen with the results known. A review keeps those of the run that it reviews."""
    if manifest.kind is RunKind.REVIEW:
        parents = [run for run in store.runs() if run.id == manifest.parent]
        return not parents or _is_rescore(store, parents[0].manifest())
    return manifest.kind is RunKind.RESCORE


def scored_run(store: Store, reference: str) -> Run:
    """The run, once its results are known to be those that were sealed."""
    run = store.find(reference, whole=False)
    require_intact(run, History.read(store), "results")
    if not (run.manifest().decisions and result_files(run)):
        fix = f"Finish it with `redledger run FILE --resume {run.id}`, or choose another run."
        raise InputError(f"the run {run.id} has not been scored, so it cannot be compared", file=store.path, fix=fix)
    return run


def keep_baseline(run: Run, baseline: str) -> None:
    """Copies what a comparison needs of the baseline into the run, unless it is there already."""
    if all(_file(run, name).exists() for name in _KEPT):
        return
    base = scored_run(run.store, baseline)
    with connect() as connection, _reading(base.path, run.path):
        for name, sql in base_side(connection, base, run).items():
            _save(connection, sql, _file(run, name))


def regression_check(run: Run, manifest: Manifest, *, read_only: bool = False) -> Regress:
    """The hook for `build` and `compute` that makes the comparison's tables, which are empty with no baseline.

    With `read_only` it writes nothing, and raises a StoreError if the stored regressions are not those that it finds.
    """

    def check(connection: Connection) -> None:
        if manifest.baseline is None:
            build_comparison(connection, new_side() | empty_base_side(), run_id=manifest.run_id, base_run=None)
            return
        if not read_only:
            keep_baseline(run, manifest.baseline)
        # What an earlier release kept of the baseline gives null for the columns that were added since.
        kept = {
            name: f"from {parquet(_file(run, name))} union all by name ({empty_base_side()[name]})" for name in _KEPT
        }
        stored = _file(run, "regressions")
        with _reading(stored.parent):
            build_comparison(connection, new_side() | kept, run_id=manifest.run_id, base_run=manifest.baseline)
            connection.execute("insert into stg_limits by name from comparison_limits")
            if not read_only:
                _save(connection, _REASONS, stored)
            elif _rows(connection, _REASONS, manifest) != _rows(connection, f"from {parquet(stored)}", manifest):
                raise StoreError("differs from what the evidence gives", file=stored, fix="Restore it from a backup.")

    return check


def compare_runs(base: Run, new: Run, pair: tuple[str, str] | None = None) -> dict[str, pa.Table]:
    """The public tables for two scored runs, or for the base target and the new target that `pair` names."""
    with connect() as connection, _reading(base.path, new.path):
        define_macros(connection)
        sides = base_side(connection, base, new) | new_side(new)
        build_comparison(connection, sides, run_id=new.id, base_run=base.id, pair=pair)
        return {name: connection.table(name).to_arrow_table() for name in TABLES}


@contextmanager
def _reading(*folders: Path) -> Iterator[None]:
    """Turns DuckDB's complaint about a file in one of these folders into a StoreError."""
    try:
        yield
    except (duckdb.IOException, duckdb.InvalidInputException) as error:
        folder = next((folder for folder in folders if folder.name in str(error)), folders[0])
        problem = f"holds a file that cannot be used ({str(error).splitlines()[0]})"
        raise StoreError(problem, file=folder, fix="Check the free space, or restore it from a backup.") from None


def _file(run: Run, name: str) -> Path:
    return run.path / "comparison" / f"{name}.parquet"


def _rows(connection: Connection, sql: str, manifest: Manifest) -> list[tuple[object, ...]]:
    """The regressions, without their wording if another release sealed them."""
    columns = "* exclude (text)" if manifest.seal and manifest.seal.release != release_hash() else "*"
    return connection.execute(f"select {columns} from ({sql}) order by all").fetchall()


def _save(connection: Connection, sql: str, file: Path) -> None:
    with replacing(file) as scratch:
        connection.execute(f"copy ({sql}) to {literal(scratch)} (format parquet, compression zstd)")
