"""Seals a finished run: its manifest hashes its files, and an entry of the chain hashes its manifest."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from typing import Any

from redledger.spec.errors import StoreError
from redledger.spec.hashing import digest, file_hash
from redledger.warehouse.integrity import chain
from redledger.warehouse.integrity.files import SENDING, UNCHAINED, UNPUBLISHED, evidence_files, hashes_of
from redledger.warehouse.manifest import Manifest, RunStatus, Seal
from redledger.warehouse.models import FOLDER
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run, sync_folder

_CONFIGURATION = ("targets", "judges", "context", "budget", "seed", "repeats", "garak_options", "sources")


def settings_hashes(document: Mapping[str, Any]) -> dict[str, str]:
    """The hashes of a manifest's configuration and policy, from its JSON, which no later default can change."""
    return {
        "configuration": digest({key: document.get(key) for key in _CONFIGURATION}),
        "policy": digest(document.get("policy")),
    }


@cache
def release_hash() -> str:
    """Changes with the version or any SQL model, so that a new wording is not taken for tampering."""
    files = sorted(file for file in FOLDER.rglob("*") if file.suffix in (".sql", ".csv", ".yaml"))
    return digest([metadata.version("redledger"), *map(file_hash, files)])


def seal(run: Run, manifest: Manifest) -> Manifest:
    """Saves the manifest of a finished run with its seal, and adds the run to the chain.

    If this is cut short, either the saved manifest is still unfinished, or `ensure_chained` does the rest.
    """
    if manifest.status is not RunStatus.FINISHED:
        raise ValueError("only a finished run can be sealed")
    if chain.head_at(run):
        fix = "Run `redledger verify` to see what has changed since."
        raise StoreError("was sealed before, and cannot be sealed again", file=run.path, fix=fix)
    with _writing(run):
        for leftover in list(run.path.rglob(".*.tmp")):
            leftover.unlink()
        add_empty_tables(run)
        files = hashes_of(evidence_files(run), file_hash)
        hashes = settings_hashes(manifest.model_dump(mode="json"))
        sealed = manifest.model_copy(update={"seal": Seal(files=files, release=release_hash(), **hashes)})
        for marker in (UNCHAINED, UNPUBLISHED):
            (run.path / marker).touch()
        run.save(sealed)
        sync_folder(run.path)
    ensure_chained(run)
    return sealed


def add_empty_tables(run: Run) -> None:
    """Gives each table a part, since DuckDB 1.x takes a pattern that matches no file for an error."""
    for table in Table:
        if not run.files(table):
            run.write(table, "empty", [])


def ensure_chained(run: Run) -> None:
    """Finishes a sealing that was cut short. A run that was taken out of the chain stays out, for `verify` to find."""
    marker = run.path / UNCHAINED
    if not marker.exists() or not run.manifest().seal:
        return
    with _writing(run):
        shutil.rmtree(run.path / SENDING, ignore_errors=True)
        chain.extend(run.store, lambda: chain.head_at(run) or chain.append(run, "sealed", run.manifest_path))
        marker.unlink(missing_ok=True)


@contextmanager
def _writing(run: Run) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = "Free some space or make the store writable, then resume the run."
        raise StoreError(f"cannot be sealed ({error})", file=run.path, fix=fix) from None
