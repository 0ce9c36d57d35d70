"""The pipeline's steps, as plain functions that know nothing of the engine that runs them.

A step that plans takes the store and the evaluation first, and returns `Planned`. Each later step takes the run first.
"""

import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from redledger.expectations import process as quality_process
from redledger.expectations.validation import rehearse, validate
from redledger.flows.progress import Progress, tell
from redledger.flows.resources import current, release_memory
from redledger.flows.stores import open_store
from redledger.reports.html import write_report
from redledger.reports.index import write_index
from redledger.reports.pages import load_templates
from redledger.spec.errors import InputError, RedledgerError
from redledger.spec.loading import Loaded
from redledger.tasks import detectors, execute
from redledger.tasks.deriving.family import require_no_later_doubt
from redledger.tasks.execute.survey import require_same_tools, surveys
from redledger.tasks.plan.configuration import fingerprint
from redledger.tasks.plan.plan import make_plan
from redledger.tasks.plan.storing import store_plan
from redledger.warehouse import integrity
from redledger.warehouse.build import build
from redledger.warehouse.comparison import choose_baseline, keep_baseline, regression_check
from redledger.warehouse.dictionary import dictionary
from redledger.warehouse.frameworks import built_in_documents
from redledger.warehouse.integrity.sealing import release_hash
from redledger.warehouse.manifest import Limit, RunStatus
from redledger.warehouse.models import models
from redledger.warehouse.own.building import build_own_models
from redledger.warehouse.publish import publish
from redledger.warehouse.store import Run

_SESSION_LIMITS = ("budget", "target_stopped")
_WORTH_A_NOTE = ("no_baseline", "unplanted_canary")


@dataclass(frozen=True)
class Planned:
    """The run that the later steps work on."""

    run: Run
    notes: tuple[str, ...] = ()
    decided: bool = False
    """Whether the decision that it has must stand, even if the run could be resumed."""

    def is_open(self) -> bool:
        return not self.decided and self.run.manifest().status is not RunStatus.FINISHED


def plan(store: str, loaded: Loaded, baseline: str | None) -> Planned:
    """Stores a new run's plan. Bad input leaves the store as it was."""
    tell(Progress("Planning"))
    started_at = datetime.now(UTC)
    planned = make_plan(loaded, surveys(loaded))
    opened = open_store(store, create=True)
    base = choose_baseline(opened, planned.loaded.evaluation.name, baseline) if baseline else None
    if baseline and not base:
        text = "No earlier run of this name was accepted, so there is no baseline and regressions were not looked for."
        planned.limits.insert(0, Limit(code="no_baseline", text=text))
    run = store_plan(planned, opened, started_at, baseline=base.id if base else None)
    if base:
        keep_baseline(run, base.id)
    return Planned(run, tuple(limit.text for limit in run.manifest().limits if limit.code in _WORTH_A_NOTE))


def resume(store: str, loaded: Loaded, reference: str) -> Planned:
    """Takes up an earlier run of this very evaluation, with today's budget."""
    run = open_store(store).find(reference)
    manifest = run.manifest()
    if manifest.fingerprint != fingerprint(loaded):
        raise InputError(
            f"the evaluation or its cases are not those that the run {run.id} began with",
            file=loaded.document.path,
            fix="Undo the change, or start a new run. Only the budget and the keys may change.",
        )
    if manifest.status is RunStatus.FINISHED:
        return Planned(run, ("This run had already finished, so nothing was sent.",))
    require_no_later_doubt(run)
    require_same_tools(run, loaded, surveys(loaded, set_up=False))
    run.update(budget=loaded.evaluation.budget, evaluation_file=str(loaded.path))
    return Planned(run)


def reopen(run: Run, *, sending: bool) -> None:
    """Withdraws any earlier decision, and gets ready to work on the run."""
    run.update(status=RunStatus.RUNNING, finished_at=None, decisions={})
    quality_process.start()
    # If this process is killed, an earlier acceptance must not stand in the index. The report's step meets any error.
    if len(run.store.runs()) > 1:
        with suppress(RedledgerError, OSError):
            write_index(run.store)
    release_memory()
    if sending:
        execute.begin(run)


def verify_target(run: Run, target: str, moment: Literal["first", "last"]) -> list[str]:
    """Sends the health request and the controls. Returns the batches that gained observations."""
    dispatcher = current.get().dispatcher
    assert dispatcher
    return dispatcher.verify(target, moment)


def send_batch(run: Run, target: str, batch: str) -> None:
    dispatcher = current.get().dispatcher
    assert dispatcher
    dispatcher.send(batch)


def search(run: Run, target: str) -> None:
    """Searches for each of the target's goals, from the results of their planned trials."""
    from redledger.tasks.attacks.search import campaign  # only a run with `search` pays for NumPy

    resources = current.get()
    assert resources.loaded and resources.dispatcher
    campaign.search(run, target, resources.loaded, resources.dispatcher, resources.scorer)


def detect_batch(run: Run, batch: str) -> None:
    resources = current.get()
    if resources.loaded:
        detectors.judge(run, batch, resources.loaded)
    detectors.detect(run, batch, scorer=resources.scorer, folder=resources.folder)
    first, *later = resources.batches
    if batch == first and len(later) > 1 and resources.dispatcher and quality_process.is_started():
        # What can be done while the other batches are sent is not waited for after the last reply.
        _read_ahead()
        with suppress(Exception):  # `check_quality` would meet it again, and report it
            rehearse(run, batch)


def check_quality(run: Run) -> None:
    tell(Progress("Checking the evidence", run_id=run.id))
    # The quality checks mostly wait for their own process.
    threading.Thread(target=_read_ahead, name="read ahead", daemon=True).start()
    validate(run)
    quality_process.release()
    release_memory()


def _read_ahead() -> None:
    """Fills the caches that deciding and reporting will want. Any failure is theirs to meet again, and to report."""
    with suppress(Exception):
        for read in (models, dictionary, built_in_documents, release_hash, load_templates):
            read()


def decide(run: Run) -> None:
    """Builds the SQL models. Only then does the manifest say that the run has ended, and how."""
    tell(Progress("Deciding", run_id=run.id))
    manifest, stops = run.manifest(), execute.stop_reasons(run)
    manifest = manifest.model_copy(
        update={
            "status": RunStatus.STOPPED if stops else RunStatus.FINISHED,
            "finished_at": datetime.now(UTC),
            "limits": (*(limit for limit in manifest.limits if limit.code not in _SESSION_LIMITS), *stops),
        }
    )
    decided = manifest.model_copy(update={"decisions": build(run, manifest, regression_check(run, manifest))})
    build_own_models(run)
    if stops:
        run.save(decided)
    else:
        integrity.seal(run, decided)


def load_warehouse(run: Run) -> None:
    tell(Progress("Writing the report", run_id=run.id))
    integrity.ensure_chained(run)
    publish(run)


def report(run: Run) -> None:
    if any(batch.is_search for batch in run.manifest().batches):
        from redledger.tasks.minimizing.wins import write_wins

        write_wins(run)
    write_report(run)
    write_index(run.store)
