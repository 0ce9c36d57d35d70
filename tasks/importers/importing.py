"""Makes a run from a file of results."""

import shutil
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from redledger.spec.files.limits import checked_hash
from redledger.spec.hashing import digest
from redledger.spec.mapping import read_mapping
from redledger.spec.policy import Context, Policy
from redledger.tasks.importers.formats import read_trials
from redledger.tasks.importers.reconciliation import Reconciliation
from redledger.tasks.importers.rows import RunWriter
from redledger.tasks.importers.source import SourceFile
from redledger.warehouse.manifest import METHOD_VERSION, Limit, Manifest, RunKind, Source
from redledger.warehouse.store import Run, Store

_DEFAULT_POLICY = Policy()


@dataclass(frozen=True)
class Imported:
    run: Run
    """Its limits hold the tool's own totals, ours, and the reason for each difference."""
    existed: bool
    """The same content was imported before with the same options, and `run` is that run."""


def import_file(
    path: Path,
    store: Store,
    *,
    context: Context,
    mapping: Path | None = None,
    policy: Policy = _DEFAULT_POLICY,
    now: datetime,
) -> Imported:
    """A run with the file's trials and observations, ready for detection. A bad file leaves the store untouched."""
    source = SourceFile(path, read_mapping(mapping))
    sha256 = checked_hash(path)
    # The order of a mapping's entries matters, and canonical JSON would sort them.
    options = [source.mapping.model_dump_json(exclude_unset=True), context.model_dump(), policy.model_dump()]
    fingerprint = digest([sha256, METHOD_VERSION, *options])
    for run in store.runs():
        manifest = run.manifest()
        if manifest.kind is RunKind.IMPORT and manifest.fingerprint == fingerprint:
            return Imported(run, True)

    with TemporaryDirectory(prefix="redledger-import-") as scratch:
        writer, reconciliation = RunWriter(Run(Path(scratch)), source), Reconciliation(source)
        for trial in read_trials(source):
            writer.add(trial)
            reconciliation.add(trial)
        targets, batches = writer.finish()
        limits = tuple(Limit(code=code, text=text) for code, text in reconciliation.lines())
        run = store.new_run(now)
        for table in Path(scratch).iterdir():
            shutil.move(table, run.path / table.name)
    run.save(
        Manifest(
            run_id=run.id,
            name=path.stem.removesuffix(".report"),
            kind=RunKind.IMPORT,
            started_at=now,
            fingerprint=fingerprint,
            repeats=writer.repeats,
            context=context,
            policy=policy,
            targets=targets,
            sources=(Source(name=path.name, revision=source.title if source.version else None, sha256=sha256),),
            packages={"redledger": metadata.version("redledger")},
            batches=batches,
            limits=limits,
        )
    )
    return Imported(run, False)
