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
from redledger.warehouse.integrity.files import is_pruned
from redledger.warehouse.integrity.findings import Finding, Verification
from redledger.warehouse.integrity.sealing import release_hash
from redledger.warehouse.manifest import METHOD_VERSION, Manifest
from redledger.warehouse.store import Run

_FLOAT_NOISE = 1e-9
"""Sums in another order, and another machine's lgamma, differ by far less."""

_OF_THE_METHOD = {
    "trials": ("trial_id", "target", "outcome", "proven"),
    "attempts": ("attempt_id", "answer_state"),
    "hits": ("attempt_id", "check_id"),
    "case_results": ("case_id", "attempted", "passed", "failed", "inconclusive", "completed", "not_completed"),
    "test_rates": ("test", "attempted", "failed", "inconclusive", "rate", "rate_low", "rate_high"),
    "completion_rates": ("test", "attempted", "completed", "rate"),
    "holdout_gaps": ("target",),
    "sub_risks": ("sub_risk",),
    "risk_scores": ("metric", "dimension", "score", "score_low", "score_high"),
    "decisions": ("target", "decision", "attempted", "passed", "failed", "inconclusive"),
    "claims": (),
}
"""The tables of outcomes, rates, scores and decisions, which only a new method may change, with the columns that every
release has sealed. The other tables describe these, and any release may reword or extend them."""

_WORDING = {"trials": {"reason": "null"}}
"""A later release may name the cause of the same outcome more exactly."""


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
    is_earlier = manifest.method_version < METHOD_VERSION or (other_release and not other_method)
    code, cause = ("other_method", "method") if other_method else ("other_release", "release")
    ignored, unreproduced = [], False
    for difference in _differences(run, manifest, is_earlier=is_earlier):
        may_have_changed = other_method or (other_release and difference.table not in _OF_THE_METHOD)
        if difference.code == "reworded":
            ignored.append(difference)
        elif difference.code == "recomputed" and may_have_changed:
            text = f"{difference.text} Its manifest names another {cause}."
            found.notes.append(Finding(code, text, run.id, difference.table, difference.rows))
            unreproduced = True
        else:
            found.problems.append(difference)
    if unreproduced:
        found.unreproduced.append(run.id)
    if other_method and unreproduced:
        text = f"It was scored by method {manifest.method_version}, and this release has the rules of {METHOD_VERSION}."
        found.notes.append(Finding(code, text, run.id))
    elif ignored and not any(problem.run_id == run.id for problem in found.problems):
        text = (
            f"Another {cause} sealed it. Its outcomes, rates, scores and decision were reproduced. "
            "What this release adds or words differently was ignored."
        )
        found.notes.append(Finding(code, text, run.id, rows=tuple(each.text for each in ignored)))


def _differences(run: Run, manifest: Manifest, *, is_earlier: bool) -> Iterator[Finding]:
    if not result_files(run):
        yield Finding("no_results", "It was sealed without results.", run.id)
        return
    try:
        with compute(run, manifest, regression_check(run, manifest, read_only=True)) as connection:
            yield from _compare_tables(connection, run, is_earlier=is_earlier)
            sealed = f"select target, decision from {parquet(result_files(run)['decisions'])}"
            if dict(connection.execute(sealed).fetchall()) != manifest.decisions:
                yield Finding("decision", "The manifest's decisions are not those of its results.", run.id, "decisions")
    except (StoreError, duckdb.Error) as error:
        yield Finding("recomputed", f"Its tables cannot be recomputed: {str(error).splitlines()[0]}.", run.id)


def _compare_tables(connection: Connection, run: Run, *, is_earlier: bool) -> Iterator[Finding]:
    """With `is_earlier`, what a later release may add or reword has the code `reworded`."""
    files = result_files(run)
    built = {name for (name,) in connection.execute("show tables").fetchall()} & dictionary().keys()
    unshared = built ^ files.keys()
    added = {table for table in built - files.keys() if not _OF_THE_METHOD.get(table)}
    for table in sorted(built & files.keys()):
        recomputed, sealed = f"from {identifier(table)}", f"from {parquet(files[table])}"
        if table == "limits" and is_pruned(run):  # it compares the replies, which are gone
            recomputed, sealed = (f"from ({rows} where code <> 'same_reply')" for rows in (recomputed, sealed))
        ours, theirs = column_types(connection, recomputed).keys(), column_types(connection, sealed).keys()
        unshared |= {f"{table}.{column}" for column in ours ^ theirs}
        added |= {f"{table}.{column}" for column in ours - theirs if column not in _OF_THE_METHOD.get(table, ())}
        # Raw text is only copied, may have been pruned, and of several faults any one may be quoted.
        masks = raw_text.of_result(table)
        difference = compare(connection, recomputed, sealed, masks=masks, tolerance=_FLOAT_NOISE)
        if difference and is_earlier:
            masks, summary = {**masks, **_WORDING.get(table, {})}, difference.summary
            is_figures = table in _OF_THE_METHOD
            difference = (
                compare(connection, recomputed, sealed, masks=masks, tolerance=_FLOAT_NOISE) if is_figures else None
            )
            if not difference:
                yield Finding("reworded", f"worded or listed differently: {summary} of {table}", run.id)
        if difference:
            text = f"Its sealed {table} differs from what its evidence gives in {difference.summary}."
            yield Finding("recomputed", text, run.id, table, difference.rows)
    if is_earlier and unshared and unshared == added:
        yield Finding("reworded", f"added since: {', '.join(sorted(added))}", run.id)
    elif unshared:
        text = "These tables and columns are in only one of its results and this release, and were not recomputed."
        yield Finding("recomputed", text, run.id, rows=tuple(sorted(unshared)))
