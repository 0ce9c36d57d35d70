"""Flows that make a new run from an earlier one."""

from datetime import UTC, datetime
from pathlib import Path

from redledger.flows.engines import Engine, run_job
from redledger.flows.progress import Progress, tell
from redledger.flows.result import Result
from redledger.flows.wiring import complete
from redledger.spec.loading import Loaded, load_evaluation
from redledger.tasks.deriving.rerunning import store_rerun
from redledger.tasks.deriving.rescoring import store_rescore
from redledger.tasks.deriving.rules import read_rules
from redledger.warehouse import DEFAULT_STORE
from redledger.warehouse.integrity import check_signing_key
from redledger.warehouse.store import Run, Store


def rescore(
    run: str, file: Path | str | None = None, *, store: Path | str = DEFAULT_STORE, engine: str | None = None
) -> Result:
    """Scores a run's stored observations again, as a new run, with no request to any target.

    `file` is an evaluation file, or one with only `context` and `policy`. Without it the stored checks apply.
    """
    return run_job(rescoring, engine, run=run, file=str(file) if file else None, store=str(store))


def rerun(
    file: Path | str, run: str, *, store: Path | str = DEFAULT_STORE, engine: str | None = None, dask: str | None = None
) -> Result:
    """Sends a run's inconclusive trials again, as a new run that carries over the others' observations."""
    return run_job(rerunning, engine, dask=dask, file=str(file), run=run, store=str(store))


def rescoring(engine: Engine, run: str, file: str | None, store: str) -> Result:
    parent, rules = Store.open(store).find(run), read_rules(Path(file)) if file else None
    check_signing_key()
    tell(Progress("Planning"))
    child = Run(Path(engine.call("plan", plan_rescore, str(parent.path), file)))
    complete(engine, child, rules if isinstance(rules, Loaded) else None, send=False)
    return Result(child)


def rerunning(engine: Engine, file: str, run: str, store: str) -> Result:
    loaded, parent = load_evaluation(Path(file)), Store.open(store).find(run)
    check_signing_key()
    tell(Progress("Planning"))
    path = engine.call("plan", plan_rerun, str(parent.path), file)
    if path is None:
        return Result(parent, ("This run has no inconclusive trial, so nothing was sent and no run was made.",))
    complete(engine, Run(Path(path)), loaded, send=True)
    return Result(Run(Path(path)))


def plan_rescore(parent: str, file: str | None) -> str:
    rules = read_rules(Path(file)) if file else None
    return str(store_rescore(Run(Path(parent)), rules, datetime.now(UTC)).path)


def plan_rerun(parent: str, file: str) -> str | None:
    run = store_rerun(Run(Path(parent)), load_evaluation(Path(file)), datetime.now(UTC))
    return str(run.path) if run else None
