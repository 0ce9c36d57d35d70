"""Checks a run's folder against its entries in the chain."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from redledger.spec.errors import StoreError
from redledger.warehouse.integrity import raw_text, sign_offs
from redledger.warehouse.integrity.files import (
    MANIFEST,
    PRUNED,
    PRUNING,
    UNCHAINED,
    evidence_files,
    hash_if_readable,
    hashes_of,
)
from redledger.warehouse.integrity.findings import Finding
from redledger.warehouse.integrity.history import History
from redledger.warehouse.integrity.sealing import settings_hashes
from redledger.warehouse.store import Run, Store


def read_document(path: Path) -> dict[str, Any]:
    """A JSON object as it was written, whatever the release. Empty if the file is not one."""
    try:
        document = json.loads(path.read_bytes()) if path.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _object(document: dict[str, Any], key: str) -> dict[str, Any]:
    value = document.get(key)
    return value if isinstance(value, dict) else {}


def is_being_pruned(run: Run, history: History) -> bool:
    """Whether the chain records a pruning that has not been carried to its end."""
    return run.id in history.pruned and (run.path / PRUNING).is_dir()


def awaits_chain(run: Run) -> bool:
    """Whether its manifest has a seal, and the process that wrote it has not gone on to add it to the chain."""
    return (run.path / UNCHAINED).exists() and bool(read_document(run.manifest_path).get("seal"))


def damage(run: Run, history: History, folder: str = "") -> list[Finding]:
    """How a run that claims to be sealed differs from what was sealed. With `folder`, only that and the manifest."""
    folder = "" if run.id in history.pruned else folder  # the record of a pruning lies outside it
    run.fetch(folder)
    found = (*_differences(run, history, folder), *(() if folder else sign_offs.changed(run, history)))
    return [Finding(code, text, run.id) for code, text in found]


def altered_runs(store: Store, history: History) -> list[str]:
    """The runs that the chain records, and whose manifests are gone or changed."""
    runs = {run_id: Run(store.path / "runs" / run_id) for run_id in sorted(history.sealed)}
    return [each for each, run in runs.items() if hash_if_readable(run.manifest_path) != history.sealed[each].sha256]


def require_intact(run: Run, history: History, folder: str = "") -> None:
    """Refuses a sealed run that has changed. One that was never sealed has nothing to match."""
    sealed = read_document(run.manifest_path).get("seal") and not (run.path / UNCHAINED).exists()
    if sealed and run.id not in history.sealed:
        history = History.read(run.store)  # it may have joined since
    if (sealed or run.id in history.sealed) and (found := damage(run, history, folder)):
        more = f" `redledger verify` lists {len(found) - 1} more." if len(found) > 1 else ""
        problem = f"does not match its seal. {found[0].text}{more}"
        raise StoreError(problem, file=run.path, fix="Restore it from a backup.")


def _differences(run: Run, history: History, folder: str) -> Iterator[tuple[str, str]]:
    entry = history.sealed.get(run.id)
    if not run.path.is_dir():
        yield "run_missing", "The chain records this run, but its folder is gone."
        return
    if entry is None:
        yield "not_in_chain", "The run is finished, but the chain does not record it."
    elif not run.manifest_path.exists():
        yield "file_missing", f"{MANIFEST} is missing."
    elif hash_if_readable(run.manifest_path) != entry.sha256:
        yield "manifest_changed", f"{MANIFEST} is not the one that the chain records."
    document = read_document(run.manifest_path)
    if seal := _object(document, "seal"):
        for part, found in settings_hashes(document).items():
            if seal.get(part) != found:
                yield f"{part}_changed", f"The {part} in {MANIFEST} was edited after the run was sealed."
        yield from _changed_files(run, _object(seal, "files"), history, folder)
    elif entry and hash_if_readable(run.manifest_path) == entry.sha256:
        yield "manifest_changed", f"{MANIFEST} has no seal."


def _changed_files(run: Run, sealed: dict[str, Any], history: History, folder: str) -> Iterator[tuple[str, str]]:
    expected, present = dict(sealed), evidence_files(run)
    unfinished, staged = is_being_pruned(run, history), run.path / PRUNING
    if folder:
        expected = {name: each for name, each in expected.items() if name.startswith(f"{folder}/")}
        present = {name: each for name, each in present.items() if name.startswith(f"{folder}/")}
    elif pruned := history.pruned.get(run.id):
        expected[PRUNED] = pruned.sha256
        marker = staged / PRUNED if unfinished and PRUNED not in present else run.path / PRUNED
        for name, replaced in _object(read_document(marker), "files").items():
            if name in sealed and raw_text.of_file(name):
                expected[name] = replaced
            else:
                yield "file_changed", f"{PRUNED} replaces {name}, which pruning never does."
    hashes = hashes_of({name: path for name, path in present.items() if name in expected}, hash_if_readable)
    for name in sorted(expected.keys() | present.keys()):
        if name not in expected:
            yield "file_added", f"{name} was added."
            continue
        found = hashes.get(name)
        waiting = unfinished and found == sealed.get(name) and hash_if_readable(staged / name) == expected[name]
        if found != expected[name] and not waiting:
            if name not in present:
                yield "file_missing", f"{name} is missing."
            else:
                yield "file_changed", f"{name} {'has changed' if found else 'cannot be read'}."
