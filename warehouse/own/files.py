"""Where a run keeps the user's models and suites, and the tables that the models made."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, fields
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from redledger.spec.errors import StoreError
from redledger.spec.own_files import OwnFile
from redledger.warehouse.manifest import Limit, Manifest, Source
from redledger.warehouse.store import Run, replacing

SCHEMA = "own"
"""The warehouse's schema for the models' tables."""
STATUS = "_models"
"""The table there with a row for each model. No model can have this name."""
CHANGED = "own_suite_changed"
"""The code of the limit on a run that lacks a suite of the run that it was made from."""
_SOURCE_MARK = "expectations:"
_COLUMNS = pa.schema({field.name: pa.string() for field in fields(OwnFile)})


def own_file(run: Run) -> Path:
    return run.path / "own_files" / "all.parquet"


def keep_own_files(run: Run, files: Sequence[OwnFile]) -> None:
    """Stores these with the run, in place of any that it has."""
    own_file(run).unlink(missing_ok=True)
    if files:
        with replacing(own_file(run)) as scratch:
            pq.write_table(pa.Table.from_pylist(list(map(asdict, files)), _COLUMNS), scratch, compression="zstd")


def kept_files(run: Run, kind: str) -> list[OwnFile]:
    run.fetch(own_file(run).parent.name)
    if not own_file(run).exists():
        return []
    try:
        rows = pq.ParquetFile(own_file(run)).read(_COLUMNS.names).to_pylist()
        return [OwnFile(**row) for row in rows if row["kind"] == kind]
    except (pa.ArrowException, OSError, KeyError, TypeError) as error:
        raise StoreError(f"cannot be read ({error})", file=own_file(run), fix="Restore it from a backup.") from None


def tables_folder(run: Run) -> Path:
    return run.path / "own_tables"


def table_files(run: Run) -> dict[str, Path]:
    """The tables that the run's models made, and `STATUS`, by name."""
    run.fetch(tables_folder(run).name)
    files = {file.stem: file for file in sorted(tables_folder(run).glob("*.parquet"))}
    return files if STATUS in files else {}


def suite_sources(files: Iterable[OwnFile]) -> list[Source]:
    """The suites as a manifest lists them. They are rules, which a comparison shows, and models are not."""
    return [Source(name=_SOURCE_MARK + file.name, sha256=file.sha256) for file in files if file.kind == "suite"]


def is_suite(source: Source) -> bool:
    return source.name.startswith(_SOURCE_MARK)


def suite_hashes(sources: Iterable[Source]) -> dict[str, str]:
    return {source.name.removeprefix(_SOURCE_MARK): source.sha256 for source in sources if is_suite(source)}


def changed_suites(parent: Manifest, sources: Iterable[Source]) -> Iterator[Limit]:
    """A limit for each suite of the parent that a run with these sources drops or rewrites."""
    now = suite_hashes(sources)
    for name, sha256 in suite_hashes(parent.sources).items():
        if now.get(name) != sha256:
            text = (
                f"The rules changed: the suite {name}, which run {parent.run_id} was held to, was "
                f"{'edited' if name in now else 'dropped'} with the results known."
            )
            yield Limit(code=CHANGED, text=text)
