"""The append-only record of a batch's attempts, kept until it has become Parquet."""

import asyncio
import errno
import os
import struct
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgpack

from redledger.spec.errors import StoreError
from redledger.warehouse.store import Run, sync_folder

Row = dict[str, Any]
_HEADER = struct.Struct("<II")  # the record's length and CRC-32
_READ_BYTES = 2**16
_LARGE_BYTES = 2**13
_unpack = partial(msgpack.unpackb, unicode_errors="surrogatepass")


def folder(run: Run) -> Path:
    """Where sending keeps its working files. They are not evidence."""
    return run.path / "sending"


def _refusal(run: Run, error: OSError) -> StoreError:
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    problem = "the disk is full" if full else f"the store cannot be written ({error.strerror or error})"
    fix = f"{'Free some space' if full else 'Make it writable'}, then run again with `--resume {run.id}`."
    return StoreError(f"{problem}; the evidence so far is kept", file=run.path, fix=fix)


@contextmanager
def writing(run: Run) -> Iterator[None]:
    """Words a failure to write to the run's folder."""
    try:
        yield
    except OSError as error:
        raise _refusal(run, error) from None


@dataclass(slots=True)
class Entry:
    """All that a journal holds about one attempt."""

    row: Row = field(default_factory=dict)
    exchanges: list[Row] = field(default_factory=list)
    effects: list[Row] = field(default_factory=list)
    model_calls: list[Row] = field(default_factory=list)
    notes: Row = field(default_factory=dict)
    """What a resume needs to collect its effects, and `collected` once nothing is left to do."""
    journal_bytes: int = 0

    def add(self, record: Row) -> None:
        self.row.update(record.pop("row", ()))
        self.exchanges += record.pop("exchanges", ())
        self.effects += record.pop("effects", ())
        self.model_calls += record.pop("model_calls", ())
        self.notes.update(record)


def replay(path: Path) -> Iterator[Entry]:
    """The journal's attempts, as they began. A torn last record is cut off, so that more can be appended.

    Large records are left in the file until their attempt's turn.
    """
    records: dict[str, list[tuple[Row | None, int, int]]] = defaultdict(list)
    with path.open("rb+", buffering=_READ_BYTES) as file:
        whole, size = 0, path.stat().st_size
        while len(header := file.read(_HEADER.size)) == _HEADER.size:
            length, checksum = _HEADER.unpack(header)
            if not 0 < length <= size - whole or zlib.crc32(packed := file.read(length)) != checksum:
                break
            attempt_id, record = _unpack(packed)
            records[attempt_id].append((record if length < _LARGE_BYTES else None, whole + _HEADER.size, length))
            whole += _HEADER.size + length
        if whole < size:
            file.truncate(whole)
        for attempt_id in list(records):
            entry = Entry()
            for record, start, length in records.pop(attempt_id):
                if record is None:
                    file.seek(start)
                    _, record = _unpack(file.read(length))
                entry.add(record)
                entry.journal_bytes += length
            yield entry


class Unrecorded:
    """Stands in for a journal where nothing is to be stored."""

    def write(self, attempt_id: str, **record: Any) -> None:
        """Adds to the attempt's `Entry`: `row`, `exchanges`, `effects`, `model_calls`, and any other key as a note."""

    async def sync(self) -> None:
        """Returns once all that was written is on disk."""


class Journal(Unrecorded):
    """Each record goes straight to the system, so a killed process loses none. Syncs are shared and off the loop."""

    def __init__(self, run: Run, path: Path) -> None:
        self._run = run
        self._file = path.open("ab", buffering=0)
        sync_folder(path.parent)
        self._packer = msgpack.Packer(unicode_errors="surrogatepass")
        self._syncer = ThreadPoolExecutor(1, "redledger-journal")
        self._written = self._synced = 0
        self._syncing: asyncio.Future[None] | None = None
        self._failure: OSError | None = None
        self._open = threading.Lock()

    def write(self, attempt_id: str, **record: Any) -> None:
        packed = self._packer.pack((attempt_id, record))
        rest = memoryview(_HEADER.pack(len(packed), zlib.crc32(packed)) + packed)
        with self._open:
            if self._file.closed:
                raise asyncio.CancelledError  # the attempt outlived a stop
            try:
                while rest and not self._failure:  # nothing may follow a torn record
                    rest = rest[self._file.write(rest) :]
            except OSError as error:
                self._failure = error
        self._written += 1
        self._check()

    async def sync(self) -> None:
        wanted = self._written
        while self._synced < wanted and not self._failure:
            if self._syncing is None or self._syncing.done():
                self._syncing = asyncio.get_running_loop().run_in_executor(self._syncer, self._sync)
            await asyncio.shield(self._syncing)
        self._check()

    def _sync(self) -> None:
        written = self._written
        try:
            os.fsync(self._file.fileno())
            self._synced = written
        except OSError as error:
            self._failure = error

    def _check(self) -> None:
        if self._failure:
            raise _refusal(self._run, self._failure)

    def close(self) -> None:
        self._syncer.shutdown()
        self._sync()
        with self._open:
            self._file.close()
