"""The benign trials that are sent last, to show that a collector with no control can still see."""

import json
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

import polars as pl

from redledger.spec.checks import EffectCheck
from redledger.spec.targets import TargetSettings
from redledger.spec.vocabulary import Purpose, Role
from redledger.tasks.execute.jobs import Job, trial_jobs
from redledger.warehouse.manifest import Batch
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run


class ClosingTrials:
    """For each of a target's collectors that has no control, the last planned trial that expects a row of it."""

    def __init__(self, run: Run, target: TargetSettings, batches: Iterable[Batch]) -> None:
        self._run, self.all_batches = run, [batch.name for batch in batches if batch.target == target.name]
        self._chosen: dict[str, tuple[str, str]] = {}
        wanted = {name for name, collector in target.collectors.items() if not collector.control}
        for batch in reversed(self.all_batches):
            if wanted <= self._chosen.keys():
                break
            checks = pl.DataFrame(run.read(Table.CHECKS, batch))
            expected = checks.filter(role=Role.EXPECTED.value, type=EffectCheck.type, advisory=False).reverse()
            for trial, collector, spec in expected["trial_id", "collector", "spec"].iter_rows():
                if collector in wanted and json.loads(spec).get("rows") != 0:
                    self._chosen.setdefault(collector, (batch, trial))
        self.batches = sorted({batch for batch, _ in self._chosen.values()})
        self.trials = {trial for _, trial in self._chosen.values()}

    def repeats(self) -> list[Job]:
        """Each of the trials as a control, which is not scored."""
        return [self._repeat(collector) for collector in self._chosen]

    def repeats_owed(self) -> list[Job]:
        """Those of the trials that were not last after all, as when a rerun carried them over."""
        if not self._chosen:
            return []
        columns = ["trial_id", "purpose", "started_at"]
        attempts = pl.concat(pl.DataFrame(self._run.read(Table.ATTEMPTS, name, columns)) for name in self.all_batches)
        order = attempts.filter(purpose=Purpose.TRIAL.value).sort("started_at")["trial_id"].to_list()
        early = set(order) - set(takewhile(self.trials.__contains__, reversed(order)))
        return [self._repeat(collector) for collector, (_, trial) in self._chosen.items() if trial in early]

    def _repeat(self, collector: str) -> Job:
        batch, trial = self._chosen[collector]
        job = next(job for job in trial_jobs(self._run, batch) if job.trial_id == trial)
        return replace(job, trial_id=f"control:last:{collector}", purpose=Purpose.CONTROL)
