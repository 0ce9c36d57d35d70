"""What a command costs, with every process that it starts. Linux only."""

import ctypes
import os
import resource
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_SAMPLE_S = 0.1
_LONGEST_S = 3600


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    """The largest sum of the processes' resident memory, in millions of bytes."""
    exit_code: int
    began_at: float
    """By `time.monotonic`."""
    first_request_s: float = 0


def measure(command: Sequence[str | Path], folder: Path, variables: Mapping[str, str]) -> Cost:
    """Runs the command in the folder, with its output in `log` there, until its last descendant has ended."""
    _adopt_orphans(True)
    own, ended, peak = psutil.Process(), threading.Event(), 0
    others = set(own.children(recursive=True))

    def descendants() -> set[psutil.Process]:
        return set(own.children(recursive=True)) - others

    def sample() -> None:
        nonlocal peak
        while not ended.wait(_SAMPLE_S):
            with suppress(psutil.Error):
                peak = max(peak, sum(process.memory_info().rss for process in descendants()))

    sampler = threading.Thread(target=sample, daemon=True)
    before, began = _children_cpu_s(), time.monotonic()
    with (folder / "log").open("wb") as log:
        given = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **variables}  # an installed program has its bytecode
        started = subprocess.Popen(command, cwd=folder, env=given, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    sampler.start()
    deadline = threading.Timer(_LONGEST_S, started.kill)
    deadline.start()
    try:
        code = started.wait()
        psutil.wait_procs(descendants(), timeout=60)
        wall_s = time.monotonic() - began
    finally:
        deadline.cancel()
        ended.set()
        sampler.join()
        for process in descendants():
            with suppress(psutil.Error):
                process.kill()
        _adopt_orphans(False)
    return Cost(wall_s, _children_cpu_s() - before, peak / 1e6, code, began)


def _adopt_orphans(on: bool) -> None:
    """So that the time of a process which outlives its parent is counted too."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(on), 0, 0, 0)


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
