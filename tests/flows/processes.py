"""The command line in a process of its own, to which something happens when it touches a given file."""

import multiprocessing
import os
import re
import runpy
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from redledger.cli.main import main

# Forked from a process that has only imported the pipeline, which saves several seconds each time.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["redledger.cli.main", "redledger.flows.evaluate", "aiohttp"])


def fill_disk(ballast):
    with suppress(OSError), Path(ballast).open("wb", buffering=0) as file:
        for _ in range(20_000):
            file.write(bytes(4096))


def _child(arguments, log, environment, at, then):
    os.environ.clear()
    os.environ.update(environment)
    os.setsid()
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    once = threading.Lock()

    def watch(event, details):
        if event in ("open", "os.rename", "os.remove"):
            path = details[1] if event == "os.rename" else details[0]
            if re.search(at, f"{event} {path}") and once.acquire(blocking=False):
                os.kill(os.getpid(), then) if isinstance(then, int) else fill_disk(then)

    if at:
        sys.addaudithook(watch)
    sys.argv = ["redledger", *map(str, arguments)]
    main()


class Command:
    def __init__(self, process, log):
        self.pid, self._process, self._log = process.pid, process, log

    def wait(self):
        """Its exit code, or minus the signal that ended it."""
        self._process.join(120)
        return self._process.exitcode

    @property
    def output(self):
        return self._log.read_text()


@contextmanager
def started(log, *arguments, at=None, then=None):
    """Just before an audit event matches `at`, it gets the signal `then`, or fills the disk with the file `then`."""
    # By path, since outside pytest an installed package may own the name `tests`.
    order = {"ORDER": (arguments, log, dict(os.environ), at, then)}
    process = _CONTEXT.Process(target=runpy.run_path, args=(__file__, order, "child"))
    process.start()
    try:
        yield Command(process, log)
    finally:
        process.kill()
        process.join()


if __name__ == "child":
    _child(*globals()["ORDER"])
