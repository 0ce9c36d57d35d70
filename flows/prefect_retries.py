"""Keeps an orchestrator's retry from drawing new evidence in place of a run that was not accepted."""

from typing import Any, NamedTuple, cast
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.context import FlowRunContext, TaskRunContext

from redledger.flows import steps
from redledger.flows.runners.direct import Step
from redledger.flows.stores import open_store
from redledger.spec.hashing import digest
from redledger.spec.loading import Loaded
from redledger.spec.vocabulary import Decision
from redledger.warehouse.location import address_of, local_folder
from redledger.warehouse.manifest import RunKind


class Try(NamedTuple):
    outermost: UUID
    """The flow run or task run that all tries have in common."""
    is_retry: bool


def this_try() -> Try:
    """Looks at this flow run, those above it, and the task that called it."""
    context, task = FlowRunContext.get(), TaskRunContext.get()
    assert context and context.flow_run
    client = cast(SyncPrefectClient, context.client)
    runs: list[Any] = [context.flow_run]
    while runs[-1].parent_task_run_id:
        if not (parent := client.read_task_run(runs[-1].parent_task_run_id).flow_run_id):
            break
        runs.append(client.read_flow_run(parent))
    if task:
        runs.insert(0 if task.task_run.flow_run_id else len(runs), task.task_run)
    return Try(runs[-1].id, any(run.run_count > 1 for run in runs))


def plan_once(current: Try, step: Step, store: str, source: Loaded | str | None, *arguments: Any) -> steps.Planned:
    """Plans with `step`, unless an earlier try of the same flow run, or of one above it, left a run that must stand.

    That is a run that was not accepted, or one that was cut short after it may have seen a failure.
    """
    file = source.path if isinstance(source, Loaded) else source
    tries = local_folder(store) / "prefect" / "tries" / digest([str(current.outermost), step.__name__, str(file)], 32)
    names = sorted(marker.name for marker in tries.glob("*")) if current.is_retry else []
    if current.is_retry and address_of(store):  # the earlier try may have been on another machine
        opened = open_store(store, create=True)
        opened.fetch_folder(tries)
        names = [run.id for run in opened.runs() if (tries / run.id).exists()]  # an unpublished plan sent nothing
    for name in names:
        run = open_store(store).find(name)
        manifest = run.manifest()
        if manifest.decision is None and manifest.kind is not RunKind.RESCORE and isinstance(source, Loaded):
            return steps.resume(store, source, run.id)
        if manifest.decision not in (None, Decision.ACCEPTED):
            note = "This is a retry, so the earlier decision stands. To test again, start a new flow run."
            return steps.Planned(run, (note,), decided=True)
    planned: steps.Planned = step(store, source, *arguments)
    tries.mkdir(parents=True, exist_ok=True)
    (tries / planned.run.id).touch()
    planned.run.store.share(tries / planned.run.id)
    return planned
