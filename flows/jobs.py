"""Each job as a function of an engine. Its other parameters are plain values that hold no secret."""

from datetime import UTC, datetime
from pathlib import Path

from redledger.flows import steps
from redledger.flows.engines import Engine
from redledger.flows.progress import Progress, tell
from redledger.flows.result import Result
from redledger.flows.wiring import complete
from redledger.spec.errors import InputError
from redledger.spec.loading import Loaded, load_evaluation
from redledger.spec.policy import Context, Policy
from redledger.tasks.importers import import_file
from redledger.tasks.plan.configuration import fingerprint
from redledger.warehouse.integrity import check_signing_key
from redledger.warehouse.manifest import RunStatus
from redledger.warehouse.store import Run, Store

_WORTH_A_NOTE = ("no_baseline", "unplanted_canary")


def evaluate(engine: Engine, file: str, store: str, resume: str | None, baseline: str | None) -> Result:
    loaded = load_evaluation(Path(file))
    check_signing_key()
    notes: tuple[str, ...] = ()
    if resume:
        run = _resumable(Store.open(store).find(resume), loaded)
        if run.manifest().status is RunStatus.FINISHED:
            notes = ("This run had already finished, so nothing was sent.",)
    else:
        tell(Progress("Planning"))
        run = Run(Path(engine.call("plan", steps.plan, file, store, baseline)))
        notes = tuple(limit.text for limit in run.manifest().limits if limit.code in _WORTH_A_NOTE)
    complete(engine, run, loaded, send=True)
    return Result(run, notes)


def _resumable(run: Run, loaded: Loaded) -> Run:
    manifest = run.manifest()
    if manifest.fingerprint != fingerprint(loaded):
        raise InputError(
            f"the evaluation or its cases are not those that the run {run.id} began with",
            file=loaded.document.path,
            fix="Undo the change, or start a new run. Only the budget and the keys may change.",
        )
    if manifest.status is not RunStatus.FINISHED:
        run.update(budget=loaded.evaluation.budget, evaluation_file=str(loaded.path))
    return run


def import_results(
    engine: Engine, file: str, store: str, context: Context, policy: Policy, mapping: str | None
) -> Result:
    check_signing_key()
    tell(Progress("Reading"))
    imported = import_file(
        Path(file),
        Store.open(store, create=True),
        context=context,
        policy=policy,
        mapping=Path(mapping) if mapping else None,
        now=datetime.now(UTC),
    )
    complete(engine, imported.run, None, send=False)
    return Result(imported.run, ("This file was imported before, so this is that run.",) if imported.existed else ())
