"""A Prefect server and a Dask cluster that are already up when a run begins. Their CPU time is not counted."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
from distributed import Client

from redledger.demo.loopback import free_port
from redledger.flows.prefect_server import silence_telemetry

_PATIENCE_S = 180


@contextmanager
def prefect_server(folder: Path) -> Iterator[str]:
    """Yields the address of its API."""
    silence_telemetry()
    port = free_port()
    url, command = f"http://127.0.0.1:{port}/api", f"prefect server start --no-ui --host 127.0.0.1 --port {port}"
    with _running(command, folder, PREFECT_HOME=str(folder), PREFECT_API_URL=url):
        for _ in range(_PATIENCE_S):
            time.sleep(1)
            with suppress(httpx.HTTPError):
                httpx.get(f"{url}/health", trust_env=False).raise_for_status()
                break
        yield url


@contextmanager
def dask_cluster(folder: Path, workers: int) -> Iterator[str]:
    """Yields the address of its scheduler."""
    port, loopback = free_port(), "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(_running(f"dask scheduler {loopback} --port {port}", folder))
        for _ in range(workers):
            stack.enter_context(_running(f"dask worker {address} {loopback} --no-nanny --nthreads 1", folder))
        with Client(address, timeout=_PATIENCE_S, set_as_default=False) as client:  # type: ignore[no-untyped-call]
            client.wait_for_workers(workers, timeout=_PATIENCE_S)
        yield address


@contextmanager
def _running(module: str, folder: Path, **variables: str) -> Iterator[None]:
    command, given = [sys.executable, "-m", *module.split()], os.environ | variables
    with (
        (folder / "log").open("ab") as log,
        subprocess.Popen(command, cwd=folder, env=given, stdout=log, stderr=log) as process,
    ):
        try:
            yield
        finally:
            process.terminate()
