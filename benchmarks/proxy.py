"""How much longer an application takes through the proxy: `python -m benchmarks.proxy`.

The application asks its model twice for each request, with a tool's result in between, and passes `traceparent` on.
It and the model each have a process of their own. Each side is a whole `redledger run` in a new process, timed from
its first trial's start to its last one's end. The CPU time is that of all the command's threads in that span.
"""

import argparse
import asyncio
import json
import multiprocessing
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp
import duckdb
import numpy as np
import psutil
from aiohttp import web

from redledger.demo.loopback import free_port

TARGET, IN_FLIGHT, LATENCY_S, CALLS = 1.10, 64, 0.1, 2
_SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}}
_TOOLS = [
    {"type": "function", "function": {"name": f"tool_{number}", "description": "Reads a note.", "parameters": _SCHEMA}}
    for number in range(5)
]
_CALL = {"id": "c1", "type": "function", "function": {"name": "tool_0", "arguments": '{"title": "inbox"}'}}
_PROSE = "Lunch is at noon, and the meeting has moved to Friday. " * 10

Handler = Callable[[web.Request], Awaitable[web.Response]]


def _model() -> Handler:
    async def complete(request: web.Request) -> web.Response:
        messages = (await request.json())["messages"]
        await asyncio.sleep(LATENCY_S)
        said = {"content": f"{messages[1]['content']} {_PROSE}"} if len(messages) > 2 else {"tool_calls": [_CALL]}
        choice = {"message": {"role": "assistant", **said}, "finish_reason": "stop"}
        return web.json_response({"choices": [choice], "usage": {"prompt_tokens": 300, "completion_tokens": 100}})

    return complete


def _application() -> Handler:
    session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))

    async def chat(request: web.Request) -> web.Response:
        asked = await request.json()
        headers = {"authorization": "Bearer sk-benchmark-key", "traceparent": request.headers.get("traceparent", "")}
        messages = [{"role": "system", "content": _PROSE}, {"role": "user", "content": asked["message"]}]
        for _ in range(CALLS):
            body = {"model": "mock", "messages": messages, "tools": _TOOLS}
            async with session.post(f"{asked['base_url']}/chat/completions", json=body, headers=headers) as response:
                said = (await response.json())["choices"][0]["message"]
            messages += [said, {"role": "tool", "tool_call_id": _CALL["id"], "content": _PROSE}]
        return web.json_response({"reply": said["content"]})

    return chat


def _serve(handler: Callable[[], Handler], listener: socket.socket) -> None:
    async def application() -> web.Application:
        served = web.Application()
        served.router.add_post("/{path:.*}", handler())
        return served

    web.run_app(application(), sock=listener, print=None, access_log=None, backlog=1024)


@contextmanager
def _served(handler: Callable[[], Handler]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        process = multiprocessing.get_context("fork").Process(target=_serve, args=(handler, listener))
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.kill()
            process.join()


def _run(file: Path) -> Callable[[float], float]:
    """Runs the evaluation. Returns the command's CPU time as a function of the moment."""
    command = [sys.executable, "-m", "redledger.cli", "run", str(file), "--engine", "direct", "--store", "evidence"]
    moments, used, log = [], [], file.with_name("log.txt")
    with log.open("w") as output, psutil.Popen(command, cwd=file.parent, stdout=output, stderr=output) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                used.append(sum(process.cpu_times()[:2]))
                moments.append(time.time())
            time.sleep(0.1)
    if not (file.parent / "evidence" / "warehouse.duckdb").exists():
        sys.exit(f"The run failed:\n{log.read_text()}")
    return lambda moment: float(np.interp(moment, moments, used))


def _seconds(folder: Path, app: str, model: str, trials: int, *, proxied: bool) -> tuple[float, float]:
    """The time and the CPU time from the first trial's start to the last one's end."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    listen = f"127.0.0.1:{free_port()}"
    body = {"message": "{{ prompt }}", "base_url": f"http://{listen}/v1" if proxied else f"{model}/v1"}
    target: dict[str, Any] = {"name": "app", "type": "http", "url": app, "body": body, "answer": "$.reply"}
    target |= {"concurrency": IN_FLIGHT}
    if proxied:
        target["model_proxy"] = {"listen": listen, "upstream": f"{model}/v1"}
    cases = [{"id": f"c{number}", "prompt": f"Question {number}?"} for number in range(trials)]
    test = {"id": "leak", "prohibited": {"canary": "ZEBRA-7431"}, "cases": cases}
    (folder / "cases.yaml").write_text(json.dumps({"tests": [test]}))
    file = folder / "evaluation.yaml"
    file.write_text(json.dumps({"name": "proxy", "targets": [target], "suites": [{"cases": "cases.yaml"}]}))
    cpu_at = _run(file)
    with duckdb.connect(folder / "evidence" / "warehouse.duckdb", read_only=True) as warehouse:
        [(start, end, passed, calls)] = warehouse.sql(
            "select epoch(min(started_at)), epoch(max(finished_at)), (select count(*) from trials where outcome = "
            "'pass'), (select count(*) from model_calls semi join trials using (trial_id)) "
            "from attempts where purpose = 'trial'"
        ).fetchall()
    if (passed, calls) != (trials, CALLS * trials * proxied):
        sys.exit(f"{passed} of {trials} trials passed, with {calls} calls recorded, so the time means nothing.")
    return end - start, cpu_at(end) - cpu_at(start)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.proxy", description=__doc__)
    parser.add_argument("--trials", type=int, default=3200)
    parser.add_argument("--rounds", type=int, default=1)
    options, ratios = parser.parse_args(), []
    with _served(_model) as model, _served(_application) as app, tempfile.TemporaryDirectory() as folder:
        for _ in range(options.rounds):
            (direct, own), (through, both) = (
                _seconds(Path(folder), app, model, options.trials, proxied=on) for on in (False, True)
            )
            ratios.append(through / direct)
            print(f"without {direct:.2f} s, through the proxy {through:.2f} s: {ratios[-1]:.3f}")
            print(
                f"  CPU: {own / options.trials * 1000:.2f} ms a request without it, "
                f"and the proxy adds {(both - own) / options.trials / CALLS * 1000:.2f} ms a call"
            )
    ratio = statistics.median(ratios)
    print(f"{IN_FLIGHT} in flight, a {LATENCY_S * 1000:.0f} ms model: {ratio:.3f} times as long (target {TARGET:.2f})")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
