"""The flow that makes a run from results that were recorded elsewhere."""

from datetime import UTC, datetime
from pathlib import Path

from redledger.flows.evaluate import pipeline
from redledger.flows.progress import Progress, tell
from redledger.flows.result import Result
from redledger.flows.runners import run_flow
from redledger.flows.runners.direct import Runner
from redledger.flows.steps import Planned
from redledger.flows.stores import open_store
from redledger.spec.policy import Context, Policy
from redledger.tasks.importers import import_file
from redledger.warehouse import DEFAULT_STORE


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
    rules = {
        "context": context or Context(),
        "policy": policy or Policy(),
        "mapping": Path(mapping) if mapping else None,
    }
    return run_flow("import", _importing, engine, None, file=str(file), store=str(store), **rules)


def _importing(runner: Runner, file: str, store: str, context: Context, policy: Policy, mapping: Path | None) -> Result:
    def read_results(store: str, file: str) -> Planned:
        tell(Progress("Reading"))
        opened, now = open_store(store, create=True), datetime.now(UTC)
        imported = import_file(Path(file), opened, context=context, policy=policy, mapping=mapping, now=now)
        return Planned(
            imported.run, ("This file was imported before, so this is that run.",) if imported.existed else ()
        )

    return pipeline(runner, runner.call(read_results, store, file), None, send=False)
