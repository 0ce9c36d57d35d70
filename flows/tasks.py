"""The pipeline's steps as Prefect tasks, for a flow of your own.

Give each task what the one before it returned. Your own task can read `evidence.run`, and hand `evidence` on.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from prefect import runtime, task

from redledger.flows import steps
from redledger.flows.announcements import NotAccepted, announce, announce_waiting, final_state
from redledger.flows.batches import check_last, detect_batches, search_goals, send_batches, wait_for_batches
from redledger.flows.failures import in_safe_words
from redledger.flows.prefect_display import log_step
from redledger.flows.prefect_retries import plan_once, this_try
from redledger.flows.resources import claimed, run_resources
from redledger.flows.result import Result
from redledger.flows.runners.direct import Runner
from redledger.flows.runners.prefect import TASK_OPTIONS
from redledger.spec.errors import InputError, RedledgerError
from redledger.spec.loading import load_evaluation
from redledger.warehouse import DEFAULT_STORE
from redledger.warehouse.integrity import check_signing_key
from redledger.warehouse.store import Run

__all__ = ["Evidence", "NotAccepted", "check_quality", "decide", "detect", "gate", "plan", "publish", "search", "send"]

_ORDER = "Call plan, send, search if a suite has one, detect, check_quality, decide and publish in this order."


@dataclass(frozen=True)
class Evidence(steps.Planned):
    """A run on its way through the tasks."""

    last_task: str = "plan"


@task(**TASK_OPTIONS)
def plan(file: Path | str, store: Path | str = DEFAULT_STORE, baseline: str | None = None) -> Evidence:
    """Stores a new run's plan. When the flow is retried, an earlier run that was not accepted stands."""
    with _safe_errors():
        check_signing_key()
        planned = plan_once(this_try(), steps.plan, str(store), load_evaluation(Path(file)), baseline)
        log_step(steps.plan, (), planned)
    return Evidence(planned.run, planned.notes, planned.decided)


@task(**TASK_OPTIONS)
def send(evidence: Evidence) -> Evidence:
    """Sends every trial, between each target's first and last checks, and stores the observations."""
    return _advance(evidence, "plan", "send", lambda run: _work_on_batches(run, sending=True))


@task(**TASK_OPTIONS)
def search(evidence: Evidence) -> Evidence:
    """Searches for the goals of each suite with `search`, within the budget that `send` left."""

    def step(run: Run) -> None:
        if _has_searches(run):
            _work_on_batches(run, sending=True, searching=True)

    return _advance(evidence, "send", "search", step)


@task(**TASK_OPTIONS)
def detect(evidence: Evidence) -> Evidence:
    """Applies the checks and the judges to the observations."""
    earlier = "search" if evidence.last_task == "search" or _has_searches(evidence.run) else "send"
    return _advance(evidence, earlier, "detect", lambda run: _work_on_batches(run, sending=False))


@task(**TASK_OPTIONS)
def check_quality(evidence: Evidence) -> Evidence:
    """Finds the gaps in the evidence."""
    return _advance(evidence, "detect", "check_quality", steps.check_quality)


@task(**TASK_OPTIONS)
def decide(evidence: Evidence) -> Evidence:
    """Builds the SQL models, and seals a run that has finished."""
    return _advance(evidence, "check_quality", "decide", steps.decide)


@task(**TASK_OPTIONS)
def publish(evidence: Evidence) -> Result:
    """Loads the warehouse, writes the report, and announces the decision with an event and an artifact."""
    with _working_on(evidence, "decide"):
        steps.load_warehouse(evidence.run)
        steps.report(evidence.run)
        announce_waiting(evidence.run.store.path)
        announce(result := Result(evidence.run, evidence.notes), runtime.flow_run.id, ends_flow=False)
    return result


@task(**TASK_OPTIONS)
def gate(result: Result) -> Result:
    """Raises NotAccepted unless the release is accepted."""
    if isinstance(error := final_state(result).data, NotAccepted):
        raise error
    return result


def _advance(evidence: Evidence, earlier: str, name: str, step: Callable[[Run], None]) -> Evidence:
    with _working_on(evidence, earlier):
        if evidence.is_open():
            step(evidence.run)
            log_step(step, (evidence.run,), None)
    return replace(evidence, last_task=name)


def _has_searches(run: Run) -> bool:
    return any(batch.is_search for batch in run.manifest().batches)


def _work_on_batches(run: Run, *, sending: bool, searching: bool = False) -> None:
    loaded, runner = load_evaluation(Path(run.manifest().evaluation_file or "")), Runner()
    start = runner.call(steps.resume, str(run.store.path), loaded, run.id)  # refuses a file that has changed
    steps.reopen(run, sending=sending and not searching)
    with run_resources(run, loaded, sending=sending) as resources, runner.concurrently(resources):
        sent = send_batches(runner, resources, after=start)
        sent |= search_goals(runner, resources, after=sent) if searching else {}
        last_checks = check_last(runner, resources, after=sent)
        detected = detect_batches(runner, resources, after={} if sending else {batch: [] for batch in sent})
        wait_for_batches(runner, resources, detected, last_checks)


@contextmanager
def _working_on(evidence: Evidence, earlier: str) -> Iterator[None]:
    """No step can be left out, since a decision needs them all."""
    if evidence.last_task != earlier:
        problem = f"a task that follows `{earlier}` was given the result of `{evidence.last_task}`"
        raise InputError(problem, fix=_ORDER)
    with _safe_errors(), claimed(evidence.run):
        yield


@contextmanager
def _safe_errors() -> Iterator[None]:
    """Prefect stores what a task raises, and another library's message could quote a request."""
    try:
        yield
    except RedledgerError:
        raise
    except Exception as error:
        raise RuntimeError(in_safe_words(error)) from None
