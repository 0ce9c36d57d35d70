"""A Prefect server for a flow to report to: the configured one, or a throwaway one on loopback."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO

UNANNOUNCED = "prefect/unannounced"
"""The folder of a store that keeps what a server could not be told."""
_END_TIMEOUT_S = 2.5
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}
_THROWAWAY = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
}
is_throwaway: ContextVar[bool] = ContextVar("is_throwaway", default=False)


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
            from prefect.settings import temporary_settings

            from redledger.flows import prefect_internals

        prefect_internals.forget_home(Path(home))
        if not (url := when_ready(server)):
            log.seek(0)
            raise ChildProcessError(f"Prefect's server did not start, so try --engine direct.\n{log.read().decode()}")
        settings = {"api.url": url, "home": home, "results.local_storage_path": f"{home}/storage"}
        with variables_set({"no_proxy": no_proxy()}), temporary_settings(settings):  # type: ignore[arg-type]
            token = is_throwaway.set(True)
            try:
                yield
            finally:
                is_throwaway.reset(token)
            prefect_internals.flush(timeout_s=5)
