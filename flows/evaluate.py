"""The pipeline as a DAG of steps, and the flow that runs an evaluation through it."""

from pathlib import Path

from redledger.flows import steps
from redledger.flows.batches import check_last, detect_batches, search_goals, send_batches, wait_for_batches
from redledger.flows.resources import claimed, run_resources
from redledger.flows.result import Result
from redledger.flows.runners import run_flow
from redledger.flows.runners.direct import Runner, StepRun
from redledger.spec.loading import Loaded, load_evaluation
from redledger.warehouse import DEFAULT_STORE


def pipeline(runner: Runner, plan: StepRun, loaded: Loaded | None, *, send: bool) -> Result:
    """Takes a planned run to its report. Without `send`, it works from the stored observations alone."""
    planned: steps.Planned = plan.result()
    run, decision = planned.run, plan
    with claimed(run):
        if planned.is_open():
            steps.reopen(run, sending=send)
            with run_resources(run, loaded, sending=send) as resources, runner.concurrently(resources):
                sent = send_batches(runner, resources, after=plan)
                sent |= search_goals(runner, resources, after=sent)
                last_checks = check_last(runner, resources, after=sent)
                detected = detect_batches(runner, resources, after={batch: [step] for batch, step in sent.items()})
                wait_for_batches(runner, resources, detected, last_checks)

                late = {batch: [check, detected[batch]] for check in last_checks for batch in check.result()}
                detected |= detect_batches(runner, resources, after=late)
                wait_for_batches(runner, resources, detected, last_checks)

            quality = runner.call(steps.check_quality, run, after=[*detected.values(), *last_checks] or [plan])
            decision = runner.call(steps.decide, run, after=[quality])
        warehouse = runner.call(steps.load_warehouse, run, after=[decision])
        runner.call(steps.report, run, after=[warehouse])
    return Result(run, planned.notes)


def evaluation(runner: Runner, file: str, store: str, resume: str | None, baseline: str | None) -> Result:
    loaded = load_evaluation(Path(file))
    plan = runner.call(steps.resume if resume else steps.plan, store, loaded, resume or baseline)
    return pipeline(runner, plan, loaded, send=True)


def evaluate(
    file: Path | str,
    *,
    store: Path | str = DEFAULT_STORE,
    engine: str | None = None,
    resume: str | None = None,
    baseline: str | None = None,
    dask: str | None = None,
) -> Result:
    """Runs an evaluation file to its decision and report, or with `resume` finishes an earlier run of it.

    `engine` is `prefect` or `direct`. By default Prefect runs the flow if it has a server.
    `dask` is the address of a scheduler, whose workers then send and detect the batches.
    """
    return run_flow(
        "evaluate", evaluation, engine, dask, file=str(file), store=str(store), resume=resume, baseline=baseline
    )
