"""One run as a zip archive: a store that holds that run alone, with the whole chain."""

import json
import os
import re
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from redledger.spec.errors import InputError, StoreError
from redledger.spec.files.limits import DAMAGED_ARCHIVE, open_archive
from redledger.spec.files.outputs import checked_output
from redledger.spec.hashing import file_hash
from redledger.warehouse.integrity import chain, sign_offs
from redledger.warehouse.integrity.files import MANIFEST, evidence_files, hash_if_readable
from redledger.warehouse.integrity.findings import Finding, Verification
from redledger.warehouse.integrity.history import History, broken_links
from redledger.warehouse.integrity.intact import is_being_pruned, read_document, require_intact
from redledger.warehouse.integrity.report_checks import Renderer, ReportCheck
from redledger.warehouse.integrity.stamps import Stamped
from redledger.warehouse.integrity.verification import verify_store
from redledger.warehouse.publish import rebuild
from redledger.warehouse.store import Run, Store, replacing

_CONTENTS = "bundle.json"
_AGAIN = "Ask for the file that `redledger export` wrote."
_UNSAFE_PART = re.compile(r"^$|[. ]$|[\\:\x00-\x1f]")


def write_bundle(run: Run, output: Path, write_report: Callable[[Run], object]) -> str:
    """The head of the chain that the bundle carries."""
    history = History.read(run.store)
    _require_exportable(run, history, output)
    checked_output(output, "a zip archive")
    try:
        with tempfile.TemporaryDirectory(prefix="redledger-") as folder, replacing(output) as scratch:
            store = Store.open(folder, create=True)
            copy = Run(store.path / "runs" / run.id)
            files = {
                copy.path / name: path for name, path in {MANIFEST: run.manifest_path, **evidence_files(run)}.items()
            }
            for link in history.links:
                files |= {store.path / "chain" / p.name: p for p in (link.path, link.signature_path) if p.exists()}
            for link in history.sign_offs.get(run.id, ()):
                kept = (sign_offs.settled_path(run, link.number), sign_offs.pending_path(run, link.number))
                files[sign_offs.settled_path(copy, link.number)] = next(filter(Path.exists, kept))
            for target, source in files.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
            rebuild(store, home=".")
            write_report(copy)
            with suppress(OSError, StoreError):  # a reader of the store may export
                if stamped := Stamped.read(copy.report_path.read_bytes()):
                    chain.record_report(run.store, stamped.hash)
            contents = {"run_id": run.id, "report_sha256": file_hash(copy.report_path)}
            (store.path / _CONTENTS).write_text(json.dumps(contents, indent=2) + "\n")
            with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for path in sorted({*files, *_fixed_files(copy)}):
                    archive.write(path, path.relative_to(store.path))
            _require_openable(scratch, output)
    except OSError as error:
        fix = "Name a file in a writable folder, or free some space."
        raise InputError(f"cannot be written ({error})", file=output, fix=fix) from None
    assert history.head
    return history.head


def _fixed_files(run: Run) -> set[Path]:
    return {run.store.path / "store.json", run.store.path / _CONTENTS, run.store.warehouse_path, run.report_path}


def _require_exportable(run: Run, history: History, output: Path) -> None:
    require_intact(run, history)
    if run.id not in history.sealed:
        raise StoreError("is not sealed", file=run.path, fix="Finish it with `redledger run --resume`.")
    if is_being_pruned(run, history):
        raise StoreError("is half pruned", file=run.path, fix="Run `redledger prune` again.")
    if broken := next(broken_links(history), None):
        raise StoreError(f"has a broken chain. {broken.text}", file=run.store.path, fix="Restore it from a backup.")
    place, store = output.resolve(), run.store.path.resolve()
    if place.is_relative_to(store / "runs") or place.is_relative_to(store / "chain"):
        raise InputError("is among the store's own files", file=output, fix="Name a file outside the store.")
    if os.path.lexists(output) and not (output.is_file() and _is_bundle(output)):
        raise InputError("exists, and is not a bundle", file=output, fix="Name another file.")


def _is_bundle(path: Path) -> bool:
    try:
        with open_archive(path) as archive:
            return _CONTENTS in archive.namelist()
    except InputError:
        return False


def _require_openable(archive: Path, output: Path) -> None:
    try:
        open_archive(archive).close()
    except InputError as error:
        fix = "Hand over a copy of the store's folder instead."
        raise InputError(f"could not be verified, since {error.problem}", file=output, fix=fix) from None


def verify_bundle(
    path: Path, renderer: Renderer, *, head: str | None = None, trusted: Collection[str] = ()
) -> Verification:
    with tempfile.TemporaryDirectory(prefix="redledger-") as folder:
        root = Path(folder)
        with open_archive(path) as archive:
            names, problems = _unpack(archive, path, root)
        contents = read_document(root / _CONTENTS)
        run_id = contents.get("run_id")
        if not isinstance(run_id, str) or not re.fullmatch(chain.RUN_ID, run_id):
            return Verification(problems=[Finding("bundle", f"{_CONTENTS} names no run."), *problems])
        run = Run(root / "runs" / run_id)
        if not (run.manifest_path.is_file() and read_document(root / "store.json")):
            return Verification(problems=[Finding("bundle", f"It lacks store.json or {MANIFEST}.", run_id), *problems])
        sealed = (run.manifest_path, *evidence_files(run).values())
        expected = {file.relative_to(root).as_posix() for file in (*_fixed_files(run), *sealed)}
        numbered = rf"chain/\d{{8}}\.(json|sig)|{sign_offs.FOLDER}/{re.escape(run_id)}/\d{{8}}\.json"
        added = (name for name in names if name not in expected and not re.fullmatch(numbered, name))
        problems += [Finding("file_added", f"{name} was added to the bundle.") for name in added]
        report = hash_if_readable(run.report_path)
        if report is None or report != contents.get("report_sha256"):
            problems.append(Finding("report_changed", "The report is not the one that was exported.", run_id))
        found = verify_store(Store.open(root), run_id, ReportCheck(renderer, "bundle"), head=head, trusted=trusted)
    if found.unsealed:
        problems.append(Finding("not_in_chain", "The run is not sealed, and only a sealed run is exported.", run_id))
    if problems:
        found.problems, found.verified, found.reports = problems + found.problems, [], []
    return found


def _unpack(archive: zipfile.ZipFile, path: Path, root: Path) -> tuple[list[str], list[Finding]]:
    """The members' names, and those that are damaged. Nothing is written unless every name is safe."""
    members = [member for member in archive.infolist() if not member.is_dir()]
    seen = set()
    for member in members:
        name = member.orig_filename
        is_special = stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG)
        if is_special or name.casefold() in seen or any(_UNSAFE_PART.search(part) for part in name.split("/")):
            raise InputError(f"holds {name!r}, which is not safe to unpack", file=path, fix=_AGAIN)
        seen.add(name.casefold())
    if _CONTENTS not in seen:
        raise InputError(f"is not a bundle: it has no {_CONTENTS}", file=path, fix=_AGAIN)
    damaged = []
    for member in members:
        target = root / member.orig_filename
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as source, target.open("xb") as copy:
                shutil.copyfileobj(source, copy)
        except DAMAGED_ARCHIVE as error:
            damaged.append(Finding("bundle", f"{member.filename} cannot be unpacked ({error})."))
    return [member.orig_filename for member in members], damaged
