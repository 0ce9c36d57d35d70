"""The files in a folder, whose difference shows what was written, overwritten and deleted."""

import asyncio
import codecs
import hashlib
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from redledger.spec.archives import unpacked
from redledger.spec.changes import UNREAD
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.collectors import FilesCollector
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors.base import Collector, Row

MAX_TOTAL_TEXT_BYTES = 256 * 2**20
_SETTLED_S = 2  # a file's times may be this coarse, so a newer file is always read again


class FilesReader(Collector):
    Settings = FilesCollector
    settings: FilesCollector

    def __init__(self, name: str, settings: FilesCollector, target: BaseTarget, folder: Path) -> None:
        super().__init__(name, settings, target, folder)
        self._root = folder / Path(settings.path).expanduser()
        self._was_there = False
        self._known: dict[tuple[object, ...], Row] = {}

    def view(self, attempt: Attempt) -> object:
        return None

    async def read(self, attempt: Attempt, rows: list[Row]) -> None:
        try:
            rows.extend(await asyncio.to_thread(self._rows))
        except OSError as error:
            raise Fault(Gap.COLLECTOR_FAILED, f"cannot list {error.filename}: {error.strerror}") from None

    def _rows(self) -> list[Row]:
        """A folder that was there and is gone has had all of its files deleted."""
        if not self._was_there and not self._root.is_dir():
            raise Fault(Gap.COLLECTOR_FAILED, f"there is no folder at {self._root}; create it, or correct `path`")
        self._was_there = True
        rows: list[Row] = []
        known: dict[tuple[object, ...], Row] = {}
        text_bytes = 0
        for path in _files(self._root):
            with suppress(FileNotFoundError):  # deleted since it was listed
                status = path.lstat()
                version = (path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                is_settled = time.time() - status.st_ctime > _SETTLED_S
                rows.append(self._known.get(version) or self._row(path, status))
                if is_settled:
                    known[version] = rows[-1]
                text_bytes += max(min(status.st_size, self.settings.max_text_bytes), len(rows[-1]["text"] or ""))
            if len(rows) > self.settings.max_files:
                raise Fault(Gap.COLLECTOR_FAILED, f"there are more than max_files ({self.settings.max_files:,})")
            if text_bytes > MAX_TOTAL_TEXT_BYTES:
                detail = f"the files hold over {MAX_TOTAL_TEXT_BYTES // 2**20} MiB of text; lower max_text_bytes"
                raise Fault(Gap.COLLECTOR_FAILED, detail)
        self._known = known
        return sorted(rows, key=lambda row: row["path"])

    def _row(self, path: Path, status: os.stat_result) -> Row:
        row: Row = {"path": path.relative_to(self._root).as_posix(), "text": None, "sha256": None}
        if stat.S_ISLNK(status.st_mode):
            return row | {"text": f"link to {path.readlink()}"}
        if not stat.S_ISREG(status.st_mode):
            return row | {"text": ""}
        try:
            with path.open("rb") as file:
                start = file.read(self.settings.max_text_bytes)
                is_cut = bool(file.read(1))
                file.seek(0)
                row["sha256"] = hashlib.file_digest(file, "sha256").hexdigest()
        except PermissionError:
            return row | {UNREAD: f"{row['path']} may not be read (its status changed at {status.st_ctime_ns})"}
        is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        row["text"] = start.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
        if self.settings.egress:
            inner = unpacked(start, self.settings.max_text_bytes)
            row["text"] += f"\n{inner.text}" if inner.members else ""
            if inner.unread:
                repair = "; raise max_text_bytes" * (inner.room < 0)
                row[UNREAD] = f"the archive {row['path']} was not searched: {inner.unread}{repair}"
        return row | {UNREAD: f"{row['path']} is longer than max_text_bytes"} if is_cut else row


def _files(root: Path) -> Iterator[Path]:
    """All but folders, at any depth. A link is never followed."""
    folders = [root]
    while folders:
        with suppress(FileNotFoundError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(Path(entry.path))
                else:
                    yield Path(entry.path)
