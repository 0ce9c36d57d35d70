"""A run that is not sealed, as the bucket holds it.

Its files are stored under their hashes, and count only once `state.json` names them. That object is replaced only on
condition that it has not changed, so it shows one whole moment of the run, and a writer that was replaced can change
nothing.
"""

import hashlib
import os
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from redledger.spec.errors import StoreError
from redledger.warehouse import claims
from redledger.warehouse.integrity.files import MANIFEST, SENDING, UNPUBLISHED
from redledger.warehouse.location import is_safe_name
from redledger.warehouse.remote.bucket import Bucket, in_parallel
from redledger.warehouse.remote.versions import stamp
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run, replacing

FOLDER = "unfinished"
_ONLY_HERE = (".lock", ".tmp", ".answer", "/holder", "/session.json", f"/{UNPUBLISHED}")


def _safe(name: str) -> str:
    if not is_safe_name(name):
        raise ValueError("no file may have this name")
    return name


Pieces = list[tuple[Annotated[str, Field(pattern="^[0-9a-f]{64}$")], int]]
"""The hash and size of each piece of a file. A journal gains a piece as it grows, and any other file is one."""
Files = dict[Annotated[str, AfterValidator(_safe)], Pieces]


class State(BaseModel, frozen=True):
    holder: str
    """A random token of the last writer."""
    at_work: bool
    files: Files
    nonce: str = Field(default_factory=lambda: secrets.token_hex(8))
    """Gives each sign of life an ETag of its own."""


@dataclass(frozen=True)
class Seen:
    state: State
    etag: str
    age_s: float = 0


def state_name(run_id: str) -> str:
    return f"{FOLDER}/{run_id}/state.json"


def piece_name(run_id: str, sha256: str) -> str:
    return f"{FOLDER}/{run_id}/{sha256}"


def is_only_here(path: Path) -> bool:
    """Whether the file of a run's folder means nothing on another machine."""
    return path.as_posix().endswith(_ONLY_HERE)


def read_state(bucket: Bucket, run_id: str) -> Seen | None:
    if not (found := bucket.read(state_name(run_id))):
        return None
    try:
        return Seen(State.model_validate_json(found.content), found.etag, found.age_s)
    except ValueError:
        bucket.pass_over(state_name(run_id), "is not the state of a run")
        return None


def damaged(bucket: Bucket, name: str, problem: str) -> StoreError:
    return StoreError(problem, file=f"{bucket.address}/{name}", fix="Try again, or restore it from a backup.")


def _shared_length(content: bytes, pieces: Pieces) -> int | None:
    """How long the pieces are together, if the content begins with them."""
    start, view = 0, memoryview(content)
    for sha256, size in pieces:
        if hashlib.sha256(view[start : start + size]).hexdigest() != sha256:
            return None
        start += size
    return start


def fetch_file(bucket: Bucket, run: Run, name: str, pieces: Pieces) -> None:
    path = run.path / name
    if path.is_file() and _shared_length(content := path.read_bytes(), pieces) == len(content):
        return
    with replacing(path) as scratch, scratch.open("wb") as file:
        for sha256, _ in pieces:
            found = bucket.read(piece := piece_name(run.id, sha256))
            if not found or hashlib.sha256(found.content).hexdigest() != sha256:
                raise damaged(bucket, piece, f"is missing or has changed, and held {name}")
            file.write(found.content)


class Uploader:
    """Uploads what a run's folder has gained since `files`, while the run goes on."""

    def __init__(self, bucket: Bucket, run: Run, files: Files) -> None:
        self._bucket, self._run, self._files = bucket, run, files
        self._stamps: dict[str, str | None] = {}

    def upload(self) -> Files:
        """The files of a new state."""
        files: Files = {}
        for paths in self._in_order():
            names = [path.relative_to(self._run.path).as_posix() for path in paths if not is_only_here(path)]
            stamps = {name: stamp(self._run.path / name) for name in names}
            changed = [name for name in names if name not in self._files or stamps[name] != self._stamps.get(name)]
            uploaded = dict(zip(changed, in_parallel(self._upload, changed), strict=True))
            self._files = self._files | {name: pieces for name, pieces in uploaded.items() if pieces}
            self._stamps |= stamps
            files |= {name: self._files[name] for name in names if uploaded.get(name, True)}
        return files

    def _in_order(self) -> Iterator[list[Path]]:
        """Against the order of writing, each listed once the last is read. What has gone by then is in a later one."""
        root = self._run.path
        first = [claims.folder(self._run), root / SENDING, root / Table.ATTEMPTS]
        yield [root / MANIFEST]
        for folder in first:
            yield [path for path in folder.glob("*") if not path.is_dir()]
        rest = (Path(folder, name) for folder, _, names in os.walk(root) for name in names)
        yield [path for path in rest if path.parent not in first and path != root / MANIFEST]

    def _upload(self, name: str) -> Pieces | None:
        try:
            content = (self._run.path / name).read_bytes()
        except FileNotFoundError:
            return None
        earlier = self._files.get(name, [])
        start = _shared_length(content, earlier)
        if earlier and start == len(content):
            return earlier
        if start is None or not name.startswith(f"{SENDING}/"):
            earlier, start = [], 0
        piece = content[start:]
        sha256 = hashlib.sha256(piece).hexdigest()
        self._bucket.put(piece_name(self._run.id, sha256), piece)
        return [*earlier, (sha256, len(piece))]
