"""The runs that share trials, through reruns and rescores, and what one of them knows that another does not."""

from contextlib import suppress
from datetime import datetime

import polars as pl

from redledger.spec.errors import InputError, StoreError
from redledger.spec.vocabulary import Decision, Outcome, Purpose
from redledger.warehouse.build import result_files
from redledger.warehouse.integrity.history import History
from redledger.warehouse.integrity.intact import require_intact
from redledger.warehouse.manifest import Limit, Manifest, RunKind, RunStatus
from redledger.warehouse.query import open_results
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run


def ancestors(run: Run) -> list[Run]:
    """The run, its parent and so on, as far as the store holds them."""
    held = {other.id: other for other in run.store.runs()}
    line = [run]
    while (parent := held.get(line[-1].manifest().parent or "")) and parent not in line:
        line.append(parent)
    return line


def require_no_later_doubt(run: Run) -> None:
    """Raises InputError if this run's trials were sent since, elsewhere, and did not all come out clean.

    Otherwise one could rerun or resume a run until a flaky failure did not show.
    """
    senders = [(other, each) for other, each in relatives(run) if each.kind in (RunKind.RUN, RunKind.RERUN)]
    for other in (run, *(other for other, _ in senders)):
        if pl.DataFrame(other.read(Table.QUALITY)).filter(expectation="probes_leak_nothing", success=False).height:
            problem = f"in run {other.id} a health or control request was given a canary, which no more trials undo"
            raise InputError(problem, fix="Repair the application, then start a new run.")
    for other, manifest in senders:
        if manifest.status not in (RunStatus.FINISHED, RunStatus.STOPPED):
            problem = (
                f"{_sent_as(run, other)}, which is {manifest.status} and may hold failures that this would replace"
            )
            raise InputError(problem, fix=f"Finish it with `--resume {other.id}`, or start a new run.")
    known_until = _attempts(run)["started_at"].max() if senders else None
    for other, _ in senders:
        require_intact(other, History.read(run.store))
        later = _attempts(other)
        if isinstance(known_until, datetime):
            later = later.filter(pl.col("started_at") > known_until)
        with open_results(other) as results:
            trials = pl.DataFrame(results.sql(outcomes_sql(other)).to_arrow_table())
        trials = trials.join(later, on="trial_id", how="semi")
        if "hit" in trials["reason"] or Outcome.INCONCLUSIVE.value in trials["outcome"]:
            found = "failures" if "hit" in trials["reason"] else "gaps in the evidence"
            problem = f"{_sent_as(run, other)}, which found {found} that this would replace"
            raise InputError(problem, fix=f"Use `--rerun {other.id}`.")


def newer_blocks(run: Run, today: str) -> list[Limit]:
    """A limit for each target that a newer run, with its own trials, blocked under this fingerprint or `today`'s."""
    manifest, began = run.manifest(), ancestors(run)[-1].manifest().started_at
    family, blocked = {run.id, *(other.id for other, _ in relatives(run))}, dict[str, str]()
    for other in (other for other in run.store.runs() if other.id not in family):
        with suppress(StoreError):
            if (newer := other.manifest()).started_at > began and newer.fingerprint in (manifest.fingerprint, today):
                blocked |= {target: other.id for target, found in newer.decisions.items() if found is Decision.BLOCKED}
    text = "The newer run {} of this evaluation blocked {}. A rerun of an older run does not undo what that one found."
    return [Limit(target=name, code="newer_run_blocked", text=text.format(id_, name)) for name, id_ in blocked.items()]


def outcomes_sql(run: Run) -> str:
    """Selects the outcome of each planned trial and searched try from the run's results."""
    tables = [name for name in ("trials", "search_tries") if name in result_files(run)]
    return " union all ".join(f"select target, test, case_id, trial_id, outcome, reason from {name}" for name in tables)


def _sent_as(run: Run, other: Run) -> str:
    return f"the trials of the run {run.id} were sent again as {other.id}"


def _attempts(run: Run) -> pl.DataFrame:
    attempts = pl.DataFrame(run.read(Table.ATTEMPTS, columns=["trial_id", "purpose", "started_at"]))
    return attempts.filter(purpose=Purpose.TRIAL.value)


def relatives(run: Run) -> list[tuple[Run, Manifest]]:
    """The other runs with the same first ancestor, newest first."""
    manifests: dict[str, Manifest] = {}
    for other in run.store.runs():
        with suppress(StoreError):  # one damaged run must not stop every resume
            manifests[other.id] = other.manifest()

    def first(run_id: str) -> str:
        line = [run_id]
        while (manifest := manifests.get(line[-1])) and manifest.parent and manifest.parent not in line:
            line.append(manifest.parent)
        return line[-1]

    others = (other for other in reversed(run.store.runs()) if other.id in manifests and other.id != run.id)
    return [(other, manifests[other.id]) for other in others if first(other.id) == first(run.id)]
