"""Builds the user's models from a run's results. It comes after the decision, which nothing here can touch."""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from redledger.spec.errors import StoreError
from redledger.spec.own_files import OwnFile
from redledger.spec.subprocesses import Child
from redledger.warehouse.build import result_files
from redledger.warehouse.connections import connect, identifier, parquet
from redledger.warehouse.integrity import raw_text
from redledger.warehouse.integrity.differences import column_types
from redledger.warehouse.own.files import SCHEMA, STATUS, kept_files, table_files, tables_folder
from redledger.warehouse.own.references import ModelError, Reference, references
from redledger.warehouse.store import Run, replacing

MOST_ROWS = 1_000_000
TIMEOUT_S = 60
_STATUS_COLUMNS = pa.schema(
    {
        **dict.fromkeys(("run_id", "model", "file", "sha256"), pa.string()),
        **{"row_count": pa.int64(), "problem": pa.string()},
    }
)

Status = dict[str, Any]
"""A row of `own._models`."""


def build_own_models(run: Run) -> None:
    """Replaces the run's own tables. A model that fails has a `problem` in their status, and no table."""
    folder = tables_folder(run)
    shutil.rmtree(folder, ignore_errors=True)
    if not (models := kept_files(run, "model")):
        return
    try:
        with TemporaryDirectory(prefix="redledger-") as scratch:
            statuses = build_models(models, run, Path(scratch))
            pq.write_table(pa.Table.from_pylist(statuses, _STATUS_COLUMNS), Path(scratch, f"{STATUS}.parquet"))
            for name in (*(each["model"] for each in statuses if not each["problem"]), STATUS):
                with replacing(folder / f"{name}.parquet") as kept:
                    shutil.copyfile(Path(scratch, f"{name}.parquet"), kept)
    except OSError as error:
        fix = "Free some space or make it writable, then resume the run."
        raise StoreError(f"cannot be written ({error})", file=folder, fix=fix) from None


def model_statuses(run: Run) -> list[Status]:
    file = table_files(run).get(STATUS)
    try:
        return pq.ParquetFile(file).read().to_pylist() if file else []
    except (pa.ArrowException, OSError):
        raise StoreError("cannot be read", file=file, fix="Restore it from a backup.") from None


def problem_lines(statuses: Sequence[Status]) -> list[str]:
    broken = (status for status in statuses if status["problem"])
    return [f"The model {status['file']} cannot be built: {status['problem'].rstrip('.')}" for status in broken]


def build_models(models: Sequence[OwnFile], run: Run, folder: Path, *, bind_only: bool = False) -> list[Status]:
    """Writes each model's table in `folder`, from the run's results. With `bind_only` they have no rows."""
    builder = _Builder({model.name: model for model in models}, run, folder, 0 if bind_only else MOST_ROWS)
    statuses = []
    for model in models:
        built = model.problem or builder.build(model.name)
        named = {"run_id": run.id, "model": model.name, "file": model.file, "sha256": model.sha256}
        rows, problem = (None, built) if isinstance(built, str) else (built, None)
        statuses.append({**named, "row_count": rows, "problem": problem})
    return statuses


class _Builder:
    def __init__(self, models: Mapping[str, OwnFile], run: Run, folder: Path, most_rows: int) -> None:
        self._models, self._run, self._folder, self._most_rows = models, run, folder, most_rows
        self._public = result_files(run)
        self._built: dict[str, int | str] = {}

    def build(self, name: str, readers: tuple[str, ...] = ()) -> int | str:
        """The model's number of rows, or its problem. `readers` are the models that wait for it."""
        if name not in self._built:
            try:
                self._built[name] = self._models[name].problem or self._query(name, (*readers, name))
            except ModelError as error:
                self._built[name] = str(error).encode(errors="replace").decode()
        return self._built[name]

    def _file(self, name: str) -> Path:
        return self._folder / f"{name}.parquet"

    def _query(self, name: str, line: tuple[str, ...]) -> int:
        sql = self._models[name].text
        with connect() as connection:
            read = sorted(references(connection, sql))
        inputs = dict(self._input(reference, line) for reference in read)
        request = {
            "sql": sql,
            "views": {view: _without_text(file, is_public=view.startswith("main.")) for view, file in inputs.items()},
            "files": list(map(str, inputs.values())),
            "output": str(self._file(name)),
            "run_id": self._run.id,
            "most_rows": self._most_rows,
        }
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
        with Child(command, {"OPENBLAS_NUM_THREADS": "1"}, folder=self._folder) as child:
            try:
                reply, _ = child.communicate(json.dumps(request).encode(), TIMEOUT_S)
            except subprocess.TimeoutExpired:
                raise ModelError(f"it ran for longer than the limit of {TIMEOUT_S} seconds") from None
        if child.returncode or not reply:
            raise ModelError("its process ended with no result, as it does when memory runs out")
        if isinstance(built := json.loads(reply), str):
            raise ModelError(built)
        return int(built)

    def _input(self, reference: Reference, line: tuple[str, ...]) -> tuple[str, Path]:
        """The view that a reference means, and its file. A bare name is one of ours before it is one of theirs."""
        schema, table = reference
        if schema in ("", "main") and table in self._public:
            return f"main.{identifier(table)}", self._public[table].absolute()
        if schema not in ("", SCHEMA) or table not in self._models:
            close = get_close_matches(table, [*self._public, *self._models], 1) if not schema else []
            problem = f"it reads `{'.'.join(filter(None, reference))}`, which is no table of the run and no model"
            raise ModelError(problem + "".join(f"; did you mean `{name}`?" for name in close))
        if table in line:
            raise ModelError(f"it is in a cycle: {' reads '.join((*line[line.index(table) :], table))}")
        if isinstance(self.build(table, line), str):
            raise ModelError(f"it reads {self._models[table].file}, which was not built")
        return f"{SCHEMA}.{identifier(table)}", self._file(table)


def _without_text(file: Path, *, is_public: bool) -> str:
    """The file's rows as pruning would leave them, so that no table of a user's keeps a reply that must go."""
    rows = f"from {parquet(file)}"
    if not (masks := raw_text.of_result(file.stem) if is_public else {}):
        return rows
    with connect() as connection:
        types = column_types(connection, rows)
    replaced = ", ".join(f"cast({mask} as {types[name]}) as {identifier(name)}" for name, mask in masks.items())
    return f"select * replace ({replaced}) {rows}"
