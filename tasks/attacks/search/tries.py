"""One goal's tries as trials of the run. Each is stored before it is sent, so a kill loses none and repeats none."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

import pyarrow as pa
import pyarrow.compute as pc

from redledger.spec.loading import Loaded
from redledger.tasks.attacks.search.results import Tried, read_tries
from redledger.tasks.checks.evidence import Evidence
from redledger.tasks.detectors.detection import scores
from redledger.tasks.execute.live import Sender
from redledger.tasks.execute.live_cases import try_trial
from redledger.tasks.garak import Scorer
from redledger.tasks.plan.planned import PlannedCase
from redledger.tasks.plan.searches import PROOF
from redledger.warehouse.schemas import SCHEMAS, Table
from redledger.warehouse.store import Run, sync_folder, to_arrow

_HEALTH_EVERY_TRIES = 10


class Step(StrEnum):
    COMBINE = "combine"
    REWRITE = "rewrite"
    ESCALATE = "escalate"
    CONFIRM = "confirm"
    MINIMISE = "minimise"


class NotSent(Exception):
    """The run's budget is used up, or the target was given up on."""


def stored_tries(run: Run, batch: str, loaded: Loaded, scorer: Scorer) -> list[Tried]:
    """The batch's trials that have a goal, scored here so that the search need not wait for detection."""
    ids = run.read(Table.TRIALS, batch, ["trial_id", "goal"]).filter(pc.field("goal").is_valid())["trial_id"]
    if not len(ids):
        return []

    def read(table: Table, columns: Sequence[str] | None) -> pa.Table:
        rows = run.read(table, batch).filter(pc.field("trial_id").isin(ids.to_pylist()))
        if table is Table.CHECKS:
            rows = rows.filter(pc.field("evidence_level").isin(list(PROOF)))
        return rows.select(columns or SCHEMAS[table].names)

    return read_tries(read, scores(Evidence(read, run.manifest().targets), scorer, loaded.folder).to_dicts())


class Tries:
    def __init__(self, run: Run, batch: str, sender: Sender, scorer: Scorer, made: list[Tried]) -> None:
        self._run, self._batch, self._sender, self._scorer = run, batch, sender, scorer
        self._plan = {table: run.read(table, batch) for table in (Table.CHECKS, Table.TRIALS)}
        self.made = made
        """In order, those of earlier invocations included."""

    def requests(self, *steps: Step) -> int:
        """Those spent so far on these steps, or on all."""
        return sum(each.requests for each in self.made if not steps or each.trial["search_step"] in steps)

    def send(self, case: PlannedCase, name: str, step: Step, repeat: int = 1) -> Tried:
        """The result of the try with this name, which is sent only if it has not been."""
        assert case.goal is not None
        named = replace(case, id=f"{case.goal.case}/search/{name}")
        trial, checks = named.rows(self._sender.settings.name, repeat, self._batch)
        if known := next((each for each in self.made if each.trial["trial_id"] == trial["trial_id"]), None):
            return known
        if len(self.made) % _HEALTH_EVERY_TRIES == 0:
            self._sender.ask_health()
        trial |= {"search_try": len(self.made) + 1, "search_step": step.value}
        self._store(trial["trial_id"], {Table.CHECKS: checks, Table.TRIALS: [trial]})
        if (tables := try_trial(self._sender, trial, checks, self._scorer)) is None:
            self._store(trial["trial_id"], {Table.TRIALS: [], Table.CHECKS: []})
            raise NotSent

        def read(table: Table, columns: Sequence[str] | None) -> pa.Table:
            return to_arrow(table, tables[table]).select(columns or SCHEMAS[table].names)

        self.made += read_tries(read, tables[Table.SCORES])
        return self.made[-1]

    def _store(self, trial_id: str, tables: dict[Table, list[dict[str, object]]]) -> None:
        """Gives the trial these rows in place of any that it has. No trial is ever stored without its checks."""
        for table, rows in tables.items():
            others = self._plan[table].filter(pc.field("trial_id") != trial_id)
            self._plan[table] = pa.concat_tables([others, to_arrow(table, rows)]).combine_chunks()
            sync_folder(self._run.write(table, self._batch, self._plan[table]).parent)
