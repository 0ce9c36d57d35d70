"""What every derived run needs of its parent, and how it enters the store."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from redledger.spec.errors import InputError
from redledger.spec.wording import first_few
from redledger.tasks.plan.configuration import package_versions
from redledger.warehouse.integrity.files import PRUNED
from redledger.warehouse.integrity.history import History
from redledger.warehouse.integrity.intact import require_intact
from redledger.warehouse.integrity.sealing import ensure_chained
from redledger.warehouse.manifest import FORMAT_VERSION, METHOD_VERSION, Manifest, RunKind, RunStatus
from redledger.warehouse.own.files import own_file
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run, Store

_NAMED = 5


def scored_manifest(parent: Run) -> Manifest:
    """The manifest of a run that was scored and still has its raw text."""
    manifest = parent.manifest()
    if manifest.status not in (RunStatus.FINISHED, RunStatus.STOPPED):
        fix = f"Finish it with `redledger run FILE --resume {parent.id}`."
        if manifest.kind in (RunKind.IMPORT, RunKind.RESCORE, RunKind.REVIEW):
            fix = f"Name a finished run, or repeat the {manifest.kind} that made this one."
        raise InputError(f"the run {parent.id} is {manifest.status}, so its evidence is not whole", fix=fix)
    if (parent.path / PRUNED).exists():
        problem = f"the run {parent.id} was pruned, so its prompts and replies are gone"
        raise InputError(problem, fix="Restore its folder from a backup, or make a new run.")
    # A derived run gets a seal of its own, which would vouch for whatever had been done to its parent.
    ensure_chained(parent)
    require_intact(parent, History.read(parent.store))
    return manifest


@contextmanager
def draft(parent: Run, now: datetime) -> Iterator[Run]:
    """A new run that enters the store only when the block ends well, so that half of one is never resumed."""
    with TemporaryDirectory(prefix=".draft-", dir=parent.store.path) as folder:
        run = Store(Path(folder)).new_run(now)
        # What the parent kept of its baseline, which may have left the store since.
        share(parent, run, (file for file in parent.path.glob("comparison/*.parquet") if file.stem != "regressions"))
        share(parent, run, parts(parent, Table.LABELS))
        share(parent, run, filter(Path.exists, [own_file(parent)]))
        yield run
        run.path.rename(parent.path.with_name(run.id))


def child_manifest(parent: Manifest, run: Run, kind: RunKind, now: datetime, **changes: Any) -> Manifest:
    """The parent's manifest as that of a run which has yet to be scored."""
    own = {
        "format_version": FORMAT_VERSION,
        "method_version": METHOD_VERSION,
        "run_id": run.id,
        "kind": kind,
        "status": RunStatus.RUNNING,
        "started_at": now,
        "finished_at": None,
        "packages": package_versions(),
        "parent": parent.run_id,
        "parent_decisions": parent.decisions,
        "decisions": {},
        "seal": None,
    }
    return parent.model_copy(update=own | changes)


def share(parent: Run, run: Run, files: Iterable[Path]) -> None:
    """Gives the run these files of its parent. No stored file is edited in place, so a hard link will do."""
    for file in files:
        shared = run.path / file.relative_to(parent.path)
        shared.parent.mkdir(exist_ok=True)
        try:
            os.link(file, shared)
        except OSError:
            shutil.copyfile(file, shared)


def parts(run: Run, *tables: Table) -> list[Path]:
    return [file for table in tables for file in run.files(table)]


def with_origin(trials: pl.DataFrame, observed: pl.Series, parent: Run) -> pl.DataFrame:
    """The trials, with the earliest run that observed each of those whose id is in `observed`."""
    origin = pl.col("origin_run").fill_null(parent.id)
    return trials.with_columns(origin_run=pl.when(pl.col("trial_id").is_in(observed.implode())).then(origin))


def named(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    return first_few(sorted(names), _NAMED)
