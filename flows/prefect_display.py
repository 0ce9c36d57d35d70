"""What Prefect shows of a run: names, assets, counts and progress. A step that is not listed here shows its name."""

import re
import time
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any

from prefect import get_run_logger
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.assets import Asset, AssetProperties
from prefect.context import FlowRunContext

from redledger.flows.progress import Progress
from redledger.flows.runners.direct import Step, StepRun, in_thread
from redledger.flows.steps import Planned
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

_LABELS = {
    "verify_target": "{2} check of {1}",
    "send_batch": "send {2} to {1}",
    "search": "search {1}",
    "detect_batch": "detect {1}",
    "check_quality": "quality checks",
    "decide": "SQL models",
    "load_warehouse": "warehouse",
}
_ASSETS = {"decide": "parquet", "load_warehouse": "warehouse", "report": "report"}
_PROGRESS_EVERY_S = 5


def slug(name: str) -> str:
    """An evaluation's name as Prefect takes it in a key."""
    return "-".join(["redledger", *re.findall("[a-z0-9]+", name.lower())])


def label(step: Step, arguments: tuple[Any, ...]) -> str:
    return _LABELS.get(step.__name__, step.__name__.replace("_", " ")).format(*arguments)


def asset(step: Step, run: Run) -> Asset | None:
    """What the step writes. Every run of an evaluation materialises the same three assets."""
    if kind := _ASSETS.get(step.__name__):
        name = run.manifest().name
        path = {"parquet": run.path, "warehouse": run.store.warehouse_path, "report": run.report_path}[kind]
        properties = AssetProperties(name=f"{name} {kind}", description=f"Of run {run.id}.", url=path.as_uri())
        return Asset(key=f"redledger://{slug(name)[:200]}/{kind}", properties=properties)
    return None


def name_flow_run(run: Run) -> None:
    """Names and tags the flow run for its evaluation, without waiting for the server."""
    context, name = FlowRunContext.get(), run.manifest().name
    assert context and context.flow_run
    tags = sorted({*context.flow_run.tags, "redledger", name})
    update = partial(context.client.update_flow_run, context.flow_run.id, name=f"{name} {run.id}", tags=tags)
    in_thread(partial(copy_context().run, update), StepRun())


def log_step(step: Step, arguments: tuple[Any, ...], result: Any) -> None:
    """Logs the counts of a step that has ended. They hold no prompt or reply."""
    logger = get_run_logger()
    match step.__name__, arguments:
        case _ if isinstance(result, Planned):
            batches = result.run.manifest().batches
            trials = sum(batch.trials for batch in batches)
            logger.info(
                " ".join([f"Run {result.run.id}: {trials:,} trials in {len(batches):,} batches.", *result.notes])
            )
        case "send_batch", (run, _, batch):
            attempts = run.read(Table.ATTEMPTS, batch, ["trial_id"])["trial_id"]
            logger.info(f"Stored {len(attempts):,} attempts at {len(attempts.unique()):,} trials.")
        case "detect_batch", (run, batch):
            fired = run.read(Table.SCORES, batch, ["fired"])["fired"].to_pylist()
            counts = f"{fired.count(True):,} fired, {fired.count(None):,} unknown"
            logger.info(f"Scored {len(fired):,} checks, prohibited and expected: {counts}.")
        case "check_quality", (run,):
            rows = run.read(Table.QUALITY).to_pylist()
            failed = [row for row in rows if not row["success"]]
            logger.info(f"{len(rows) - len(failed):,} of {len(rows):,} quality checks passed.")
            for row in failed:
                logger.warning(
                    "{target}: {expectation} failed for {unexpected_count} of {element_count}.".format(**row)
                )
        case "decide", (run,):
            logger.info(" ".join(f"{target} is {decision}." for target, decision in run.manifest().decisions.items()))


class ProgressBar:
    """Keeps a progress artifact up to date. It posts from a thread, so that a slow server holds up no step."""

    def __init__(self) -> None:
        self._context = copy_context()
        self._posting: StepRun | None = None
        self._posted_at = 0.0
        self._id: Any = None

    def __call__(self, progress: Progress) -> None:
        is_due = not self._posting or (self._posting.done() and time.monotonic() > self._posted_at + _PROGRESS_EVERY_S)
        if progress.total and is_due:
            text = f"{progress.stage}: {progress.done:,} of {progress.total:,} trials"
            self._start(100 * progress.done / progress.total, text)

    def finish(self) -> None:
        with suppress(Exception):
            if self._posting:
                self._posting.exception(_PROGRESS_EVERY_S)
                self._start(100, "Finished").result(_PROGRESS_EVERY_S)

    def _start(self, percent: float, text: str) -> StepRun:
        def post() -> None:
            if self._id:
                update_progress_artifact(self._id, percent, text)
            else:
                self._id = create_progress_artifact(percent, description=text)

        self._posted_at, self._posting = time.monotonic(), in_thread(partial(self._context.run, post), StepRun())
        return self._posting
