"""The wiring's steps as Prefect tasks, inside a Prefect flow."""

from collections.abc import Callable
from typing import Any, TypeVar

from prefect import Task, flow, task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import ThreadPoolTaskRunner

from redledger.flows.engines import Pending

T = TypeVar("T")
_THREADS = 512
"""More than the wiring ever has in flight, so that the pool is never what limits a target."""


class PrefectEngine:
    shares_process = True

    def call(self, label: str, step: Callable[..., T], *arguments: Any) -> T:
        result: T = _as_task(label, step)(*arguments)
        return result

    def submit(self, label: str, step: Callable[..., Any], *arguments: Any) -> Pending:
        future: Pending = _as_task(label, step).submit(*arguments)
        return future


def _as_task(label: str, step: Callable[..., Any]) -> Task[..., Any]:
    # Prefect formats a run's name, and a label may hold a user's braces. Its cache would return stale results.
    return task(task_run_name=lambda: label, cache_policy=NO_CACHE, persist_result=False)(step)


def run_as_flow(job: Callable[..., T], parameters: dict[str, Any]) -> T:
    """The job's result, from a flow run that is named for it."""

    @flow(name=f"redledger-{job.__name__}", task_runner=ThreadPoolTaskRunner(_THREADS), persist_result=False)
    def wired(parameters: dict[str, Any]) -> T:
        return job(PrefectEngine(), **parameters)

    return wired(parameters)
