"""The flow that sends a run's inconclusive trials again."""

from datetime import UTC, datetime
from pathlib import Path

from redledger.flows.evaluate import pipeline
from redledger.flows.progress import Progress, tell
from redledger.flows.result import Result
from redledger.flows.runners import run_flow
from redledger.flows.runners.direct import Runner
from redledger.flows.steps import Planned
from redledger.flows.stores import open_store
from redledger.spec.loading import Loaded, load_evaluation
from redledger.tasks.deriving.family import newer_blocks
from redledger.tasks.deriving.rerunning import store_rerun
from redledger.tasks.plan.configuration import fingerprint
from redledger.warehouse import DEFAULT_STORE


def rerun(
    file: Path | str, run: str, *, store: Path | str = DEFAULT_STORE, engine: str | None = None, dask: str | None = None
) -> Result:
    """Sends a run's inconclusive trials again, as a new run that carries over the others' observations."""
    return run_flow("rerun", _rerunning, engine, dask, file=str(file), run=run, store=str(store))


def _rerunning(runner: Runner, file: str, run: str, store: str) -> Result:
    loaded = load_evaluation(Path(file))
    return pipeline(runner, runner.call(plan_rerun, store, loaded, run), loaded, send=True)


def plan_rerun(store: str, loaded: Loaded, reference: str) -> Planned:
    parent = open_store(store).find(reference)
    tell(Progress("Planning"))
    notes = tuple(limit.text for limit in newer_blocks(parent, fingerprint(loaded)))
    if run := store_rerun(parent, loaded, datetime.now(UTC)):
        return Planned(run, notes)
    return Planned(
        parent, ("This run has no inconclusive trial, so nothing was sent and no run was made.", *notes), True
    )
