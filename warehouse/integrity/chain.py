"""The store's hash chain: numbered files in `chain/`, each holding the SHA-256 of the one before it."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from filelock import FileLock
from pydantic import BaseModel, Field

from redledger.spec.hashing import file_hash
from redledger.warehouse.integrity.signatures import one_time_key, signing_key
from redledger.warehouse.store import Run, Store, replacing, sync_folder

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

T = TypeVar("T")
Event = Literal["sealed", "pruned", "signed_off"]
RUN_ID = r"[A-Za-z0-9][A-Za-z0-9._-]*"


class Entry(BaseModel, frozen=True):
    """Unknown keys are let through, since a later release may add some and the hash covers them."""

    sequence: int
    previous: str | None
    event: Event
    run_id: Annotated[str, Field(pattern=f"^{RUN_ID}$")]
    sha256: str
    """Of the run's manifest.json when it was sealed, of its pruned.json when it was pruned, or of a sign-off."""
    at: datetime
    public_key: str | None
    report_key: str | None = None
    """A key that signs the report written next, and is then deleted. So the head fixes a page that shows the head."""


@dataclass(frozen=True)
class Link:
    """One file of the chain."""

    path: Path
    content: bytes
    entry: Entry | None
    """None if the file is damaged."""

    @classmethod
    def read(cls, path: Path) -> "Link":
        content = b""
        try:
            content = path.read_bytes() if path.is_file() else b""
            return cls(path, content, Entry.model_validate_json(content))
        except (OSError, ValueError):
            return cls(path, content, None)

    @property
    def number(self) -> int:
        return int(self.path.stem)

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def signature_path(self) -> Path:
        return self.path.with_suffix(".sig")

    @property
    def key_path(self) -> Path:
        return self.path.with_suffix(".key")

    def report_key(self) -> "Ed25519PrivateKey | None":
        """The private half of the entry's `report_key`, until a report has used it."""
        try:
            return one_time_key(self.key_path.read_bytes())
        except (OSError, ValueError):
            return None


def _paths(store: Store) -> list[Path]:
    return sorted(store.path.glob("chain/" + "[0-9]" * 8 + ".json"))


def links(store: Store) -> list[Link]:
    """The chain, oldest first."""
    return [Link.read(path) for path in _paths(store)]


def head(store: Store) -> str | None:
    """The hash of the newest entry, which fixes every run sealed so far. None before the first."""
    paths = _paths(store)
    return Link.read(paths[-1]).hash if paths else None


def head_at(run: Run) -> str | None:
    """What the head was when this run joined the chain, or None if it has not."""
    for link in map(Link.read, reversed(_paths(run.store))):
        if link.entry and link.entry.run_id == run.id and link.entry.event == "sealed":
            return link.hash
    return None


def newest_link(run: Run) -> Link | None:
    newest_first = map(Link.read, reversed(_paths(run.store)))
    return next((link for link in newest_first if link.entry and link.entry.run_id == run.id), None)


def next_number(store: Store) -> int:
    paths = _paths(store)
    return int(paths[-1].stem) + 1 if paths else 1


def report_record(store: Store, name: str) -> Path:
    """An empty file that no head covers, named for the hash of a page that was written or a run whose report was."""
    return store.path / "chain" / "reports" / name


def record_report(store: Store, name: str) -> None:
    record = report_record(store, name)
    record.parent.mkdir(parents=True, exist_ok=True)
    record.touch()
    store.share(record)


def is_recorded(store: Store, name: str) -> bool:
    return store.fetch(report_record(store, name)).exists()


@contextmanager
def locked(store: Store) -> Iterator[None]:
    with FileLock(store.path / "chain.lock"):
        yield


class _Overtaken(Exception):
    """Another machine added an entry first."""


def extend(store: Store, step: Callable[[], T]) -> T:
    """Calls `step`, which may `append` once, with the lock and the newest chain. In a bucket it may be called again."""
    with locked(store):
        if not (remote := store.remote):
            return step()
        for _ in remote.turns():
            remote.refresh()
            with suppress(_Overtaken):
                result = step()
                break
        remote.place_signatures()
        return result


def append(run: Run, event: Event, document: Path, key: "Ed25519PrivateKey | None" = None) -> Link:
    """Adds an entry that fixes the document, signed if there is a key. It is called through `extend`."""
    key, paths, seed = key or signing_key(), _paths(run.store), os.urandom(32)
    last = Link.read(paths[-1]) if paths else None
    entry = Entry(
        sequence=next_number(run.store),
        previous=last.hash if last else None,
        event=event,
        run_id=run.id,
        sha256=file_hash(document),
        at=datetime.now(UTC),
        public_key=key.public_key().public_bytes_raw().hex() if key else None,
        report_key=one_time_key(seed).public_key().public_bytes_raw().hex(),
    )
    content = (json.dumps(entry.model_dump(mode="json"), indent=2) + "\n").encode()
    link = Link(run.store.path / "chain" / f"{entry.sequence:08}.json", content, entry)
    signature = key.sign(content) if key else None
    if (remote := run.store.remote) and not remote.add_entry(run, link, document, signature):
        raise _Overtaken
    # The signature goes first: alone it means nothing, whereas an entry without it looks stripped.
    link.signature_path.unlink(missing_ok=True)
    if signature:
        with replacing(link.signature_path) as scratch:
            scratch.write_bytes(signature)
    with replacing(link.key_path) as scratch:
        scratch.touch(mode=0o600)
        scratch.write_bytes(seed)
    with replacing(link.path) as scratch:
        scratch.write_bytes(content)
    sync_folder(link.path.parent)
    return link
