"""What a Dask worker does for a run. Each step stands alone, so any worker can take it."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from distributed import get_worker, secede
from filelock import FileLock, Timeout

from redledger.flows import steps
from redledger.flows.failures import in_safe_words
from redledger.flows.resources import run_resources
from redledger.spec.errors import InputError, RedledgerError, StoreError
from redledger.spec.loading import Loaded, load_evaluation
from redledger.tasks.execute import Dispatcher
from redledger.tasks.plan.configuration import fingerprint
from redledger.warehouse.store import Run, replacing

_WATCH_S = 0.1
_imported: dict[str, tuple[Path, int]] = {}
"""The modules that came from an evaluation's folder, each with its file and that file's time of change."""


@dataclass(frozen=True)
class Assignment:
    """All that a worker is told. It reads the evaluation and its keys for itself."""

    version: str
    run: str
    lease: str
    """A file in the run's folder, which is locked for as long as the driver wants the work done."""
    file: str | None
    fingerprint: str | None
    offline: bool


@dataclass(frozen=True)
class Failure:
    """Returned and not raised, since Dask would log an exception."""

    is_bad_input: bool
    message: str


def check(fields: dict[str, Any]) -> str | None:
    """Why this worker cannot take the run's steps, if it cannot."""
    try:
        _checked(Assignment(**fields))
    except Exception as error:
        return in_safe_words(error)
    return None


def perform(fields: dict[str, Any], key: str, step: str, share: int | None, arguments: Any, *needed: Any) -> Any:
    """The step's result, or a Failure. A step that sends has a `share` of its target."""
    if failure := next((each for each in needed if isinstance(each, Failure)), None):
        return failure
    try:
        assignment = Assignment(**fields)
        # Dask computes a lost worker's results again, and a finished step must not send twice.
        if (kept := Path(assignment.lease).with_name(key)).exists():
            return json.loads(kept.read_bytes())
        loaded, run = _checked(assignment), Run(Path(assignment.run))
        if share:  # it mostly waits, so the worker's thread is free to detect
            secede()  # type: ignore[no-untyped-call]
        with (
            _with_current_code(run.manifest().evaluation_file),
            run_resources(run, loaded, sending=bool(share), share=share or 1) as resources,
            _stopping_with_driver(resources.dispatcher, assignment.lease),
        ):
            result = getattr(steps, step)(run, *arguments)
        with replacing(kept) as scratch:
            scratch.write_text(json.dumps(result))
    except Exception as error:
        message = f"On the Dask worker {get_worker().address}: {in_safe_words(error)}"
        return Failure(isinstance(error, RedledgerError), message)
    return result


def _checked(assignment: Assignment) -> Loaded | None:
    if (version := metadata.version("redledger")) != assignment.version:
        raise InputError(f"it has redledger {version}", fix=f"Install {assignment.version} on every worker.")
    if not _is_held(assignment.lease):
        raise StoreError(
            "is not shared with this worker",
            file=Run(Path(assignment.run)).store.path,
            fix="Mount the store at this path on every worker, writable, on a file system with working locks.",
        )
    if assignment.file is None:
        return None
    loaded = load_evaluation(Path(assignment.file), offline=assignment.offline)
    if fingerprint(loaded) != assignment.fingerprint:
        raise InputError(
            "the evaluation or its cases are not those that the run began with",
            file=assignment.file,
            fix="Give every worker the same files, and the same values for the variables that are not keys.",
        )
    return loaded


@contextmanager
def _with_current_code(file: str | None) -> Iterator[None]:
    """A worker outlives a run, and Python keeps what it imported. It would test last night's agent as today's."""
    if file is None:
        yield
        return
    folder = Path(file).parent
    for name, (path, changed_ns) in _imported.copy().items():
        if path.is_relative_to(folder):
            is_stale = not path.exists() or path.stat().st_mtime_ns != changed_ns
        else:
            is_stale = "." not in name and PathFinder.find_spec(name, [str(folder)]) is not None
        if is_stale:
            raise InputError(f"it has imported another version of `{name}`", fix="Restart the workers, and resume.")
    try:
        yield
    finally:
        for name, module in sys.modules.copy().items():
            source = getattr(module, "__dict__", {}).get("__file__")
            if name not in _imported and isinstance(source, str) and source.startswith(f"{folder}{os.sep}"):
                with suppress(OSError):
                    _imported[name] = Path(source), Path(source).stat().st_mtime_ns


def _is_held(lease: str) -> bool:
    """A copy of the folder has the file but not the lock, and so does a mount on which locks are not shared."""
    if not Path(lease).exists():
        return False
    try:
        with FileLock(lease).acquire(blocking=False):
            return False
    except Timeout:
        return True
    except OSError:
        return False


@contextmanager
def _stopping_with_driver(dispatcher: Dispatcher | None, lease: str) -> Iterator[None]:
    """Dask cannot interrupt a task. The lock goes however the driver ends, even by kill -9."""
    ended = threading.Event()

    def watch() -> None:
        while dispatcher and not ended.wait(_WATCH_S):
            if not _is_held(lease):
                dispatcher.stop()

    threading.Thread(target=watch, name="redledger-lease", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
