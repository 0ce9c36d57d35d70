"""Checks a store, or one run of it: the chain, each run's files, its results and its rows in the warehouse."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

import duckdb

from redledger.spec.errors import StoreError
from redledger.warehouse.build import result_files
from redledger.warehouse.integrity import published, sign_offs
from redledger.warehouse.integrity.files import UNCHAINED, UNPUBLISHED
from redledger.warehouse.integrity.findings import Finding, Verification
from redledger.warehouse.integrity.history import History, broken_links, check_head, check_signatures, read_head
from redledger.warehouse.integrity.intact import awaits_chain, damage, is_being_pruned, read_document
from redledger.warehouse.integrity.recomputation import check_results
from redledger.warehouse.integrity.report_checks import ReportCheck, RunsReport
from redledger.warehouse.manifest import RunStatus
from redledger.warehouse.own.checking import unreproduced_models
from redledger.warehouse.own.files import table_files, tables_folder
from redledger.warehouse.store import Run, Store

_UNFINISHED = [status for status in RunStatus if status is not RunStatus.FINISHED]


class _Stage(Enum):
    UNSEALED = auto()
    UNPUBLISHED = auto()
    SETTLED = auto()


def _stage(run: Run) -> _Stage:
    """Asked in the order in which a run passes through them."""
    if read_document(run.manifest_path).get("status") in _UNFINISHED or (run.path / UNCHAINED).exists():
        return _Stage.UNSEALED
    return _Stage.UNPUBLISHED if (run.path / UNPUBLISHED).exists() else _Stage.SETTLED


def verify_store(
    store: Store,
    reference: str | None,
    reports: ReportCheck,
    *,
    head: str | None = None,
    trusted: Collection[str] = (),
) -> Verification:
    """Writes nothing in the store, and takes no lock. A bundle's warehouse may hold no other run."""
    # A run writes its folder, then the chain, then the warehouse. Noting each run's stage first, and reading the
    # other two in reverse, keeps one that finishes meanwhile from looking tampered with.
    stages = {run.id: _stage(run) for run in store.runs()}
    settled = sign_offs.settled_files(store)
    with published.snapshot(store) as warehouse:
        if store.remote:
            store.remote.refresh()
        history = History.read(store)
        run_ids = sorted({*stages, *history.sealed, *history.pruned})
        if reference is not None:
            run_ids = [_resolve(store, reference, run_ids)]
        found = Verification(history.head, problems=list(broken_links(history)))
        if head is not None:
            check_head(history, head, found, only=run_ids[0] if reference else None)
        check_signatures(history, set(run_ids), trusted, found)
        intact = _check_runs(store, run_ids, stages, history, found)
        found.problems += _stray_sign_offs(store, settled, history, only=run_ids if reference else None)
        for run in intact:
            RunsReport(reports, run, history, found, head and read_head(head), bool(trusted)).verify()
        if isinstance(warehouse, Finding):
            is_owed = warehouse.code != "warehouse_missing" or _Stage.SETTLED in stages.values()
            (found.problems if is_owed else found.notes).append(warehouse)
        else:
            try:
                found.problems += _check_rows(warehouse, intact, stages, history, found)
                found.problems += _check_sign_offs(warehouse, intact, settled, history, found)
                found.notes += _other_home(warehouse, store, intact, history)
                found.problems += warehouse.strange_objects(
                    {name for run in store.runs() for name in _tables(run, "results", result_files)},
                    {name for run in store.runs() for name in _tables(run, tables_folder(run).name, table_files)},
                )
                found.problems += _stray_rows(warehouse, store, history, only=run_ids if reference else None)
                if reports.place == "bundle" and warehouse.tables_by_run.keys() - set(run_ids):
                    found.problems.append(Finding("warehouse_rows", "The warehouse has rows of other runs."))
            except duckdb.Error as error:
                found.problems.append(published.unreadable(error))
    found.problems += [Finding("file_added", text) for text in (store.remote.passed_over if store.remote else ())]
    faulted = {problem.run_id for problem in found.problems}
    found.unreproduced = [run_id for run_id in found.unreproduced if run_id not in faulted]
    found.verified = [run.id for run in intact if run.id not in {*faulted, *found.unreproduced}]
    found.reports = [run_id for run_id in found.reports if run_id not in faulted]
    if found.holds and not intact and (head or trusted):
        found.problems.append(Finding("not_in_chain", "Nothing is sealed for that head or key to vouch for."))
    return found


def _tables(run: Run, folder: str, files: Callable[[Run], Iterable[str]]) -> Iterable[str]:
    """In a bucket they are read from the seal, or checking one run would fetch the results of all."""
    with suppress(StoreError):
        if run.store.remote and (seal := run.manifest().seal):
            return [Path(name).stem for name in seal.files if name.startswith(f"{folder}/")]
    return files(run)


