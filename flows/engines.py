"""What runs the wiring: this process, or Prefect."""

import os
import shlex
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import copy_context
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, TypeVar

from redledger.flows.workbench import Workbench
from redledger.spec.errors import InputError

T = TypeVar("T")
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}


class Cluster(Protocol):
    """Other machines that can take a run's batches."""

    def employed(self, bench: Workbench) -> AbstractContextManager["Crew"]: ...


class Crew(Protocol):
    """Where one run's batches are worked on."""

    def window(self, target: str) -> int:
        """How many of the target's batches to keep in flight."""

    def detectors(self) -> int:
        """How many batches to detect at once."""

    def sending(self, step: Callable[..., None], target: str) -> Callable[..., None]:
        """The step, as it runs wherever this target is sent to from."""

    def detecting(self, step: Callable[..., None]) -> Callable[..., None]: ...


class Engine(Protocol):
    """Runs steps, which are plain functions of paths and names. `label` is the step's name in Prefect's UI."""

    cluster: Cluster | None

    def call(self, label: str, step: Callable[..., T], *arguments: Any) -> T: ...

    def submit(self, label: str, step: Callable[..., T], *arguments: Any) -> Future[T]: ...


class DirectEngine:
    def __init__(self, cluster: Cluster | None = None) -> None:
        self.cluster = cluster

    def call(self, label: str, step: Callable[..., T], *arguments: Any) -> T:
        return step(*arguments)

    def submit(self, label: str, step: Callable[..., T], *arguments: Any) -> Future[T]:
        future: Future[T] = Future()

        def work() -> None:
            try:
                future.set_result(self.call(label, step, *arguments))
            except BaseException as error:
                future.set_exception(error)

        # Not a pool's thread, which Python would wait for after an interrupt. The wiring bounds how many there are.
        threading.Thread(target=copy_context().run, args=(work,), name=label, daemon=True).start()
        return future


@contextmanager
def variables_set(values: Mapping[str, str], *, override: bool = True) -> Iterator[None]:
    """Sets environment variables for the length of the block."""
    before = {name: os.environ.get(name) for name in values if override or name not in os.environ}
    try:
        os.environ.update({name: values[name] for name in before})
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def silence_telemetry() -> None:
    """Call before Prefect is imported. A setting of the user's own stands."""
    for name, value in _NO_TELEMETRY.items():
        os.environ.setdefault(name, value)


def loading_prefect() -> AbstractContextManager[None]:
    """Prefect, if first used inside this block, prints nothing: failures reach the caller as exceptions."""
    silence_telemetry()
    return variables_set({"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}, override=False)


def prefect_is_configured() -> bool:
    """Whether Prefect has a server's address. Its slow import is skipped when no file could hold one."""
    if "prefect.settings" in sys.modules:
        return bool(sys.modules["prefect.settings"].get_current_settings().api.url)
    if "PREFECT_API_URL" in os.environ:
        return bool(os.environ["PREFECT_API_URL"])
    home = Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser()
    profiles = Path(os.environ.get("PREFECT_PROFILES_PATH", home / "profiles.toml"))
    clues = {
        profiles: b"API_URL",
        Path(".env"): b"PREFECT_",
        Path("prefect.toml"): b"url",
        Path("pyproject.toml"): b"tool.prefect",
    }
    if not any(file.is_file() and clue in file.read_bytes() for file, clue in clues.items()):
        return False
    with loading_prefect():
        from prefect.settings import get_current_settings

    return bool(get_current_settings().api.url)


def run_job(job: Callable[..., T], engine: str | None, *, dask: str | None = None, **parameters: Any) -> T:
    """The result of `job(engine, **parameters)`: by default under Prefect if it has a server, else directly.

    With `dask`, a scheduler's address, its batches are spread over that scheduler's workers.
    """
    if engine not in (None, "direct", "prefect"):
        raise InputError(f"`{engine}` is not an engine", fix="Use prefect or direct.")
    with connected(dask) as cluster:
        if engine == "direct" or (engine is None and not prefect_is_configured()):
            return job(DirectEngine(cluster), **parameters)
        from redledger.flows.prefect_server import prefect_server

        with prefect_server():
            from redledger.flows.prefect_engine import PrefectEngine, run_as_flow

            return run_as_flow(job, parameters, PrefectEngine(cluster))


def connected(dask: str | None) -> AbstractContextManager[Cluster | None]:
    """The cluster of the Dask scheduler at this address, if there is an address."""
    if dask is None:
        return nullcontext()
    if find_spec("distributed") is None:
        python = shlex.quote(sys.executable)
        install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
        raise InputError("the dask extra is not installed", fix=f"Add it: {install} 'distributed>=2026.1'")
    from redledger.flows.dask_cluster import connect

    return connect(dask)
