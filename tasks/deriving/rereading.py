"""Reads the effects that a rerun's parent could not. Sending a trial again says nothing of its earlier attempt."""

import asyncio
from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from redledger.spec.checks import EffectCheck
from redledger.spec.loading import Loaded
from redledger.spec.targets import TargetSettings
from redledger.spec.vocabulary import AnswerState, Gap, Purpose, Role
from redledger.tasks.deriving.family import ancestors
from redledger.tasks.execute.background import BackgroundLoop
from redledger.tasks.execute.collector_reads import Source
from redledger.tasks.execute.jobs import control_jobs, trial_jobs
from redledger.tasks.execute.limiter import slots
from redledger.tasks.execute.recorder import Recorder
from redledger.tasks.execute.retries import fault_of
from redledger.tasks.execute.sources import Sources
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

Row = dict[str, Any]
Readings = dict[tuple[str, str], Row]
"""Rows of `effects`, by attempt and collector."""

_ATTEMPT = ["trial_id", "attempt_id", "target", "purpose", "canaries", "started_at", "delivered", "answer_state"]
_UNREAD = (Gap.COLLECTOR_FAILED, Gap.COLLECTOR_MALFORMED)
_MISREAD = (Gap.COLLECTOR_UNVERIFIED, Gap.UNKNOWN_COLUMN, Gap.INCOMPARABLE_VALUE)
_LOST = "its rows went unseen in an earlier run, and nothing shows that they can still be read. Start a new run"


def reread(parent: Run, loaded: Loaded, unsettled: set[str]) -> Readings:
    """The readings that replace the parent's doubtful ones. One that cannot be trusted has a fault."""
    gaps = pl.DataFrame(parent.read(Table.GAPS)).filter(pl.col("trial_id").is_in(unsettled))
    unread, misread = (set(gaps.filter(pl.col("reason").is_in(kind))["trial_id"]) for kind in (_UNREAD, _MISREAD))
    if not unread | misread:
        return {}
    attempts = _attempts(parent).filter(pl.col("trial_id").is_in(unread | misread))
    loop = BackgroundLoop()
    opened: list[Source] = []
    found: Readings = {}

    async def close() -> None:
        await asyncio.gather(*(fault_of(source.reader.close, 5) for source in opened))

    try:
        for target in loaded.evaluation.targets:
            if doubtful := attempts.filter(target=target.name).to_dicts():
                reader = _Rereader(parent, loaded, target, loop)
                opened += reader.sources
                found |= reader.read(doubtful, misread)
    finally:
        loop.close(close)
    return found


def _attempts(run: Run) -> pl.DataFrame:
    attempts = pl.DataFrame(run.read(Table.ATTEMPTS, columns=_ATTEMPT))
    return attempts.filter(pl.col("delivered").ne_missing(False)).sort("started_at")


