"""The engines that run a flow's steps, and the choice between them."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from redledger.flows.prefect_server import prefect_is_configured, prefect_server
from redledger.flows.result import Result
from redledger.flows.runners.direct import Runner
from redledger.spec.errors import InputError
from redledger.spec.extras import require_extra
from redledger.warehouse.integrity import check_signing_key
from redledger.warehouse.location import checked


def run_flow(name: str, dag: Callable[..., Result], engine: str | None, dask: str | None, **parameters: Any) -> Result:
    """Calls `dag(runner, **parameters)`: by default under Prefect if it has a server, else directly.

    Prefect stores the parameters, so none may be a secret.
    """
    if engine not in (None, "direct", "prefect"):
        raise InputError(f"`{engine}` is not an engine", fix="Use prefect or direct.")
    parameters["store"] = checked(parameters["store"])

    def work(runner: Runner) -> Result:
        return run_dag(dag, runner, dask, parameters)

    if engine == "direct" or (engine is None and not prefect_is_configured()):
        return work(Runner())
    with prefect_server():
        from redledger.flows.prefect_flow import run_as_flow

        return run_as_flow(name, work, parameters)


def run_dag(dag: Callable[..., Result], runner: Runner, dask: str | None, parameters: dict[str, Any]) -> Result:
    """With `dask`, a scheduler's address, the batches go to that scheduler's workers."""
    check_signing_key()
    if dask is None:
        return dag(runner, **parameters)
    require_extra("dask", "distributed", "distributed>=2026.1")
    from redledger.flows.runners.dask import DaskRunner

    with closing(DaskRunner(dask, runner)) as spread:
        return dag(spread, **parameters)
