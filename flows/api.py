"""The Python API. `engine` is `prefect` or `direct`; by default Prefect runs the flow if it has a server."""

from pathlib import Path

from redledger.flows import jobs
from redledger.flows.engines import run_job
from redledger.flows.result import Result
from redledger.spec.policy import Context, Policy
from redledger.warehouse import DEFAULT_STORE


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

    `dask` is the address of a scheduler, whose workers then send and detect the batches.
    """
    return run_job(jobs.evaluate, engine, dask=dask, file=str(file), store=str(store), resume=resume, baseline=baseline)


def import_results(
    file: Path | str,
    *,
    store: Path | str = DEFAULT_STORE,
    engine: str | None = None,
    context: Context | None = None,
    policy: Policy | None = None,
    mapping: Path | str | None = None,
) -> Result:
    """Makes a run from results that were recorded elsewhere."""
    return run_job(
        jobs.import_results,
        engine,
        file=str(file),
        store=str(store),
        context=context or Context(),
        policy=policy or Policy(),
        mapping=str(mapping) if mapping else None,
    )