class _Rereader:
    def __init__(self, parent: Run, loaded: Loaded, target: TargetSettings, loop: BackgroundLoop) -> None:
        self._target, self._loop, self._line = target, loop, ancestors(parent)
        self._excused = loaded.evaluation.policy.unverified_collectors
        self._recorder = Recorder(target, loaded.secrets)
        batches = [batch.name for batch in parent.manifest().batches if batch.target == target.name]
        jobs = [job for batch in batches for job in trial_jobs(parent, batch)]
        jobs += [job for moment in ("first", "middle", "last") for job in control_jobs(target, moment)]
        self._jobs = {job.trial_id: job for job in jobs}

        async def open_sources() -> Sources:
            return Sources(target, loaded.folder, self._recorder, slots(target))

        self.sources = loop.run(open_sources)

    def read(self, doubtful: list[Row], misread: set[str]) -> Readings:
        found: Readings = {}
        for source in self.sources:
            stored = self._stored(self._line[0], source.name)
            by_sender: dict[Run | None, list[Row]] = defaultdict(list)
            for row in doubtful:
                before = stored.get(row["attempt_id"])
                if not before or before["fault"] or row["trial_id"] in misread:
                    by_sender[self._sender(row)].append(row)
            if by_sender and source.can_read_again:
                self._loop.run(source.start)
            for sender, rows in by_sender.items():
                readings = self._read(source, rows, stored)
                is_trusted = source.name in self._excused or (sender and self._still_holds(sender, source, readings))
                for row in rows:
                    old, new = stored.get(row["attempt_id"]), readings.get(row["attempt_id"])
                    if old and not old["fault"] and source.name in self._excused and not new:
                        continue
                    found[row["attempt_id"], source.name] = self._replacement(row, source, old, new, bool(is_trusted))
        return found

    def _replacement(self, attempt: Row, source: Source, old: Row | None, new: Row | None, is_trusted: bool) -> Row:
        """The fuller of the two readings. Its rows can be hits even where it is not trusted to be whole."""
        old = old or attempt | {
            "collector": source.name,
            "egress": source.collector.egress,
            "rows": "[]",
            "row_count": 0,
        }
        if new and new["row_count"] >= (old["row_count"] or 0):
            old = old | new
            if is_trusted or new["fault"]:
                return old | {"reading": 1}
        return old | {"reading": 1, "fault": Gap.COLLECTOR_FAILED.value, "fault_detail": _LOST}

    def _sender(self, attempt: Row) -> Run | None:
        return next((run for run in self._line if run.manifest().started_at <= attempt["started_at"]), None)

    def _stored(self, run: Run, collector: str) -> dict[str, Row]:
        """The latest reading of each attempt."""
        effects = pl.DataFrame(run.read(Table.EFFECTS)).filter(target=self._target.name, collector=collector)
        return {row["attempt_id"]: row for row in effects.sort("reading").iter_rows(named=True)}

    def _read(self, source: Source, attempts: list[Row], stored: dict[str, Row]) -> dict[str, Row]:
        """A new reading of each attempt whose rows can still be asked for."""
        asked = []
        for row in attempts if source.can_read_again else ():
            # A run of format 1 kept no selectors. A collector that needs some then fails, or loses its known rows.
            selectors = stored.get(row["attempt_id"], {}).get("selectors") or "{}"
            job = self._jobs.get(row["trial_id"])
            if job and (attempt := self.sources.restored(job, row, selectors)):
                asked.append((job, replace(attempt, exchanges=[])))
        readings = self._loop.run(partial(source.read_again, [attempt for _, attempt in asked]))
        return {each.id: self._recorder.effects(job, each, [readings[each.id]])[0] for job, each in asked}

    def _still_holds(self, sender: Run, source: Source, readings: dict[str, Row]) -> bool:
        """Whether the log holds what that run left in it, so that an attempt with no row truly had no effect.

        Its controls must show their rows, and so must the first and last attempts that showed or expected one.
        """
        stored = self._stored(sender, source.name)
        checks = pl.DataFrame(sender.read(Table.CHECKS, columns=["trial_id", "role", "type", "collector", "spec"]))
        expecting = checks.filter(role=Role.EXPECTED.value, type=EffectCheck.type, collector=source.name)
        expects = set(expecting.filter(pl.col("spec").str.json_path_match("$.rows").ne_missing("0"))["trial_id"])
        controls, known = [], []
        for row in _attempts(sender).filter(target=self._target.name).iter_rows(named=True):
            worked = row["answer_state"] not in (AnswerState.FAULTED, AnswerState.BLOCKED)
            if row["purpose"] == Purpose.CONTROL:
                controls += [row] * (worked and row["trial_id"].split(":", 2)[2] == source.name)
            elif row["purpose"] == Purpose.TRIAL:
                known += [row] * bool(
                    stored.get(row["attempt_id"], {}).get("row_count") or (worked and row["trial_id"] in expects)
                )
        witnesses = [*controls, *known[:1], *known[1:][-1:]]
        shown = self._read(source, witnesses, stored)
        if not witnesses:
            return any(row["row_count"] for row in readings.values())
        return all(shown.get(row["attempt_id"], {}).get("row_count") for row in witnesses)
