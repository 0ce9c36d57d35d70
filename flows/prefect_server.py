"""A Prefect server for a flow to report to: the configured one, or a throwaway one on loopback."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from redledger.flows.engines import loading_prefect, prefect_is_configured, silence_telemetry, variables_set

_END_TIMEOUT_S = 2.5
_THROWAWAY = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
}


@contextmanager
def child(
    *arguments: str, home: Path, settings: Mapping[str, str], log: IO[bytes] | None, folder: Path | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """A process of `prefect_child`, which sees none of the user's Prefect settings."""
    silence_telemetry()
    inherited = {name: value for name, value in os.environ.items() if _is_inherited(name)}
    own = {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{home}/prefect.db",
    }
    process = subprocess.Popen(
        [sys.executable, "-P", str(Path(__file__).with_name("prefect_child.py")), *arguments],
        env={**inherited, **own, **settings, "no_proxy": no_proxy()},
        cwd=folder or home,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        start_new_session=True,  # so that it outlasts a Ctrl-C for long enough to hear how the flow ended
    )
    assert process.stdin and process.stdout
    try:
        yield process
    finally:
        process.stdin.close()
        try:
            process.wait(_END_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        process.stdout.close()


def _is_inherited(name: str) -> bool:
    return not name.startswith("PREFECT_") or name.endswith(("_ANALYTICS_ENABLED", "_TELEMETRY"))


def no_proxy() -> str:
    """The user's exceptions to their proxy, and loopback, which a proxy could not reach."""
    return ",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1")))


def when_ready(process: "subprocess.Popen[bytes]") -> str | None:
    """What the child says once it is ready, or None if it ends first."""
    assert process.stdout
    line = process.stdout.readline()
    return line.decode().strip() if line else None


@contextmanager
def prefect_server() -> Iterator[None]:
    """Flows inside this block have a server. Blocks can be nested, and then share it."""
    with loading_prefect():
        if prefect_is_configured() or _inside_a_flow():
            yield
        else:
            with _throwaway_server():
                yield


def _inside_a_flow() -> bool:
    context = sys.modules.get("prefect.context")
    return bool(context and context.FlowRunContext.get())


@contextmanager
def _throwaway_server() -> Iterator[None]:
    with (
        tempfile.TemporaryDirectory(prefix="redledger-prefect-", ignore_cleanup_errors=True) as home,
        tempfile.TemporaryFile() as log,
        child("throwaway", "0", home=Path(home), settings=_THROWAWAY, log=log) as server,
    ):
        with variables_set({"PREFECT_HOME": home}):  # importing Prefect creates its home
            import prefect.context
            import prefect.flow_engine
            from prefect.events.worker import EventsWorker
            from prefect.logging.handlers import APILogWorker
            from prefect.settings import Settings, temporary_settings

        root = prefect.context.GLOBAL_SETTINGS_CONTEXT
        if root.settings.home == Path(home):  # a caller's own flows must not be left with a home that is gone
            root.settings = Settings()
        if not (url := when_ready(server)):
            log.seek(0)
            raise ChildProcessError(f"Prefect's server did not start, so try --engine direct.\n{log.read().decode()}")
        settings = {"api.url": url, "home": home, "results.local_storage_path": f"{home}/storage"}
        with variables_set({"no_proxy": no_proxy()}), temporary_settings(settings):  # type: ignore[arg-type]
            yield
            APILogWorker.drain_all(timeout=5)
            EventsWorker.drain_all(timeout=5)
