"""The one way in which redledger starts a program."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

_NEEDED_BY_PYTHON = (
    "PATH HOME USERPROFILE SYSTEMROOT TMPDIR TEMP TMP LD_LIBRARY_PATH DYLD_LIBRARY_PATH PYTHONPATH PYTHONHOME "
    "PYTHONUSERBASE PYTHONNOUSERSITE PYTHONDONTWRITEBYTECODE PYTHONPYCACHEPREFIX"
)
_WATCHER = """read _; while [ $((n += 1)) -le 30 ]; do kill -s 0 -- -$1 || exit; sleep 0.1; done
[ -z "$2" ] || rm -rf -- "$2"; kill -s KILL -- -$1"""
"""Waits for its input to close, as it does even when we are killed. The group then has 3 seconds to end by itself."""

Stream = int | IO[bytes] | None


def inherited_variables(*others: str) -> dict[str, str]:
    """Only those that are listed, so that no secret of the user's is there to be logged or sent."""
    return {name: os.environ[name] for name in (*_NEEDED_BY_PYTHON.split(), *others) if name in os.environ}


class Child(subprocess.Popen[bytes]):
    """A program with pipes for its input and output. Raises OSError if it cannot be started.

    It sees `variables`, and of the user's environment only what Python needs. It has a session of its own, so Ctrl-C
    is ours to handle. It ends, with whatever it started, at `stop`, at the end of a `with` block, or when we do.
    `scratch` is a temporary folder of its own, which is removed if we are gone and it has to be killed.

        with Child(["./reset.sh"], folder=project, stderr=subprocess.STDOUT) as child:
            output, _ = child.communicate(timeout=30)
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        variables: Mapping[str, str] | None = None,
        *,
        folder: Path | None = None,
        stderr: Stream = subprocess.DEVNULL,
        scratch: str = "",
    ) -> None:
        env, pipe, nowhere = {**inherited_variables(), **(variables or {})}, subprocess.PIPE, subprocess.DEVNULL
        super().__init__(command, env=env, cwd=folder, stdin=pipe, stdout=pipe, stderr=stderr, start_new_session=True)
        self._watcher: subprocess.Popen[bytes] | None = None
        if os.name == "posix":
            watch = ["/bin/sh", "-c", _WATCHER, "redledger-watcher", str(self.pid), scratch]
            path = {"PATH": os.defpath}
            self._watcher = subprocess.Popen(
                watch, env=path, cwd="/", stdin=pipe, stdout=nowhere, stderr=nowhere, start_new_session=True
            )

    def ask(self, line: bytes | None = None) -> bytes | None:
        """Its next line of output, after sending `line` if there is one. None if it ends first."""
        assert self.stdin and self.stdout
        with suppress(BrokenPipeError, ValueError):  # it has ended, or another thread has stopped it
            if line is not None:
                self.stdin.write(line + b"\n")
                self.stdin.flush()
            if (reply := self.stdout.readline()).endswith(b"\n"):
                return reply
        return None

    def stop(self, grace_s: float = 0) -> None:
        """Ends it, after closing its input and waiting for up to `grace_s`. Any thread may call this, repeatedly."""
        if grace_s and self.stdin:
            with suppress(OSError):
                self.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self.wait(grace_s)
        watcher, self._watcher = self._watcher, None
        if watcher:
            with watcher, suppress(ProcessLookupError, PermissionError):
                watcher.kill()
                os.killpg(self.pid, signal.SIGKILL)
        self.kill()
        self.wait()
        for pipe in filter(None, (self.stdin, self.stdout, self.stderr)):
            with suppress(OSError):
                pipe.close()

    def __exit__(self, *_: object) -> None:
        self.stop()
