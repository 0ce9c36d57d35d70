"""The flows that `prefect.yaml` deploys. Prefect stores their parameters in plain text, so none is a secret."""

import json
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from prefect import State, flow
from prefect.blocks.system import Secret
from prefect.exceptions import FailedRun

from redledger.flows.evaluate import evaluation
from redledger.flows.prefect_flow import conclude, run_as_flow
from redledger.flows.prefect_server import variables_set
from redledger.flows.rescore import rescoring
from redledger.flows.result import Result
from redledger.flows.runners import run_dag
from redledger.flows.runners.direct import StepRun
from redledger.flows.runners.prefect import PrefectRunner
from redledger.flows.stores import open_store
from redledger.spec.errors import InputError
from redledger.spec.loading import Loaded, load_evaluation
from redledger.spec.secrets import Secrets
from redledger.tasks.deriving.rules import read_rules
from redledger.tasks.plan.configuration import fingerprint
from redledger.warehouse import DEFAULT_STORE
from redledger.warehouse.location import address_of
from redledger.warehouse.manifest import RunKind, RunStatus


@flow(name="redledger-evaluate", persist_result=True, retries=0)
def evaluate(
    file: str,
    store: str = DEFAULT_STORE,
    baseline: str | None = None,
    resume: str | None = None,
    finish_crashed: bool = False,
    secret_blocks: dict[str, str] | None = None,
    dask: str | None = None,
) -> State[Any]:
    """Runs an evaluation to its release decision and report.

    Args:
        file: The evaluation file.
        store: The evidence store's folder, or its s3:// address.
        baseline: Block regressions against this run, or `last-accepted`.
        resume: Finish this earlier run, and start no new one.
        finish_crashed: If this evaluation's last run crashed, finish it before starting the new one.
        secret_blocks: For each environment variable, the name of the Secret block that holds its value.
        dask: The address of a Dask scheduler to spread the batches over.
    """

    parameters = {"file": file, "store": store, "resume": resume, "baseline": baseline}

    def work(runner: PrefectRunner) -> Result:
        if finish_crashed and not resume and (crashed := _crashed_run(file, store)):
            # A flow run of its own: old evidence must not stand in for today's, nor its failure prevent today's.
            earlier = parameters | {"resume": crashed, "baseline": None}
            with suppress(Exception):
                run_as_flow("evaluate", lambda own: run_dag(evaluation, own, dask, earlier), earlier, runner.secrets)
        return run_dag(evaluation, runner, dask, parameters)

    return _deployed(work, store, secret_blocks)


@flow(name="redledger-rescore", persist_result=True, retries=0)
def rescore(
    run: str = "latest",
    file: str | None = None,
    store: str = DEFAULT_STORE,
    secret_blocks: dict[str, str] | None = None,
    dask: str | None = None,
) -> State[Any]:
    """Scores a run's stored observations again, as a new run, with no request to any target.

    Args:
        run: A run's id, a unique prefix of it, or `latest`.
        file: An evaluation file, or one with only `context` and `policy`. Without it the stored checks apply.
        store: The evidence store's folder, or its s3:// address.
        secret_blocks: For each environment variable, the name of the Secret block that holds its value.
        dask: The address of a Dask scheduler to spread the batches over.
    """

    def work(runner: PrefectRunner) -> Result:
        chosen = _latest_run(file, store) if run == "latest" and file else run
        return run_dag(rescoring, runner, dask, {"run": chosen, "file": file, "store": store})

    return _deployed(work, store, secret_blocks)


def _latest_run(file: str, store: str) -> str:
    """Deployments share a store, in which the latest run may be another evaluation's."""
    if not isinstance(rules := read_rules(Path(file)), Loaded):
        return "latest"
    runs = reversed(open_store(store).runs())
    return next((run.id for run in runs if run.manifest().name == rules.evaluation.name), "latest")


def _deployed(work: Callable[[PrefectRunner], Result], store: str, blocks: dict[str, str] | None) -> State[Any]:
    logging.getLogger("prefect.flow_runs").addFilter(_is_news)

    def with_keys(runner: PrefectRunner) -> Result:
        keys = {variable: _secret(variable, block) for variable, block in (blocks or {}).items()}
        runner.secrets = Secrets(keys.items())
        with variables_set(keys):
            return work(runner)

    return conclude(with_keys, store, PrefectRunner(Secrets()), StepRun())


def _is_news(record: logging.LogRecord) -> bool:
    """A worker logs any failed state again as an unexpected exception, which would make Blocked look like a crash."""
    return not (record.exc_info and isinstance(record.exc_info[1], FailedRun))


def _secret(variable: str, block: str) -> str:
    """The message leaves out the block's name, in case a key was put there by mistake."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", variable):
        fix = "Write each as VARIABLE: block-name."
        raise InputError("a key is not an environment variable's name", place="secret_blocks", fix=fix)
    try:
        value = Secret.load(block).get()  # type: ignore[union-attr]
    except ValueError:
        fix = "Create the Secret block on this server, and give its name, not its value."
        raise InputError("no Secret block has this name", place=f"secret_blocks.{variable}", fix=fix) from None
    return value if isinstance(value, str) else json.dumps(value)  # Prefect reads a key of digits as a number


def _crashed_run(file: str, store: str) -> str | None:
    """The last run of this very evaluation, if it came to no decision and nothing is running it."""
    if not (address_of(store) or Path(store, "store.json").exists()):
        return None
    wanted = fingerprint(load_evaluation(Path(file)))
    opened = open_store(store, create=True)
    for run in reversed(opened.runs()):
        manifest = run.manifest()
        if manifest.kind is RunKind.RUN and manifest.fingerprint == wanted:
            if manifest.status in (RunStatus.RUNNING, RunStatus.INTERRUPTED):
                with suppress(Timeout), FileLock(run.path / "run.lock").acquire(blocking=False):
                    return None if opened.remote and opened.remote.is_at_work(run) else run.id
            return None
    return None
