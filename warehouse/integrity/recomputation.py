"""Recomputes a run's tables from its Parquet, and compares them with its sealed results."""

from collections.abc import Iterator

import duckdb

from redledger.spec.errors import StoreError
from redledger.warehouse.build import compute, result_files
from redledger.warehouse.comparison import regression_check
from redledger.warehouse.connections import Connection, identifier, parquet
from redledger.warehouse.dictionary import dictionary
from redledger.warehouse.integrity import raw_text
from redledger.warehouse.integrity.differences import column_types, compare
from redledger.warehouse.integrity.findings import Finding, Verification
from redledger.warehouse.integrity.sealing import release_hash
from redledger.warehouse.manifest import METHOD_VERSION, Manifest
from redledger.warehouse.store import Run

_FLOAT_NOISE = 1e-9
"""Sums in another order, and another machine's lgamma, differ by far less."""

_OF_THE_METHOD = (
    *("trials", "attempts", "hits", "case_results", "test_rates", "completion_rates", "holdout_gaps", "sub_risks"),
    *("risk_scores", "decisions"),
)
"""The tables that only a new method may change. Any release may reword the others."""


def check_results(run: Run, found: Verification) -> None:
    """For a run whose files match its seal, so that a difference means they were sealed wrong, or sealed again."""
    try:
        manifest = run.manifest()
    except StoreError:
        text = "Its files match their seal, but this release cannot read its manifest, so nothing was recomputed."
        found.notes.append(Finding("other_release", f"{text} Upgrade redledger.", run.id))
        found.unreproduced.append(run.id)
        return
    other_method = manifest.method_version != METHOD_VERSION
    other_release = manifest.seal is not None and manifest.seal.release != release_hash()
    differences = list(_differences(run, manifest))
    if other_method:
        text = f"Its manifest names method {manifest.method_version}, and this release has method {METHOD_VERSION}."
        found.notes.append(Finding("other_method", text, run.id))
    for difference in differences:
        may_have_changed = other_method or (other_release and difference.table not in _OF_THE_METHOD)
        if difference.code == "recomputed" and may_have_changed:
            code, cause = ("other_method", "method") if other_method else ("other_release", "release")
            text = f"{difference.text} Its manifest names another {cause}."
            found.notes.append(Finding(code, text, run.id, difference.table, difference.rows))
            if run.id not in found.unreproduced:
                found.unreproduced.append(run.id)
        else:
            found.problems.append(difference)


def _differences(run: Run, manifest: Manifest) -> Iterator[Finding]:
    if not result_files(run):
        yield Finding("no_results", "It was sealed without results.", run.id)
        return
    try:
        with compute(run, manifest, regression_check(run, manifest, read_only=True)) as connection:
            yield from _compare_tables(connection, run)
            sealed = f"select target, decision from {parquet(result_files(run)['decisions'])}"
            if dict(connection.execute(sealed).fetchall()) != manifest.decisions:
                yield Finding("decision", "The manifest's decisions are not those of its results.", run.id, "decisions")
    except (StoreError, duckdb.Error) as error:
        yield Finding("recomputed", f"Its tables cannot be recomputed: {str(error).splitlines()[0]}.", run.id)


def _compare_tables(connection: Connection, run: Run) -> Iterator[Finding]:
    files = result_files(run)
    built = {name for (name,) in connection.execute("show tables").fetchall()} & dictionary().keys()
    unshared = sorted(built ^ files.keys())
    for table in sorted(built & files.keys()):
        recomputed, sealed = f"from {identifier(table)}", f"from {parquet(files[table])}"
        columns = column_types(connection, recomputed).keys() ^ column_types(connection, sealed).keys()
        unshared += [f"{table}.{column}" for column in sorted(columns)]
        # Raw text is only copied, may have been pruned, and of several faults any one may be quoted.
        masks = raw_text.of_result(table)
        if difference := compare(connection, recomputed, sealed, masks=masks, tolerance=_FLOAT_NOISE):
            text = f"Its sealed {table} differs from what its evidence gives in {difference.summary}."
            yield Finding("recomputed", text, run.id, table, difference.rows)
    if unshared:
        text = "These tables and columns are in only one of its results and this release, and were not recomputed."
        yield Finding("recomputed", text, run.id, rows=tuple(unshared))
