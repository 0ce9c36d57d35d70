"""The wiring's steps as Prefect tasks, inside a Prefect flow.

Prefect logs, stores and pickles what a task or a flow raises, so ours return a state and keep the exception.
"""

import inspect
import os
import re
import signal
import tempfile
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from prefect import State, flow, get_client, get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.events import emit_event
from prefect.exceptions import TerminationSignal
from prefect.settings import get_current_settings, temporary_settings
from prefect.states import Cancelled, Completed, Failed

from redledger.flows.engines import Cluster, DirectEngine
from redledger.flows.failures import in_safe_words
from redledger.flows.result import Result
from redledger.reports.ci import write_markdown
from redledger.spec.errors import InputError
from redledger.spec.secrets import Secrets
from redledger.spec.vocabulary import Decision
from redledger.tasks.execute import Stopped

T = TypeVar("T")
_LAST_WORD_S = 2
_FLOW_NAMES = {"import_results": "import", "rescoring": "rescore"}


class PrefectEngine(DirectEngine):
    """Submitted tasks get the direct engine's threads: Prefect's own runner would wait for them after Ctrl-C."""

    def __init__(self, cluster: Cluster | None) -> None:
        super().__init__(cluster)
        self.secrets = Secrets()
        """Scrubbed from every message, even where the evaluation does not treat them as secrets."""

    def call(self, label: str, step: Callable[..., T], *arguments: Any) -> T:
        ending = Ending()

        @wraps(step)
        def guarded(*arguments: Any) -> State[Any]:
            ending.attempt(lambda: step(*arguments))
            return self.failed(ending.error) if ending.error else Completed()

        # Prefect formats a run's name, and a label may hold a user's braces. Its cache would return stale results.
        as_task = task(task_run_name=lambda: label, cache_policy=NO_CACHE, persist_result=False, retries=0)(guarded)
        return cast(T, ending.result(as_task(*arguments, return_state=True)))

    def failed(self, error: Exception) -> State[Any]:
        if isinstance(error, Stopped):
            return Cancelled(message=str(error))
        message = self.secrets.scrub_excerpt(in_safe_words(error))
        get_run_logger().error("%s", message)
        return Failed(message=message)

    def conclude(self, work: Callable[[], Any], ending: "Ending") -> State[Any]:
        """The state for the flow that does this work. A scored run also gets its artifact and its event."""
        ending.attempt(work)
        if ending.error:
            return self.failed(ending.error)
        return _announce(ending.value) if isinstance(ending.value, Result) else Completed()


class Ending:
    """What a task or a flow returned or raised, kept in this process."""

    def __init__(self) -> None:
        self.value: Any = None
        self.error: Exception | None = None
        self._returned = False

    def attempt(self, work: Callable[[], Any]) -> None:
        try:
            self.value, self._returned = work(), True
        except Exception as error:
            self.error = error

    def result(self, state: State[Any]) -> Any:
        if self.error:
            raise self.error
        if not self._returned:
            raise RuntimeError(f"Prefect ended the work as {state.name}: {state.message}")
        return self.value


def _announce(result: Result) -> State[Any]:
    """Only an accepted release is of the type Completed, so that whatever waits on the flow is gated by it."""
    manifest, decision = result.manifest, result.decision
    emit_event(
        f"redledger.release.{decision}",
        resource={
            "prefect.resource.id": f"redledger.run.{result.run_id}",
            "prefect.resource.name": manifest.name,
            "redledger.kind": str(manifest.kind),
        },
        payload={
            "run_id": result.run_id,
            "status": manifest.status,
            "decisions": manifest.decisions,
            "baseline": manifest.baseline,
            "report": str(result.report),
        },
    )
    try:
        key = "-".join(["redledger", *re.findall("[a-z0-9]+", manifest.name.lower())])
        create_markdown_artifact(_summary(result), key, f"Run {result.run_id}: {decision}")
    except Exception as error:  # the decision and the report stand without it
        get_run_logger().warning("The summary was not stored. %s", in_safe_words(error))
    ended = Completed if decision is Decision.ACCEPTED else Failed
    return ended(name=decision.capitalize(), message=f"Run {result.run_id} is {decision}. Report: {result.report}")


def _summary(result: Result) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "summary.md")
        write_markdown(result.run, path)
        return path.read_text(encoding="utf-8")


def run_as_flow(job: Callable[..., T], parameters: dict[str, Any], engine: PrefectEngine) -> T:
    """The job's result, from a flow run that is named for it."""
    ending, interrupted = Ending(), threading.Event()
    # Prefect tries for a minute to tell a server that is down about the interrupt. A second interrupt ends that.
    impatience = threading.Timer(_LAST_WORD_S, os.kill, (os.getpid(), signal.SIGINT))

    def wired(**_: Any) -> State[Any]:
        try:
            return engine.conclude(lambda: job(engine, **parameters), ending)
        except (KeyboardInterrupt, TerminationSignal):
            interrupted.set()
            impatience.start()
            raise

    shown = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in parameters]
    wired.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    name = f"redledger-{_FLOW_NAMES.get(job.__name__, job.__name__)}"
    as_flow = flow(name=name, persist_result=False, validate_parameters=False, retries=0)(wired)
    if not FlowRunContext.get():
        _check_server()
    try:
        state = as_flow(**parameters, return_state=True)
    except Exception:
        if interrupted.is_set():
            raise KeyboardInterrupt from None
        if ending.error:
            raise ending.error from None
        if not isinstance(ending.value, Result):
            raise
        note = "Prefect's server could not be told how the run ended. The decision and the report stand."
        return cast(T, replace(ending.value, notes=(*ending.value.notes, note)))
    finally:
        impatience.cancel()
    return cast(T, ending.result(state))


def _check_server() -> None:
    with temporary_settings({"client.max_retries": 0}), get_client(sync_client=True) as client:
        try:
            client.hello()
        except Exception as error:
            host = urlsplit(get_current_settings().api.url or "").netloc.rpartition("@")[2]
            raise InputError(
                f"the Prefect server at {host} did not answer or refused us ({type(error).__name__})",
                fix="Start it, correct PREFECT_API_URL and its key, or run without it: --engine direct.",
            ) from None
