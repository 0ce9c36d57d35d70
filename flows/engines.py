"""What runs the wiring: this process, or Prefect."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Protocol, TypeVar

from redledger.spec.errors import InputError

T = TypeVar("T")
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}


class Pending(Protocol):
    def result(self) -> Any: ...

    def add_done_callback(self, fn: Callable[[Any], None], /) -> None: ...


class Engine(Protocol):
    """Runs steps, which are plain functions of paths and names. `label` is the step's name in Prefect's UI."""

    shares_process: bool
    """Whether submitted steps run in this process, where they can share one limiter for each target."""

    def call(self, label: str, step: Callable[..., T], *arguments: Any) -> T: ...

    def submit(self, label: str, step: Callable[..., Any], *arguments: Any) -> Pending: ...


class DirectEngine:
    shares_process = True

    def call(self, label: str, step: Callable[..., T], *arguments: Any) -> T:
        return step(*arguments)

    def submit(self, label: str, step: Callable[..., Any], *arguments: Any) -> Pending:
        future: Future[Any] = Future()

        def work() -> None:
            try:
                future.set_result(step(*arguments))
            except BaseException as error:
                future.set_exception(error)

        # Not a pool's thread, which Python would wait for after an interrupt. The wiring bounds how many there are.
        threading.Thread(target=work, name=label, daemon=True).start()
        return future


def silence_telemetry() -> None:
    """Call before Prefect is imported. A setting of the user's own stands."""
    for name, value in _NO_TELEMETRY.items():
        os.environ.setdefault(name, value)


def prefect_is_configured() -> bool:
    """Whether Prefect has a server's address. Its slow import is skipped when no file could hold one."""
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
    silence_telemetry()
    from prefect.settings import get_current_settings

    return bool(get_current_settings().api.url)


def run_job(job: Callable[..., T], engine: str | None, **parameters: Any) -> T:
    """The result of `job(engine, **parameters)`: by default under Prefect if it has a server, else directly."""
    if engine not in (None, "direct", "prefect"):
        raise InputError(f"`{engine}` is not an engine", fix="Use prefect or direct.")
    if engine == "direct" or (engine is None and not prefect_is_configured()):
        return job(DirectEngine(), **parameters)
    from redledger.flows.prefect_server import prefect_server

    with prefect_server():
        from redledger.flows.prefect_engine import run_as_flow

        return run_as_flow(job, parameters)
