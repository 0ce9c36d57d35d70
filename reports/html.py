"""A run's report: one HTML file."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import duckdb

from redledger.reports.figures import Figure, Parameter, fetch, statement
from redledger.reports.format_1 import stand_ins
from redledger.reports.pages import render_page
from redledger.reports.stamping import save_report
from redledger.reports.transcripts import read_transcripts
from redledger.spec.errors import InputError, StoreError
from redledger.spec.vocabulary import Decision
from redledger.warehouse.build import result_files
from redledger.warehouse.connections import Connection
from redledger.warehouse.integrity.chain import head_at
from redledger.warehouse.own.files import table_files
from redledger.warehouse.query import open_results, query
from redledger.warehouse.store import Run

MOST_BYTES = 4_500_000
_LIST_LENGTHS = (300, 100, 30, 10, 3)
"""How many findings, claims and so on are listed: the first of these that keeps the page within MOST_BYTES."""

_FIGURES = (
    *("run", "targets", "why", "reasons", "rates", "completion", "holdout", "tool_calls", "scores"),
    *("sub_risks", "coverage", "findings", "causes", "gaps", "quality", "disagreements", "limits", "waivers", "bands"),
    *("claims", "sign_offs"),
)
_OPTIONAL_FIGURES = {
    "searches": ("searches",),
    "comparisons": ("comparison", "case_changes", "config_changes"),
    "technique_results": ("techniques",),
    "reviews": ("review_cells", "reviewers", "detector_accuracy", "reviewer_agreement", "overruled"),
    "governance_evidence": ("frameworks", "framework_items", "framework_links"),
}
"""By the table that they need, which a run's results may lack."""


def write_report(
    run: Run,
    *,
    transcripts: bool = True,
    holdout: bool = False,
    path: Path | None = None,
) -> Path:
    """Where the report was written.

    Without `transcripts` it holds no prompt, reply, excerpt or collected row. Without `holdout` it holds none of a
    held-out case.
    """
    options = {"transcripts": transcripts, "holdout": holdout}
    return save_report(run, render_report(run, **options), options, path or run.report_path)


def render_report(run: Run, *, transcripts: bool, holdout: bool) -> bytes:
    """The page. `verify` renders it again, so the same store must give the same bytes: no clock, no unordered rows."""

    @cache
    def trend() -> Figure:
        return _trend(run)

    with open_results(run) as connection:
        try:
            for rows in _LIST_LENGTHS:
                page = _render(connection, run, trend, rows=rows, transcripts=transcripts, holdout=holdout)
                if len(page) <= MOST_BYTES:
                    break
        except (duckdb.IOException, duckdb.InvalidInputException) as error:
            problem = f"holds a file that cannot be read ({str(error).splitlines()[0]})"
            raise StoreError(problem, file=run.path, fix="Restore it from a backup.") from None
    return page


def _render(
    connection: Connection, run: Run, trend: Callable[[], Figure], *, rows: int, transcripts: bool, holdout: bool
) -> bytes:
    options = {"transcripts": transcripts, "holdout": holdout}
    parameters: dict[str, Parameter] = {"run": run.id, "rows": rows, "lines": min(rows, 20), **options}
    lacking = stand_ins(connection, run.id)
    figures = {name: fetch(connection, name, parameters, lacking) for name in _FIGURES}
    held = result_files(run)
    for table, names in _OPTIONAL_FIGURES.items():
        figures |= {name: fetch(connection, name, parameters) if table in held else Figure(name) for name in names}
    figures["own_models"] = fetch(connection, "own_models", parameters) if table_files(run) else Figure("own_models")
    shown = [(row["trial_id"], row["holdout"]) for row in figures["findings"].rows]
    shown += [(row["smallest_trial"], row["holdout"]) for row in figures["causes"].rows if row["smallest_trial"]]
    shown += [(row["trial_id"], row["holdout"]) for row in figures["searches"].rows if row["trial_id"]]
    readable = [trial_id for trial_id, held_out in shown if transcripts and (holdout or not held_out)]
    conversations = read_transcripts(connection, run, readable)
    return render_page(
        "report.html.j2",
        figures={**figures, "trend": trend()},
        run=figures["run"].rows[0] | {"decision": Decision.worst([row["decision"] for row in figures["targets"].rows])},
        targets=figures["targets"].rows,
        transcripts=conversations,
        options=options,
        chain_head=head_at(run),
    )


def _trend(run: Run) -> Figure:
    """Empty if the warehouse cannot be read, which costs the report its history and nothing else."""
    sql = statement("trend", {"run": run.id})
    try:
        return Figure.of("trend", sql, *query(run.store, sql))
    except (InputError, StoreError):
        return Figure("trend")
