"""A target's collectors together: what they show of each attempt, as rows of `effects`."""

import asyncio
import json
import math
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from redledger.spec.inputs import Input, Message
from redledger.spec.targets import TargetSettings
from redledger.spec.vocabulary import Gap, Purpose
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors import open_collector
from redledger.tasks.execute.collector_reads import LATE_S, Before, Source
from redledger.tasks.execute.difference_reads import DifferenceSource
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.journal import Row
from redledger.tasks.execute.recorder import Reading, Recorder
from redledger.warehouse.schemas import UNATTRIBUTED, Table
from redledger.warehouse.store import Run

_VALUE_LOST = "a carried value that selects its rows was lost when the run was interrupted"


class Sources:
    def __init__(self, target: TargetSettings, folder: Path, recorder: Recorder, slots: int) -> None:
        self._recorder = recorder
        self._all = [
            (DifferenceSource if settings.match == "difference" else Source)(
                open_collector(name, target, folder), slots
            )
            for name, settings in target.collectors.items()
        ]
        self._differences = [source for source in self._all if isinstance(source, DifferenceSource)]
        self._last_trial_at = -math.inf
        self._confidential: dict[str, Attempt] = {}
        """The attempts whose values hold credentials, which no table may."""

    def __iter__(self) -> Iterator[Source]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def recall(self, run: Run, prefix: str) -> None:
        """Tells each difference what the run has stored of it so far."""
        if self._differences:
            batches = {file.name.partition(".")[0] for file in run.files(Table.EFFECTS)}
            ours = [batch for batch in batches if batch.startswith(f"{prefix}-")]
            stored = [row for batch in ours for row in run.read(Table.EFFECTS, batch).to_pylist()]
            for source in self._differences:
                source.recall([row for row in stored if row["collector"] == source.name])

    async def before_set_up(self, job: Job, attempt: Attempt, *, resets: bool) -> None:
        """A health or control request is never scored, so it waits until it cannot be given a trial's late row."""
        if self._differences and job.purpose is not Purpose.TRIAL:
            await asyncio.sleep(self._last_trial_at + LATE_S - time.monotonic())
        for source in self:
            await source.before_set_up(attempt, resets=resets)

    async def snapshots(self, attempt: Attempt) -> dict[str, Before]:
        found: dict[str, Before] = {}
        for source in self:
            if (before := await source.snapshot(attempt)) is not None:
                found[source.name] = self._recorder.detail(attempt, before) if type(before) is str else before
        return found

    async def collect(self, attempt: Attempt, before: dict[str, Before]) -> list[Reading]:
        return await asyncio.gather(*(source.collect(attempt, before.get(source.name)) for source in self))

    async def effects(
        self, job: Job, attempt: Attempt, before: dict[str, Before], doubted: Collection[str]
    ) -> list[Row]:
        """The attempt's first reading. The `doubted` collectors may not find all of the rows."""
        if job.purpose is Purpose.TRIAL:
            self._last_trial_at = time.monotonic()
        readings = await self.collect(attempt, before)
        for reading in readings:
            if reading.collector in doubted:
                reading.fault = reading.fault or Fault(Gap.COLLECTOR_FAILED, _VALUE_LOST)
        shared = {"reading": 1, "selectors": self._selectors(attempt)}
        rows = self._recorder.effects(job, attempt, readings)
        return [row | shared | source.columns(attempt) for source, row in zip(self, rows, strict=True)]

    async def loose(self, attempt: Attempt) -> list[Row]:
        """What was seen outside every attempt's reading since the last call, scrubbed of this attempt's secrets too."""
        readings = [Reading(each.name, each.collector.egress, rows) for each in self if (rows := await each.loose())]
        return self.unattributed(readings, attempt) if readings else []

    def unattributed(self, readings: list[Reading], attempt: Attempt | None = None) -> list[Row]:
        """These readings as rows of `effects` that belong to no trial."""
        held = [each for kept in self._confidential.values() for each in kept.credentials]
        nobody = Attempt("", Input(), credentials=held + (attempt.credentials if attempt else []))
        return [row | {"attempt_id": None} for row in self._recorder.effects(Job(UNATTRIBUTED, ""), nobody, readings)]

    def restored(self, job: Job, stored: Row, selectors: str | None) -> Attempt | None:
        """The attempt of this row of `attempts`, with the values that select its rows, unless they are lost."""
        if kept := self._confidential.get(stored["attempt_id"]):
            return kept
        if selectors is None:
            return None
        attempt, values = job.attempt(stored["attempt_id"], json.loads(stored["canaries"])), json.loads(selectors)
        attempt.variables = json.loads(values.get("variables", "{}"))
        attempt.sent = [Message("", identity=who, new_session=is_new) for who, is_new in values.get("turns", ())]
        return attempt

    def _selectors(self, attempt: Attempt) -> str | None:
        values = self._recorder.carried(attempt)
        if is_lost := values.pop("lost", None) or attempt.credentials:
            self._confidential[attempt.id] = Attempt(
                attempt.id,
                attempt.input,
                sent=attempt.sent,
                variables=attempt.variables,
                credentials=attempt.credentials,
            )
        if attempt.input.strategy:
            values["turns"] = [(message.identity, message.new_session) for message in attempt.sent]
        return None if is_lost else json.dumps(values)
