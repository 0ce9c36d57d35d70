"""Turning a journal into Parquet, so that a kill at any moment neither loses nor doubles a row.

The journal `<batch>.<n>.journal` becomes the part `<batch>.<n>` of four tables. `attempts` is written last, and the
journal goes after that: until then the journal is the truth, and the other parts are written again from it.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from redledger.spec.vocabulary import Purpose
from redledger.tasks.execute.journal import Entry, Row, folder, replay
from redledger.warehouse.schemas import UNATTRIBUTED, Table
from redledger.warehouse.store import ROW_GROUP_BYTES, Rows, Run, sync_folder


def final_trials(run: Run, batch: str) -> set[str]:
    rows = run.read(Table.ATTEMPTS, batch, ["trial_id", "final", "purpose"]).to_pydict()
    return {trial for trial, final, purpose in zip(*rows.values(), strict=True) if final and purpose == Purpose.TRIAL}


def last_attempts(run: Run, batch: str) -> dict[str, int]:
    """The highest attempt number of each trial that has one."""
    rows = run.read(Table.ATTEMPTS, batch, ["trial_id", "attempt"]).to_pydict()
    return dict(sorted(zip(rows["trial_id"], rows["attempt"], strict=True)))


def next_journal(run: Run, batch: str) -> Path:
    return folder(run) / f"{batch}.{len(run.files(Table.ATTEMPTS, batch)) + 1}.journal"


def journals(run: Run, pattern: str) -> list[Path]:
    """The journals of the batches whose names match."""
    return sorted(folder(run).glob(f"{pattern}.*.journal"))


def is_stored(run: Run, journal: Path) -> bool:
    return (run.path / Table.ATTEMPTS / f"{journal.stem}.parquet").exists()


def loose_batch(name: str) -> str:
    """Where the rows that belong to no attempt are stored, for the target of this batch or prefix."""
    return f"{name.partition('-')[0]}-{UNATTRIBUTED}"


def add_part(run: Run, table: Table, batch: str, rows: list[Row]) -> None:
    """Writes observations that come from no journal. The part sorts after all the others of its batch."""
    sync_folder(run.write(table, f"{batch}.late-{len(run.files(table, batch)):04}", rows).parent)


def store(run: Run, journal: Path, owed: Set[str] = frozenset()) -> None:
    """Writes the journal's parts and removes it. The trials in `owed` are left open for a resume."""
    if not is_stored(run, journal):
        _write_parts(run, journal, owed)
    journal.unlink()


def _write_parts(run: Run, journal: Path, owed: Set[str]) -> None:
    loose: list[Row] = []
    first_id = None
    with ExitStack() as parts:  # it closes `attempts`, which is opened first, last
        appender = cache(lambda table: parts.enter_context(_durable_part(run, table, journal.stem)))
        for entries in _row_groups(replay(journal)):
            first_id = first_id or entries[0].row["attempt_id"]
            loose += [row for entry in entries for row in entry.notes.get("loose", ())]
            tables = {
                Table.ATTEMPTS: [e.row | {"final": False} if e.row["trial_id"] in owed else e.row for e in entries],
                Table.EXCHANGES: [row for entry in entries for row in entry.exchanges],
                Table.EFFECTS: [row for entry in entries for row in entry.effects],
                Table.MODEL_CALLS: [row for entry in entries for row in entry.model_calls],
            }
            for table, rows in tables.items():
                if rows:
                    appender(table)(rows)
        if loose:
            run.write(Table.EFFECTS, f"{loose_batch(journal.name)}.{first_id}", loose)


@contextmanager
def _durable_part(run: Run, table: Table, part: str) -> Iterator[Callable[[Rows], None]]:
    with run.appending(table, part) as append:
        yield append
    sync_folder(run.path / table)


def _row_groups(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """So that memory does not grow with the size of the replies."""
    group, size = [], 0
    for entry in entries:
        group.append(entry)
        if (size := size + entry.journal_bytes) >= ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
