"""The flows of a review: drawing a sample for a person to label, and making a run from their labels."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from redledger.flows import steps
from redledger.flows.progress import Progress, tell
from redledger.flows.resources import claimed
from redledger.flows.result import Result
from redledger.flows.runners import run_flow
from redledger.flows.runners.direct import Runner
from redledger.flows.stores import open_store
from redledger.reports.review_sheet import read_sheet, sheet_writer
from redledger.spec.errors import InputError
from redledger.tasks.reviewing import samples
from redledger.tasks.reviewing.label_files import Entry, read_entries
from redledger.tasks.reviewing.storing import CODES, Reviewer, store_review
from redledger.warehouse import DEFAULT_STORE


@dataclass(frozen=True)
class Drawn:
    """A sample that was written for a reviewer."""

    run_id: str
    path: Path
    trials: int
    held_out: int
    """Trials of the sample that the file leaves out, because their cases are held out."""


def draw_sample(
    run: str,
    size: int,
    output: Path | str,
    *,
    reviewer: str | None = None,
    holdout: bool = False,
    store: Path | str = DEFAULT_STORE,
) -> Drawn:
    """Writes up to `size` trials of each cell, with no verdict, as a `.csv` file or an `.html` page.

    It leaves out what `reviewer` has labelled already, and held-out cases unless `holdout` is set.
    """
    found, path = open_store(store).find(run), Path(output)
    write, sample = sheet_writer(path), samples.draw(found, size)
    sheet = read_sheet(found, sample.trials, reviewer=reviewer, holdout=holdout)
    if not sheet.items:
        fix = "Draw a larger sample, or add `--holdout` to include held-out cases."
        raise InputError("each trial of this sample is held out, or has this reviewer's label already", fix=fix)
    samples.keep(found, sample)
    write(sheet)
    return Drawn(found.id, path, len(sheet.items), sheet.held_out)


def review(
    run: str,
    labels: Path | str,
    *,
    reviewer: str,
    model_labelled: bool = False,
    store: Path | str = DEFAULT_STORE,
    engine: str | None = None,
) -> Result:
    """Makes a new run in which the labels of this file, and those that the run has, correct its rates."""
    who = {"reviewer": reviewer, "model_labelled": model_labelled}
    return run_flow("review", _reviewing, engine, None, run=run, labels=str(labels), store=str(store), **who)


def overrule(
    run: str,
    trial: str,
    label: str,
    *,
    reason: str,
    reviewer: str,
    model_labelled: bool = False,
    store: Path | str = DEFAULT_STORE,
    engine: str | None = None,
) -> Result:
    """Makes a new run in which one trial has this outcome, in place of what a detector or a judge gave it."""
    if not reason.strip():
        raise InputError("the overruling has no reason", fix="Say why the verdict is wrong.")
    entry, who = Entry(trial.strip(), label, reason.strip()), Reviewer(reviewer, model_labelled)

    def overruling(runner: Runner, run: str, trial: str, store: str) -> Result:
        return _decided(runner, store, trial, run, [entry], who, chosen=True)

    return run_flow("review", overruling, engine, None, run=run, trial=trial, store=str(store))


def _reviewing(runner: Runner, run: str, labels: str, reviewer: str, model_labelled: bool, store: str) -> Result:
    entries = read_entries(Path(labels))
    return _decided(runner, store, labels, run, entries, Reviewer(reviewer, model_labelled), chosen=False)


def _decided(
    runner: Runner, store: str, source: str, parent: str, entries: list[Entry], reviewer: Reviewer, *, chosen: bool
) -> Result:
    def plan_review(*_: str) -> steps.Planned:
        tell(Progress("Planning"))
        run = store_review(open_store(store).find(parent), entries, reviewer, datetime.now(UTC), chosen=chosen)
        return steps.Planned(run, tuple(limit.text for limit in run.manifest().limits if limit.code in CODES))

    plan = decision = runner.call(plan_review, store, source, parent)
    planned: steps.Planned = plan.result()
    with claimed(planned.run):
        if planned.is_open():
            decision = runner.call(steps.decide, planned.run, after=[plan])
        warehouse = runner.call(steps.load_warehouse, planned.run, after=[decision])
        runner.call(steps.report, planned.run, after=[warehouse])
    return Result(planned.run, planned.notes)
