"""A Prefect server or worker that ends when the process that started it does, even by kill -9.

It runs as a script, so that it loads nothing of the pipeline. It writes a line to standard output when it is ready,
and ends when its standard input closes.
"""

import asyncio
import os
import runpy
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TextIO

import psutil

_GRACE_S = 1.5


def main(role: str, *arguments: str) -> None:
    ready = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    threading.Thread(target=_end_with_parent, args=(role == "throwaway",), daemon=True).start()
    if role == "worker":
        asyncio.run(_work(ready, *arguments))
    else:
        asyncio.run(_serve(ready, int(arguments[0]), throwaway=role == "throwaway"))


def _end_with_parent(throwaway: bool) -> None:
    while os.read(0, 1):
        pass
    # A worker's flow runs have sessions of their own. They get a moment to mark themselves as interrupted.
    descendants = psutil.Process().children(recursive=True)
    for process in descendants:
        with suppress(psutil.Error):
            process.terminate()
    survivors = psutil.wait_procs(descendants, _GRACE_S)[1]
    for process in (*survivors, *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            process.kill()
    if throwaway:
        shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
    os._exit(0)


async def _serve(ready: TextIO, port: int, *, throwaway: bool) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        sys.exit(f"Port {port} cannot be used: {error.strerror}")
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    # By default Prefect lets any web page call it, and a caller can run commands on a worker.
    os.environ["PREFECT_SERVER_CORS_ALLOWED_ORIGINS"] = address
    os.environ["PREFECT_SERVER_UI_API_URL"] = "/api"
    import uvicorn
    from prefect.server.api.server import create_app

    if throwaway:
        await runpy.run_path(str(Path(__file__).with_name("prefect_internals.py")))["create_tables"]()
    server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=throwaway, final=True), log_level="error"))
    serving = asyncio.create_task(server.serve([listener]))
    while not server.started and not serving.done():
        await asyncio.wait([serving], timeout=0.02)
    if server.started:
        print(f"{address}/api", file=ready, flush=True)
    await serving


async def _work(ready: TextIO, file: str, *pools: str) -> None:
    """Not through `prefect work-pool create`, which fetches the list of pool types from GitHub."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.actions import WorkPoolCreate
    from prefect.exceptions import ObjectAlreadyExists
    from prefect.workers.process import ProcessWorker

    async with get_client() as client:
        for pool in pools:
            template = ProcessWorker.get_default_base_job_template()
            with suppress(ObjectAlreadyExists):
                await client.create_work_pool(WorkPoolCreate(name=pool, type="process", base_job_template=template))
    command = [sys.executable, "-P", "-m", "prefect", "deploy", "--all", "--prefect-file", file]
    deployed = await asyncio.to_thread(lambda: subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True))
    if deployed.returncode:
        sys.exit((deployed.stdout + deployed.stderr).decode(errors="replace"))
    async with get_client() as client:
        names = sorted(deployment.name for deployment in await client.read_deployments())
    print(", ".join(names), file=ready, flush=True)
    # One run at a time: two would double a target's load, and see each other's effects.
    await asyncio.gather(*(ProcessWorker(pool, limit=1).start(printer=lambda *_: None) for pool in pools))


if __name__ == "__main__":
    main(*sys.argv[1:])