def _resolve(store: Store, reference: str, run_ids: list[str]) -> str:
    """Like `Store.find`, but a run that only the chain remembers can be named too."""
    matches = run_ids[-1:] if reference == "latest" else [run_id for run_id in run_ids if run_id.startswith(reference)]
    if len(matches) == 1:
        return matches[0]
    problem = f"`{reference}` matches {len(matches)} runs" if matches else f"no run or bundle matches `{reference}`"
    raise StoreError(problem, file=store.path, fix="List the ids with `redledger runs`.")


def _check_runs(
    store: Store, run_ids: list[str], stages: dict[str, _Stage], history: History, found: Verification
) -> list[Run]:
    """The sealed runs whose files are intact."""
    intact = []
    for run_id in run_ids:
        run = Run(store.path / "runs" / run_id)
        if run_id not in history.sealed and run_id not in history.pruned and stages[run_id] is _Stage.UNSEALED:
            found.unsealed.append(run_id)
            if awaits_chain(run):
                text = f"Its sealing is under way or was cut short. `redledger rebuild --finish {run_id}` ends it."
                found.notes.append(Finding("unchained", text, run_id))
        elif problems := damage(run, history):
            found.problems += problems
        else:
            intact.append(run)
            check_results(run, found)
            found.notes += unreproduced_models(run)
            if is_being_pruned(run, history):
                text = "Pruning was cut short, and some raw text remains. Run `redledger prune` again."
                found.notes.append(Finding("pruning_unfinished", text, run_id))
            elif pruned := history.pruned.get(run_id):
                found.notes.append(Finding("pruned", f"Its raw text was pruned on {pruned.at:%Y-%m-%d}.", run_id))
    return intact


def _check_rows(
    warehouse: published.Published, runs: list[Run], stages: dict[str, _Stage], history: History, found: Verification
) -> Iterator[Finding]:
    held = warehouse.tables_by_run
    for run in runs:
        if stages.get(run.id) is not _Stage.SETTLED and not warehouse.shows_finished(run.id):
            text = "It is sealed, but its results are not in the warehouse yet. Resume it, or run `redledger rebuild`."
            found.notes.append(Finding("unpublished", text, run.id))
        elif run.id not in held:
            yield Finding("warehouse_rows", f"The warehouse has no row of this run. {published.REBUILD}", run.id)
        else:
            yield from warehouse.changed_rows(run, ignore_text=is_being_pruned(run, history))


def _check_sign_offs(
    warehouse: published.Published, runs: list[Run], settled: list[Path], history: History, found: Verification
) -> Iterator[Finding]:
    for run in runs:
        numbers = [link.number for link in history.sign_offs.get(run.id, ())]
        owed = [number for number in numbers if sign_offs.settled_path(run, number) in settled]
        if owed != numbers:
            text = "A sign-off is under way or was cut short. `redledger rebuild` and `redledger report` show it."
            found.notes.append(Finding("sign_off_unfinished", text, run.id))
        yield from warehouse.changed_sign_offs(run, history, owed)


def _stray_sign_offs(store: Store, settled: list[Path], history: History, only: list[str] | None) -> Iterator[Finding]:
    for file in settled:
        run_id = file.parent.name
        recorded = (link.path.name for link in history.sign_offs.get(run_id, ()))
        if file.name not in recorded and (only is None or run_id in only):
            name = file.relative_to(store.path).as_posix()
            text = f"The chain does not record {name}: it was added, or its entry was removed."
            yield Finding("sign_off_changed", text, run_id)


def _other_home(warehouse: published.Published, store: Store, runs: list[Run], history: History) -> Iterator[Finding]:
    """A copied store's macros lead a client that attaches it to the original, which must then hold the same."""
    home = store.path / warehouse.home
    if home.resolve() != store.path.resolve():
        for run in runs:
            other = Run(home / "runs" / run.id)
            changes = damage(other, history) if run.id not in history.pruned and os.path.isdir(other.path) else []  # noqa: PTH112
            if "://" in warehouse.home or any(change.code.startswith("file_") for change in changes):
                text = (
                    f"Attached, the warehouse reads raw text from {warehouse.home}, which differs. {published.REBUILD}"
                )
                yield Finding("warehouse_home", text, run.id)


def _stray_rows(
    warehouse: published.Published, store: Store, history: History, only: list[str] | None
) -> Iterator[Finding]:
    present = {run.id for run in store.runs()}
    for run_id, tables in warehouse.tables_by_run.items():
        if run_id in history.sealed or (only is not None and run_id not in only):
            continue
        if run_id is None or run_id not in present:
            text = f"The warehouse has rows of a run that is in neither the store nor the chain: {', '.join(tables)}."
            yield Finding("warehouse_rows", text, run_id)
        elif warehouse.shows_finished(run_id):
            yield Finding("warehouse_rows", "The warehouse shows it as finished, but it is not in the chain.", run_id)
