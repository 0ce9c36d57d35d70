"""The subprocess that holds Great Expectations, whose import would otherwise stall the requests in flight."""

import atexit
import json
import os
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from redledger.spec.errors import RedledgerError
from redledger.spec.subprocesses import Child

_TRIES = 2
"""The system may have killed an idle one for its memory."""


class _Worker:
    def __init__(self) -> None:
        self.owner = os.getpid()
        self.single_use = False
        """Set by a command that makes one run. Otherwise the process is kept for the next."""
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
        variables = {"GX_ANALYTICS_ENABLED": "false", "OPENBLAS_NUM_THREADS": "1"}
        self.process = Child(command, variables, stderr=self._complaints)

    def last_words(self) -> str:
        self._complaints.seek(0)
        return self._complaints.read().decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"

    def stop(self) -> None:
        if self.owner == os.getpid():
            self.process.stop()
            self._complaints.close()


_lock = threading.RLock()
_worker: _Worker | None = None


def start() -> _Worker:
    """The process, started now if there is none. It takes seconds to get ready, which this does not wait for."""
    global _worker
    with _lock:
        if _worker is None or _worker.owner != os.getpid():
            _worker = _Worker()
            atexit.register(stop)
        return _worker


def is_started() -> bool:
    return _worker is not None and _worker.owner == os.getpid()


def stop() -> None:
    """Ends the process, if there is one. It also ends by itself, a moment after this one does."""
    global _worker
    worker, _worker = _worker, None
    atexit.unregister(stop)
    if worker:
        worker.stop()


def release() -> None:
    """Frees the process's memory, unless another run may follow."""
    if _worker and _worker.single_use:
        stop()


def ask(request: str) -> Any:
    """The worker's reply to a line of JSON."""
    with _lock:
        for _ in range(_TRIES):
            worker, reply = start(), None
            try:
                if reply := worker.process.ask(request.encode("ascii")):
                    return json.loads(reply)
                reason = worker.last_words()
            finally:
                if not reply:  # after an interrupt, its reply would be taken for the next one's
                    stop()
    fix = "Free some memory or reinstall great-expectations, then resume the run."
    raise RedledgerError(f"the quality checks' process ended without a result ({reason})\n  Fix: {fix}")
