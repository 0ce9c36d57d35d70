"""The steps as the wiring calls them: with paths and names alone, since Prefect inspects and stores arguments."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from redledger.expectations.validation import validate
from redledger.flows.workbench import workbench_of
from redledger.reports.html import write_report
from redledger.reports.index import write_index
from redledger.reports.pages import load_templates
from redledger.spec.loading import load_evaluation
from redledger.tasks import detectors, execute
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
from redledger.warehouse.publish import publish
from redledger.warehouse.store import Run, Store

_SESSION_LIMITS = ("budget", "target_stopped")


def plan(file: str, store: str, baseline: str | None) -> str:
    """The path of a new run. Bad input leaves the store as it was."""
    started_at = datetime.now(UTC)
    planned = make_plan(load_evaluation(Path(file)))
    opened = Store.open(store, create=True)
    base = choose_baseline(opened, planned.loaded.evaluation.name, baseline) if baseline else None
    if baseline and not base:
        text = "No earlier run of this name was accepted, so there is no baseline and regressions were not looked for."
        planned.limits.insert(0, Limit(code="no_baseline", text=text))
    run = store_plan(planned, opened, started_at, baseline=base.id if base else None)
    if base:
        keep_baseline(run, base.id)
    return str(run.path)


def verify_target(run: str, target: str, moment: Literal["first", "last"]) -> list[str]:
    """Returns the batches that gained observations."""
    dispatcher = workbench_of(run).dispatcher
    assert dispatcher
    return dispatcher.verify(target, moment)


def send_batch(run: str, batch: str) -> None:
    dispatcher = workbench_of(run).dispatcher
    assert dispatcher
    dispatcher.send(batch)


def detect_batch(run: str, batch: str) -> None:
    bench = workbench_of(run)
    if bench.loaded:
        detectors.judge(bench.run, batch, bench.loaded)
    detectors.detect(bench.run, batch, scorer=bench.scorer, folder=bench.folder)


def check_quality(run: str) -> None:
    validate(Run(Path(run)))


def read_ahead() -> None:
    """Fills the caches that deciding and reporting will want. Any failure is theirs to meet again, and to report."""
    with suppress(Exception):
        for read in (models, dictionary, built_in_documents, release_hash, load_templates):
            read()


def decide(run_path: str) -> None:
    """Builds the SQL models. Only then does the manifest say that the run has ended, and how."""
    run = Run(Path(run_path))
    manifest, stops = run.manifest(), execute.stop_reasons(run)
    manifest = manifest.model_copy(
        update={
            "status": RunStatus.STOPPED if stops else RunStatus.FINISHED,
            "finished_at": datetime.now(UTC),
            "limits": (*(limit for limit in manifest.limits if limit.code not in _SESSION_LIMITS), *stops),
        }
    )
    decided = manifest.model_copy(update={"decisions": build(run, manifest, regression_check(run, manifest))})
    if stops:
        run.save(decided)
    else:
        integrity.seal(run, decided)


def load_warehouse(run_path: str) -> None:
    run = Run(Path(run_path))
    integrity.ensure_chained(run)
    publish(run)


def report(run_path: str, await_warehouse: Callable[[], None]) -> None:
    run = Run(Path(run_path))
    write_report(run, await_warehouse=await_warehouse)
    write_index(run.store)
