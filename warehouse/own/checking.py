"""Checks a run's own tables against its stored models, and against the warehouse."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from redledger.warehouse.connections import Connection, connect, identifier, literal, parquet
from redledger.warehouse.integrity.differences import column_types, compare
from redledger.warehouse.integrity.findings import Finding
from redledger.warehouse.own.building import build_models
from redledger.warehouse.own.files import SCHEMA, kept_files, table_files
from redledger.warehouse.own.publishing import held_tables, qualified
from redledger.warehouse.store import Run

_FLOAT_NOISE = 1e-9


def unreproduced_models(run: Run) -> Iterator[Finding]:
    """Notes, and not problems: a model may read the clock or draw at random, and it decides nothing."""
    sealed = table_files(run)
    if not (models := [model for model in kept_files(run, "model") if model.name in sealed and not model.problem]):
        return
    with TemporaryDirectory(prefix="redledger-") as folder, connect() as connection:
        for status in build_models(models, run, Path(folder)):
            name, problem = status["model"], status["problem"]
            again, before = f"from {parquet(Path(folder, f'{name}.parquet'))}", f"from {parquet(sealed[name])}"
            if not problem and column_types(connection, again) != column_types(connection, before):
                problem = "it has other columns"
            if not problem and (difference := compare(connection, again, before, masks={}, tolerance=_FLOAT_NOISE)):
                problem = f"it differs in {difference.summary}"
            if problem:
                text = f"{SCHEMA}.{name} matches its seal, but {status['file']} does not give it again: {problem}."
                yield Finding("own_model", text, run.id, f"{SCHEMA}.{name}")


def changed_own_rows(connection: Connection, run: Run) -> Iterator[Finding]:
    """How the run's rows in the database `warehouse` differ from its sealed own tables."""
    files, held = table_files(run), held_tables(connection)
    for table in sorted({*files, *held}):
        shown = f"{SCHEMA}.{table}"
        if table not in held:
            yield Finding("warehouse_rows", f"The warehouse lacks the table {shown}.", run.id, shown)
            continue
        found = f"from {qualified(table)} where run_id::varchar = {literal(run.id)}"
        sealed = f"from {parquet(files[table])}" if table in files else f"{found} limit 0"
        ours, theirs = column_types(connection, sealed), column_types(connection, found)
        if lost := [name for name in ours if name not in theirs]:
            text = f"The warehouse's {shown} lacks the column {', '.join(lost)}."
            yield Finding("warehouse_rows", text, run.id, shown)
            continue
        values = ", ".join(f"{_as_held(name, ours, theirs[name])} as {identifier(name)}" for name in theirs)
        if difference := compare(connection, f"select {values} from ({sealed})", found, masks={}):
            text = f"The warehouse's {shown} differs from the sealed table in {difference.summary}."
            yield Finding("warehouse_rows", text, run.id, shown, difference.rows)


def _as_held(column: str, sealed: dict[str, str], held_type: str) -> str:
    """Other runs may have brought the column, or made a whole number of it a double on its way to text."""
    if column not in sealed:
        return "null"
    return identifier(column) + ("::double" if (sealed[column], held_type) == ("BIGINT", "VARCHAR") else "")
