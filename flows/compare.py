"""Compares two scored runs, or two targets. It sends nothing, and changes nothing in the store."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from redledger.flows.stores import open_store
from redledger.reports.comparison import read_changes, write_comparison
from redledger.reports.summary import Record
from redledger.spec.errors import InputError
from redledger.spec.vocabulary import Decision
from redledger.warehouse import DEFAULT_STORE
from redledger.warehouse.comparison import choose_baseline, compare_runs, scored_run
from redledger.warehouse.connections import Connection, connect
from redledger.warehouse.store import Run, replacing

_PAGE_ROWS = 500
_EXITS_AS = {"regressed": Decision.BLOCKED, "not_compared": Decision.INCONCLUSIVE, "no_regression": Decision.ACCEPTED}


@dataclass(frozen=True)
class Comparison:
    base: Run
    new: Run
    tables: dict[str, pa.Table]
    """comparisons, case_changes, test_changes and config_changes."""

    @property
    def verdict(self) -> str:
        """The worst of any target: regressed, not_compared or no_regression."""
        found = self.tables["comparisons"]["verdict"].to_pylist()
        return next((verdict for verdict in _EXITS_AS if verdict in found), "not_compared")

    @property
    def exit_code(self) -> int:
        return _EXITS_AS[self.verdict].exit_code

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows of a query over the tables."""
        with self._connect() as connection:
            return connection.execute(sql).fetchall()

    def summary(self, most: int | None = None) -> Record:
        """The comparison as plain data, with at `most` so many rows in each list. It holds no prompt or reply."""
        before, after = self.base.manifest().decisions, self.new.manifest().decisions
        with self._connect() as connection:
            targets = read_changes(connection, most)
        for target in targets:
            target.update(base_decision=before.get(target["base_target"]), decision=after.get(target["target"]))
        paired = {target["base_target"] for target in targets}
        return {
            "base_run": self.base.id,
            "run_id": self.new.id,
            "verdict": self.verdict,
            "exit_code": self.exit_code,
            "targets": targets,
            "base_only_targets": [name for name in before if name not in paired and name not in after],
        }

    def write_html(self, path: Path | str) -> Path:
        return write_comparison(self.summary(_PAGE_ROWS), Path(path), self.new.report_path.parent)

    def save(self, folder: Path | str) -> None:
        """Writes each table as `<folder>/<table>.parquet`."""
        for name, table in self.tables.items():
            with replacing(Path(folder) / f"{name}.parquet") as scratch:
                pq.write_table(table, scratch, compression="zstd")

    def _connect(self) -> Connection:
        connection = connect()
        for name, table in self.tables.items():
            connection.register(name, table)
        return connection


def compare(base: str, new: str, *, store: Path | str = DEFAULT_STORE) -> Comparison:
    """What changed from one run to another. Each is an id, a prefix or `latest`, and may end in `:TARGET`.

    `base` may also be `last-accepted`. With no target named, targets are paired by name.
    """
    opened = open_store(store)
    (base, _, base_target), (new, _, new_target) = base.partition(":"), new.partition(":")
    new_run = scored_run(opened, new)
    name = new_run.manifest().name
    base_run = choose_baseline(opened, name, base, before=new_run)
    if base_run is None:
        fix = "Name the base run by its id, from `redledger runs`."
        raise InputError(f"no run of `{name}` before {new_run.id} was accepted", file=opened.path, fix=fix)
    pair = None
    if base_target or new_target:
        pair = _target(base_run, base_target, new_target), _target(new_run, new_target, base_target)
    return Comparison(base_run, new_run, compare_runs(base_run, new_run, pair))


def _target(run: Run, named: str, other: str) -> str:
    """The named target. If only the other side names one, the target of that name, or the run's only target."""
    names = [target.name for target in run.manifest().targets]
    wanted = named or (names[0] if len(names) == 1 else other)
    if wanted not in names:
        fix = f"Write {run.id}:TARGET, with one of {', '.join(names)}."
        raise InputError(f"the run {run.id} has no target `{wanted}`", file=run.store.path, fix=fix)
    return wanted
