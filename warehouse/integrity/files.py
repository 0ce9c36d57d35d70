"""Which files of a run's folder are evidence, and their hashes."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from redledger.spec.hashing import file_hash
from redledger.warehouse.store import Run

T = TypeVar("T")
MANIFEST = "manifest.json"
PRUNED = "pruned.json"
UNCHAINED = "unchained"
"""A marker, present from just before a run's manifest is sealed until the run is in the chain."""
UNPUBLISHED = "unpublished"
"""A marker, present from then until the run is in the warehouse."""
SENDING = "sending"
PRUNING = "pruning"
"""The folder in which pruned files wait to take their places."""

_NOT_LISTED = {MANIFEST, UNCHAINED, UNPUBLISHED, SENDING, PRUNING, "run.lock"}


def is_pruned(run: Run) -> bool:
    """Whether any of the run's raw text is gone, so that nothing can be scored from it again."""
    return (run.path / PRUNED).exists()


def hash_if_readable(path: Path) -> str | None:
    """None for anything but an ordinary file that can be read."""
    try:
        return file_hash(path) if path.is_file() else None
    except OSError:
        return None


def hashes_of(files: Mapping[str, Path], hashing: Callable[[Path], T]) -> dict[str, T]:
    """Each file's hash by its name, worked out on every core."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        return dict(zip(files, pool.map(hashing, files.values()), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)


def evidence_files(run: Run) -> dict[str, Path]:
    """The files that a seal lists, by path within the run's folder. A link to a folder counts as a file."""
    found = {}
    for folder, folders, names in os.walk(run.path):
        here = Path(folder)
        if here == run.path:
            folders[:] = set(folders) - _NOT_LISTED
            names[:] = set(names) - _NOT_LISTED
        for name in (*names, *(name for name in folders if (here / name).is_symlink())):
            found[(here / name).relative_to(run.path).as_posix()] = here / name
    return dict(sorted(found.items()))
