"""A local Prefect server and worker that run a project's deployments."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from redledger.flows.prefect_server import UNANNOUNCED, child, loading_prefect, no_proxy, variables_set, when_ready
from redledger.spec.errors import InputError
from redledger.spec.files.documents import read_document
from redledger.warehouse import DEFAULT_STORE
from redledger.warehouse.location import local_folder

HOME = ".prefect-home"
_WATCH_S = 0.5
_PASSWORD_VARIABLES = ("PREFECT_API_AUTH_STRING", "PREFECT_SERVER_API_AUTH_STRING")
_WORKER = {"PREFECT_CLI_PROMPT": "false", "PREFECT_WORKER_QUERY_SECONDS": "3"}


@dataclass(frozen=True)
class Serving:
    api_url: str
    deployments: list[str]
    processes: dict[str, "subprocess.Popen[bytes]"]

    def wait(self) -> str:
        """The name of the first process to end."""
        while True:
            for name, process in self.processes.items():
                if process.poll() is not None:
                    return name
            time.sleep(_WATCH_S)


@contextmanager
def serving(file: Path, port: int) -> Iterator[Serving]:
    """Deploys the file on a server whose history is kept beside it. Both processes log to standard error."""
    (pools, stores), file = _pools_and_stores(file), file.absolute()
    home = file.parent / HOME
    home.mkdir(mode=0o700, exist_ok=True)  # its database holds Secret blocks, and the key to them
    (home / ".gitignore").write_text("*\n")
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(home / "serve.lock").acquire(blocking=False))
        except Timeout:
            raise InputError("is already being served", file=file, fix="Stop the other `redledger serve`.") from None
        password = dict.fromkeys(_PASSWORD_VARIABLES, text) if (text := os.environ.get(_PASSWORD_VARIABLES[0])) else {}
        settings = password | {
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),  # by default it writes inside its installation
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        }
        server = stack.enter_context(child("server", str(port), home=home, settings=settings, log=None))
        if not (url := when_ready(server)):
            raise InputError("Prefect's server did not start", fix="See above. For another port, use --port.")
        _announce_waiting([file.parent / local_folder(store) for store in stores], url)
        settings = password | _WORKER | {"PREFECT_API_URL": url}
        worker = stack.enter_context(
            child("worker", file.name, *pools, home=home, settings=settings, log=None, folder=file.parent)
        )
        if not (names := when_ready(worker)):
            raise InputError("could not be deployed", file=file, fix="See Prefect's message above.")
        yield Serving(url, names.split(", "), {"server": server, "worker": worker})


def _announce_waiting(stores: list[Path], url: str) -> None:
    """Tells the server of the decisions that were made while it was away."""
    for store in (store for store in stores if any(store.glob(f"{UNANNOUNCED}/*.json"))):
        with loading_prefect(), variables_set({"no_proxy": no_proxy()}):
            from prefect.settings import temporary_settings

            from redledger.flows.announcements import announce_waiting

            with temporary_settings({"api.url": url}):
                announce_waiting(store)


def _pools_and_stores(file: Path) -> tuple[list[str], set[str]]:
    if not file.exists():
        raise InputError("does not exist", file=file, fix="Write one with `redledger init --prefect`.")
    data = read_document(file).data
    try:
        pools = sorted({str(deployment["work_pool"]["name"]) for deployment in data["deployments"]})
    except (KeyError, TypeError):
        pools = []
    if not pools:
        fix = "List them under `deployments`, each with `work_pool: {name: redledger}`."
        raise InputError("needs deployments, each with a work pool", file=file, fix=fix)
    return pools, {str((each.get("parameters") or {}).get("store", DEFAULT_STORE)) for each in data["deployments"]}
