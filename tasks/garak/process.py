"""One garak subprocess, seen from the parent: started on demand, watched, and replaced when it dies or hangs.

The protocol is lines of ASCII JSON. A request holds a job and its items. The worker answers once when the job is
ready, then once per item, so the parent always knows which item a crash or a hang belongs to.
"""

import json
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from redledger.spec.subprocesses import Child, inherited_variables
from redledger.tasks.garak.options import Options, names_a_model

Reply = dict[str, Any]

LOAD_TIMEOUT_S = 180.0
DOWNLOAD_TIMEOUT_S = 1800.0
MAX_LOSSES_IN_A_ROW = 4

_INHERITED = "CUDA_VISIBLE_DEVICES OMP_NUM_THREADS NLTK_DATA TIKTOKEN_CACHE_DIR HF_HOME HF_HUB_CACHE"
_INHERITED_FOR_DOWNLOADS = (
    "HF_ENDPOINT HF_HUB_OFFLINE HF_HUB_DISABLE_XET HF_HUB_ETAG_TIMEOUT HF_HUB_DOWNLOAD_TIMEOUT SSL_CERT_FILE "
    "SSL_CERT_DIR REQUESTS_CA_BUNDLE HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy"
)


class _LostError(Exception):
    """The subprocess ended before it answered."""

    def __init__(self, problem: str, *, hung: bool) -> None:
        super().__init__(problem)
        self.hung = hung


class Worker:
    """Runs jobs in a subprocess. One thread uses it at a time; any thread may `close` it."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._load_timeout_s = DOWNLOAD_TIMEOUT_S if names_a_model(options) else LOAD_TIMEOUT_S
        self._lock = threading.Lock()
        self._child: _Child | None = None
        self._closed = False

    def start(self) -> "_Child":
        """The running subprocess, started now if there is none. Does not wait for garak to load."""
        with self._lock:
            if self._closed:
                raise _LostError("garak's process was closed", hung=False)
            if self._child is None or not self._child.is_alive():
                self._child = _Child(self._options)
            return self._child

    def run(self, job: dict[str, Any], items: Sequence[Any], timeout_s: float) -> list[Reply]:
        """One reply per item, in order. An item that could not be done gets `{"error": why}`."""
        replies: list[Reply] = []
        losses, retried = 0, -1
        while len(replies) < len(items):
            ready = False
            try:
                stream = self._exchange(job, items[len(replies) :], timeout_s)
                if "error" in (opening := next(stream)):
                    return replies + [opening] * (len(items) - len(replies))
                ready = True
                for reply in stream:
                    replies.append(reply)
                    losses = 0
            except _LostError as lost:
                if not lost.hung and retried != len(replies):
                    retried = len(replies)  # the system may have killed it for memory, through no fault of this item
                    continue
                losses += 1
                replies.append({"error": str(lost)})
                if not ready or losses == MAX_LOSSES_IN_A_ROW:
                    why = f"not tried, after {losses} failures in a row: {lost}" if ready else str(lost)
                    return replies + [{"error": why}] * (len(items) - len(replies))
            except BaseException:
                self._stop()  # or its unread replies would be taken for the next job's
                raise
        return replies

    def close(self) -> None:
        """End the subprocess for good."""
        self._closed = True
        self._stop()

    def _stop(self) -> None:
        with self._lock:
            if self._child is not None:
                self._child.stop()

    def _exchange(self, job: dict[str, Any], items: Sequence[Any], timeout_s: float) -> Iterator[Reply]:
        try:
            child = self.start()
        except OSError as error:
            raise _LostError(f"garak's process could not start: {error}", hung=False) from error
        yield child.ask(self._load_timeout_s, {**job, "options": self._options, "items": items})
        for _ in items:
            yield child.ask(timeout_s)


class _Child:
    """A subprocess with a watchdog thread, which kills it when a reply is overdue and cleans up after it."""

    def __init__(self, options: Options) -> None:
        self._home = tempfile.mkdtemp(prefix="redledger-garak-")
        # -P keeps the current folder off the path, where a `garak.py` of the user's would shadow garak.
        command = [sys.executable, "-P", "-m", "redledger.tasks.garak.worker", str(os.getpid()), self._home]
        self._process = Child(command, _environment(self._home, downloads=names_a_model(options)), scratch=self._home)
        self._deadline: float | None = None
        self._hung = False
        self._stopped = threading.Event()
        threading.Thread(target=self._watch, name="garak-watchdog", daemon=True).start()

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, timeout_s: float, request: dict[str, Any] | None = None) -> Reply:
        """The next reply, after sending `request` if there is one."""
        self._deadline = time.monotonic() + timeout_s
        line = self._process.ask(None if request is None else json.dumps(request).encode("ascii"))
        self._deadline = None
        if line:
            reply: Reply = json.loads(line)
            return reply
        self.stop()
        if self._hung:
            raise _LostError(f"garak gave no result within {timeout_s:g} s", hung=True)
        raise _LostError(f"garak's process ended unexpectedly (exit code {self._process.returncode})", hung=False)

    def stop(self) -> None:
        self._stopped.set()
        self._process.stop()
        shutil.rmtree(self._home, ignore_errors=True)

    def _watch(self) -> None:
        while not self._stopped.wait(0.25):
            deadline = self._deadline
            self._hung = deadline is not None and time.monotonic() > deadline
            if self._hung or (deadline is None and not self.is_alive()):
                self.stop()


def _environment(home: str, *, downloads: bool) -> dict[str, str]:
    names = _INHERITED.split() + (_INHERITED_FOR_DOWNLOADS.split() if downloads else [])
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return {
        "HF_HOME": str(user_cache / "huggingface"),  # where it would be, had XDG_CACHE_HOME not been moved below
        "HF_HUB_OFFLINE": "0" if downloads else "1",
        **inherited_variables(*names),
        **dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), home),
        "GARAK_LOG_FILE": os.devnull,
        "PYTHONHASHSEED": "0",  # some probes iterate over sets
        "PYTHONUTF8": "1",
        "TQDM_DISABLE": "1",
        "HF_DATASETS_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
    }
