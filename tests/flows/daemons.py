"""Servers, workers and commands as real processes, and waiting on them."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

PATIENCE_S = 240
REDLEDGER = [sys.executable, "-m", "redledger.cli"]


def eventually(look):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.25)
    return found


@contextmanager
def started(command, folder, name, **variables):
    """A process whose output is read with `process.output()`. It and its descendants end with the block."""
    log = folder / f"{name}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=os.environ | variables, stdout=output, stderr=subprocess.STDOUT
        )
    process.output = log.read_text
    try:
        yield process
    finally:
        if process.poll() is None:
            for each in (*descendants(process), process):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def while_alive(process, look):
    def alive_and_look():
        assert process.poll() is None, process.output()
        return look()

    return eventually(alive_and_look)


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found
