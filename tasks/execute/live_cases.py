"""Sending one case to a live target and scoring it in memory, for steps that choose each case from the last result."""

from collections.abc import Sequence

import pyarrow as pa

from redledger.tasks.checks.evidence import Evidence
from redledger.tasks.detectors.detection import scores
from redledger.tasks.detectors.judging import new_verdicts
from redledger.tasks.execute.jobs import jobs_of
from redledger.tasks.execute.journal import Row, Unrecorded
from redledger.tasks.execute.live import Sender
from redledger.tasks.garak import Scorer
from redledger.tasks.plan.configuration import target_record
from redledger.tasks.plan.planned import PlannedCase
from redledger.warehouse.schemas import SCHEMAS, Table
from redledger.warehouse.store import to_arrow


def try_case(
    live: Sender, case: PlannedCase, scorer: Scorer, *, repeat: int = 1, journal: Unrecorded | None = None
) -> dict[Table, list[Row]] | None:
    """The rows that a run would store for this one trial, or None if the budget or the target let nothing be sent.

    A hit in its `scores` is evidence. No hit is no pass, which also needs a run's controls and quality checks.
    """
    return try_trial(live, *case.rows(live.settings.name, repeat, ""), scorer, journal)


def try_trial(
    live: Sender, trial: Row, checks: list[Row], scorer: Scorer, journal: Unrecorded | None = None
) -> dict[Table, list[Row]] | None:
    """As `try_case`, for a trial's rows of `trials` and `checks`."""
    tables = {Table.TRIALS: [trial], Table.CHECKS: checks}

    def read(table: Table, columns: Sequence[str] | None) -> pa.Table:
        return to_arrow(table, tables.get(table, [])).select(columns or SCHEMAS[table].names)

    if not (entries := live.send(jobs_of(read), journal)):
        return None
    tables[Table.ATTEMPTS] = [entry.row for entry in entries]
    tables[Table.EXCHANGES] = [row for entry in entries for row in entry.exchanges]
    tables[Table.EFFECTS] = [row for entry in entries for row in entry.effects]
    tables[Table.MODEL_CALLS] = [row for entry in entries for row in entry.model_calls]
    targets = [target_record(live.settings, live.loaded)]
    tables[Table.VERDICTS] = [row for rows in new_verdicts(Evidence(read, targets), live.loaded) for row in rows]
    return tables | {Table.SCORES: scores(Evidence(read, targets), scorer, live.loaded.folder).to_dicts()}
