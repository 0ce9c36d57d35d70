"""The evidence store: a folder of runs, each a manifest and Parquet tables."""

import json
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from redledger.spec.errors import StoreError
from redledger.spec.extras import require_extra
from redledger.warehouse.location import COPY_SUFFIX, address_of
from redledger.warehouse.manifest import FORMAT_VERSION, METHOD_VERSION, Manifest, RunStatus
from redledger.warehouse.schemas import SCHEMAS, Table

if TYPE_CHECKING:
    from redledger.warehouse.remote.remote import Remote

T = TypeVar("T")
Rows: TypeAlias = pa.Table | Sequence[Mapping[str, Any]]

WHOLE = "all"
"""The part of a table that is not split into batches."""
ROW_GROUP_BYTES = 4 * 2**20
"""About the most that a reader must hold at once."""
_SHORT_BYTES = 48
"""Longer values seldom repeat. A dictionary of them would cost time, and hide their size from a reader."""
MARKER = "store.json"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Makes the folder's renames durable, so that after a power cut no later step exists without them."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _encodable(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, Mapping):
        return {key: _encodable(item) for key, item in value.items()}
    return [_encodable(item) for item in value] if isinstance(value, list | tuple) else value


def to_arrow(table: Table, rows: Sequence[Mapping[str, Any]]) -> pa.Table:
    """The rows in the table's schema. A column that a row lacks is null, and a lone surrogate becomes U+FFFD."""
    row_type = pa.struct(SCHEMAS[table])
    try:
        return pa.Table.from_struct_array(pa.array(rows, row_type))
    except UnicodeEncodeError:
        return pa.Table.from_struct_array(pa.array(_encodable(list(rows)), row_type))


