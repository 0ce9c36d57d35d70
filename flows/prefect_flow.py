"""A DAG as a Prefect flow run, whose outcome stands whatever becomes of the server."""

import inspect
import sys
from collections.abc import Callable
from concurrent.futures import InvalidStateError
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import httpx
from prefect import State, flow, runtime
from prefect.context import FlowRunContext
from prefect.exceptions import Abort, TerminationSignal
from prefect.settings import get_current_settings

from redledger.flows.announcements import announce, announce_waiting, final_state, impatient_client
from redledger.flows.prefect_display import ProgressBar
from redledger.flows.prefect_internals import abandon_queues
from redledger.flows.progress import reporting
from redledger.flows.result import Result
from redledger.flows.runners.direct import Runner, StepRun
from redledger.flows.runners.prefect import PrefectRunner, ensure_ended
from redledger.spec.errors import InputError
from redledger.spec.secrets import Secrets

_KEPT = (
    "Prefect's server could not be told of the decision, which stands. "
    "It is kept in the store, and announced by the next run or `redledger serve` that reaches the server."
)


def conclude(work: Callable[[PrefectRunner], Result], store: str, runner: PrefectRunner, ended: StepRun) -> State[Any]:
    """The body of our flows. Returns the flow's state, and gives `ended` the result or the error."""
    announce_waiting(store)
    try:
        with reporting(bar := ProgressBar()):
            result = work(runner)
        if announce(result, runtime.flow_run.id, ends_flow=True):
            bar.finish()
        else:
            result = replace(result, notes=(*result.notes, _KEPT))
    except Exception as error:
        ended.set_exception(error)
        return runner.failed(error)
    ended.set_result(result)
    return final_state(result)


def run_as_flow(
    name: str, work: Callable[[Runner], Result], parameters: dict[str, Any], secrets: Secrets | None = None
) -> Result:
    """The work's result, from a flow run with these parameters. If the server is down, it is done without one."""
    if not FlowRunContext.get() and (error := _server_error()):
        if not _is_outage(error):
            host = urlsplit(get_current_settings().api.url or "").netloc.rpartition("@")[2]
            raise InputError(
                f"the Prefect server at {host} refused us ({type(error).__name__})",
                fix="Correct PREFECT_API_URL and its key, or run without it: --engine direct.",
            )
        result = work(Runner())
        return result if announce(result, None, ends_flow=False) else replace(result, notes=(*result.notes, _KEPT))
    ended = StepRun()

    def body(**_: Any) -> State[Any]:
        try:
            return conclude(work, parameters["store"], PrefectRunner(secrets or Secrets()), ended)
        except (KeyboardInterrupt, TerminationSignal):
            with suppress(InvalidStateError):
                ended.set_exception(KeyboardInterrupt())
            raise
        finally:
            # After Ctrl-C nothing is asked, since the next interrupt ends Prefect's tries.
            if not isinstance(sys.exception(), KeyboardInterrupt) and _is_outage(_server_error()):
                raise Abort  # the one way out of a flow on which Prefect does not try for minutes to store its state

    shown = [inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY) for key in parameters]
    body.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    as_flow = flow(name=f"redledger-{name}", persist_result=False, validate_parameters=False, retries=0)(body)
    try:
        as_flow(**parameters, return_state=True)
    except TerminationSignal:
        if FlowRunContext.get():
            raise
        raise KeyboardInterrupt from None  # Prefect takes the command's repeat of a Ctrl-C for a SIGTERM
    except (Abort, httpx.HTTPError):
        if not ended.done():
            raise
        abandon_queues()
    ensure_ended(ended)
    return ended.result()  # type: ignore[no-any-return]


def _server_error() -> Exception | None:
    try:
        with impatient_client(retries=0) as client:
            client.hello()
    except Exception as error:
        return error
    return None


def _is_outage(error: Exception | None) -> bool:
    """Whether the server is away, which is not the same as a wrong address or key."""
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.is_server_error
    return isinstance(error, httpx.NetworkError | httpx.TimeoutException | httpx.RemoteProtocolError)
