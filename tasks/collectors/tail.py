"""Following a log file through appends and rotations."""

import os
from collections.abc import Iterator
from pathlib import Path

_CHUNK_BYTES = 2**20
_REMEMBERED_BYTES = 256


class _OpenLog:
    def __init__(self, path: Path) -> None:
        self.file = path.open("rb", buffering=0)
        self.partial = b""
        self._last_bytes = b""

    def rewind_if_rewritten(self) -> bool:
        """Whether the file was emptied in place. Its size cannot tell, since it may have grown again."""
        end = self.file.tell()
        self.file.seek(end - len(self._last_bytes))
        if self.file.read(len(self._last_bytes)) == self._last_bytes:
            return False
        self.file.seek(0)
        self.partial = self._last_bytes = b""
        return True

    def lines(self) -> Iterator[bytes]:
        size = os.fstat(self.file.fileno()).st_size  # fixed first, so that a busy writer cannot hold the reader
        while self.file.tell() < size and (chunk := self.file.read(_CHUNK_BYTES)):
            self._last_bytes = (self._last_bytes + chunk)[-_REMEMBERED_BYTES:]
            *lines, self.partial = (self.partial + chunk).split(b"\n")
            yield from lines


class Tail:
    """Gives each whole line once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rewrites = 0
        """How often the file was emptied in place, which loses whatever was written since the last read."""
        self._logs: list[_OpenLog] = []

    @property
    def partial(self) -> bytes:
        """The last line, while it has no end."""
        return self._logs[-1].partial if self._logs else b""

    def lines(self) -> Iterator[bytes]:
        """The new lines. Raises OSError, after those of a rotated file, if there is no file to read."""
        for log in self._logs:
            self.rewrites += log.rewind_if_rewritten()
            yield from log.lines()
        current = self.path.stat()
        if not self.path.is_file():
            raise OSError(0, "Not a regular file")
        if self._logs and os.path.samestat(current, os.fstat(self._logs[-1].file.fileno())):
            return
        # The rotated file stays open for one more rotation, since its writer may be slow to let go of it.
        self._logs.append(_OpenLog(self.path))
        if len(self._logs) > 1:
            yield from self._logs[-2].lines()
            yield self._logs[-2].partial
            self._logs[-2].partial = b""
        if len(self._logs) > 2:
            self._logs.pop(0).file.close()
        yield from self._logs[-1].lines()

    def close(self) -> None:
        while self._logs:
            self._logs.pop().file.close()