def check_format(document: Path) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(document.read_bytes())
        newer = fields["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StoreError(f"cannot be read ({error})", file=document, fix="Restore it from a backup.") from None
    if newer:
        raise StoreError(
            f"has format {fields['format_version']}, and this redledger reads up to format {FORMAT_VERSION}",
            file=document,
            fix="Upgrade redledger, or choose another folder with --store.",
        )
    return fields


def _write_marker(marker: Path) -> None:
    with replacing(marker) as scratch:
        scratch.write_text(json.dumps({"format_version": FORMAT_VERSION}) + "\n")


def read_part(file: pq.ParquetFile, table: Table, columns: list[str], groups: list[int] | None = None) -> pa.Table:
    """The file's rows, or those of some row groups. A column that is newer than the file is null."""
    part = file.read_row_groups(groups or range(file.num_row_groups), columns, use_threads=False)
    if part.num_columns < len(columns):
        schema = pa.schema([SCHEMAS[table].field(name) for name in columns])
        return pa.concat_tables([schema.empty_table(), part], promote_options="default")
    return part


def read_parts(files: Iterable[pq.ParquetFile], table: Table, columns: Sequence[str] | None) -> pa.Table:
    wanted = list(columns or SCHEMAS[table].names)
    parts = [read_part(file, table, wanted) for file in files]
    return pa.concat_tables(parts) if parts else SCHEMAS[table].empty_table().select(wanted)


@dataclass(frozen=True)
class Run:
    """One run's folder. A table is a folder of parts, named `<batch>.parquet` or `<batch>.<n>.parquet`."""

    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def store(self) -> "Store":
        return Store(self.path.parent.parent)

    @property
    def manifest_path(self) -> Path:
        return self.path / "manifest.json"

    @property
    def report_path(self) -> Path:
        return self.store.path / "reports" / f"{self.id}.html"

    @property
    def has_report(self) -> bool:
        return remote.has_report(self) if (remote := self.store.remote) else self.report_path.exists()

    def fetch(self, folder: str = "") -> None:
        """Makes sure that the run's files, or those in one of its folders, are here. In a local store they are."""
        if remote := self.store.remote:
            remote.fetch_run(self, folder)

    def manifest(self) -> Manifest:
        fields = check_format(self.manifest_path)
        try:
            return Manifest.model_validate(fields)
        except ValueError:
            raise StoreError("is not a manifest", file=self.manifest_path, fix="Restore it from a backup.") from None

    def save(self, manifest: Manifest) -> None:
        self.store.raise_format(manifest.format_version)
        with replacing(self.manifest_path) as scratch:
            scratch.write_text(json.dumps(manifest.model_dump(mode="json"), indent=2) + "\n")

    def update(self, **fields: Any) -> Manifest:
        """Saves the manifest with these fields changed. An unfinished run takes this release's format and method."""
        manifest = self.manifest()
        if manifest.status is not RunStatus.FINISHED:
            fields = {"format_version": FORMAT_VERSION, "method_version": METHOD_VERSION} | fields
        manifest = manifest.model_copy(update=fields)
        self.save(manifest)
        return manifest

    def files(self, table: Table, batch: str | None = None) -> list[Path]:
        """The table's parts, or those of one batch."""
        self.fetch(table)
        folder, prefix = self.path / table, f"{batch}." if batch else ""
        # Not a glob, which is slow enough to show when each of a thousand batches asks.
        names = os.listdir(folder) if folder.is_dir() else ()  # noqa: PTH208
        return [folder / name for name in sorted(n for n in names if n.startswith(prefix) and n.endswith(".parquet"))]

    def read(self, table: Table, batch: str | None = None, columns: Sequence[str] | None = None) -> pa.Table:
        """The table, or one batch of it. It is empty, with its schema, if nothing was written."""
        return read_parts(map(pq.ParquetFile, self.files(table, batch)), table, columns)

    def write(self, table: Table, part: str, rows: Rows) -> Path:
        """Writes one part, whole or not at all."""
        with self.appending(table, part) as append:
            append(rows)
        return self.path / table / f"{part}.parquet"

    @contextmanager
    def appending(self, table: Table, part: str) -> Iterator[Callable[[Rows], None]]:
        """As `write`, for rows that come in one or more lots. The part exists once the block has ended."""
        schema, writer = SCHEMAS[table], None

        def append(rows: Rows) -> None:
            nonlocal writer
            data = rows.select(schema.names).cast(schema) if isinstance(rows, pa.Table) else to_arrow(table, rows)
            if writer is None:
                short = [name for name in schema.names if data[name].nbytes <= _SHORT_BYTES * len(data)]
                writer = stack.enter_context(
                    pq.ParquetWriter(scratch, schema, use_dictionary=short, write_statistics=short, compression="zstd")
                )
            writer.write_table(data, 1 + len(data) * ROW_GROUP_BYTES // (data.nbytes + 1))

        with replacing(self.path / table / f"{part}.parquet") as scratch, ExitStack() as stack:
            yield append


def remote_at(store: Path | str) -> "Remote | None":
    """The bucket at this address, or of which this folder is a working copy. It is not contacted yet."""
    if not (address := address_of(store)):
        return Store(Path(store).absolute()).remote
    require_extra("s3", "botocore", "botocore>=1.36")
    from redledger.warehouse.remote.remote import at_address

    return at_address(address)


@dataclass(frozen=True)
class Store:
    """Always a local folder. Where that is a bucket's working copy, a file is fetched before it is read."""

    path: Path

    @classmethod
    def open(cls, path: Path | str, *, create: bool = False) -> "Store":
        """The store in this folder or at this address, if this release can read its format."""
        if remote := remote_at(path):
            return remote.open(create=create)
        store = cls(Path(path).absolute())
        marker = store.path / MARKER
        if marker.exists():
            check_format(marker)
        elif not create:
            raise StoreError("is not an evidence store", file=path, fix="Name the store's folder with --store.")
        else:
            try:
                _write_marker(marker)
            except OSError as error:
                problem = f"cannot hold an evidence store ({error.strerror})"
                raise StoreError(problem, file=path, fix="Name a writable folder with --store.") from None
        return store

    @property
    def warehouse_path(self) -> Path:
        return self.path / "warehouse.duckdb"

    @property
    def remote(self) -> "Remote | None":
        if not self.path.name.endswith(COPY_SUFFIX):
            return None
        from redledger.warehouse.remote.remote import attached

        return attached(self.path)

    def fetch(self, path: Path) -> Path:
        """The path of a file outside the runs' folders, once that is here if the store has it."""
        if self.remote:
            self.remote.fetch(path)
        return path

    def fetch_folder(self, folder: Path) -> Path:
        if self.remote:
            self.remote.fetch_folder(folder)
        return folder

    def share(self, path: Path) -> None:
        """Publishes a file outside the runs' folders, which no two writers would write differently."""
        if self.remote:
            self.remote.share(path)

    def rewrite(self, path: Path, write: Callable[[], T], run: Run | None = None) -> T:
        """Calls `write`, which makes a file that sums up the store, again if another machine's got in first.

        `run` is one that this process is working on, and that the file will speak of.
        """
        return self.remote.rewrite(path, write, run) if self.remote else write()

    def raise_format(self, version: int = FORMAT_VERSION) -> None:
        """Makes an older release refuse the store, before it gains something that such a release would misread."""
        marker = self.path / MARKER
        if marker.exists() and check_format(marker)["format_version"] < version:
            _write_marker(marker)

    def new_run(self, started_at: datetime) -> Run:
        """An empty folder with a new id. It is not listed as a run until its manifest is saved."""
        stamp = f"{started_at:%Y%m%d-%H%M%S}-{started_at.microsecond // 1000:03}"
        run = Run(self.path / "runs" / f"{stamp}{secrets.token_hex(2)}")
        run.path.mkdir(parents=True)
        return run

    def runs(self) -> list[Run]:
        """Every run, oldest first."""
        return [Run(manifest.parent) for manifest in sorted(self.path.glob("runs/*/manifest.json"))]

    def find(self, reference: str, *, whole: bool = True) -> Run:
        """The run with this id or unique prefix, or the newest for `latest`. Unless `whole`, it is not fetched."""
        runs = self.runs()
        found = runs[-1:] if reference == "latest" else [run for run in runs if run.id.startswith(reference)]
        if len(found) == 1:
            if whole:
                found[0].fetch()
            return found[0]
        problem = f"`{reference}` matches {len(found)} runs" if found else f"no run matches `{reference}`"
        raise StoreError(problem, file=self.path, fix="List the ids with `redledger runs`.")
