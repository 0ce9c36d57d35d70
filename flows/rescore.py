"""The flow that scores a run's stored observations again."""

from datetime import UTC, datetime
from pathlib import Path

from redledger.flows.evaluate import pipeline
from redledger.flows.progress import Progress, tell
from redledger.flows.result import Result
from redledger.flows.runners import run_flow
from redledger.flows.runners.direct import Runner
from redledger.flows.steps import Planned
from redledger.flows.stores import open_store
from redledger.spec.loading import Loaded
from redledger.tasks.deriving.rescoring import store_rescore
from redledger.tasks.deriving.rules import read_rules
from redledger.warehouse import DEFAULT_STORE


def rescore(
    run: str, file: Path | str | None = None, *, store: Path | str = DEFAULT_STORE, engine: str | None = None
) -> Result:
    """Scores a run's stored observations again, as a new run, with no request to any target.

    `file` is an evaluation file, or one with only `context` and `policy`. Without it the stored checks apply.
    """
    return run_flow("rescore", rescoring, engine, None, run=run, file=str(file) if file else None, store=str(store))


def rescoring(runner: Runner, run: str, file: str | None, store: str) -> Result:
    parent, rules = open_store(store).find(run), read_rules(Path(file)) if file else None

    def plan_rescore(*_: str | None) -> Planned:
        tell(Progress("Planning"))
        return Planned(store_rescore(parent, rules, datetime.now(UTC)))

    plan = runner.call(plan_rescore, store, file, run)
    return pipeline(runner, plan, rules if isinstance(rules, Loaded) else None, send=False)
