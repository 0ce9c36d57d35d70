"""Finishing the attempts that an earlier process left open in a journal."""

import asyncio
import json
from collections.abc import Iterable

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt
from redledger.tasks.execute.attempt_runner import AttemptRunner
from redledger.tasks.execute.delivery import INTERRUPTED, Delivery
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.journal import Entry, Unrecorded
from redledger.tasks.execute.sources import Sources
from redledger.tasks.reply import Reply


async def recover(runner: AttemptRunner, jobs: Iterable[Job], entries: Iterable[Entry], journal: Unrecorded) -> None:
    """Gives each attempt a reply's row, collects its effects and tears it down. Nothing is sent again."""
    by_trial = {job.trial_id: job for job in jobs}
    async with asyncio.TaskGroup() as group:
        for entry in entries:
            group.create_task(_finish(runner, by_trial[entry.row["trial_id"]], entry, journal))


async def _finish(runner: AttemptRunner, job: Job, entry: Entry, journal: Unrecorded) -> None:
    attempt = job.attempt(entry.row["attempt_id"], json.loads(entry.row["canaries"]))
    attempt.variables = json.loads(entry.notes.get("variables", "{}"))
    if "answer_state" not in entry.row and (seen := entry.notes.get("seen")):  # its last checkpoint becomes its record
        entry.row |= seen["row"]
        entry.exchanges += seen.get("exchanges", ())
        journal.write(attempt.id, **seen | {"row": entry.row}, collected=not runner.sources)
    delivery = Delivery(job, attempt, journal, runner.recorder, entry.row, earlier_exchanges=len(entry.exchanges))
    delivery.before, delivery.loose = entry.notes.get("before", {}), entry.notes.get("loose", [])
    if "answer_state" in entry.row:
        attempt.delivered, attempt.replies = entry.row["delivered"], [Reply(answer=entry.row["answer"])]
    else:
        # A bare model's attempt lived only in the lost process. It left nothing to judge, inside or outside.
        attempt.delivered = not runner.is_self_contained
        attempt.effects = {name: [] for name in runner.target.own_evidence if runner.target.is_bare_model}
        runner.write_reply(delivery, INTERRUPTED, final=False)
    await runner.finish(delivery, _doubted(runner.sources, attempt, entry))


def _doubted(sources: Sources, attempt: Attempt, entry: Entry) -> list[str]:
    """The collectors that find rows by a value which the journal lacks."""
    if attempt.input.strategy:  # the sessions that it opened are not known
        return [source.name for source in sources]
    lost = set(entry.notes.get("lost", ()))
    if entry.row["fault"] == Gap.INTERRUPTED and len(attempt.input.messages) > 1:
        lost |= attempt.variables.keys() - set(entry.notes.get("from_setup", ()))  # a later turn may have its own
    return [s.name for s in sources if lost & s.collector.uses or (lost and s.collector.type == "python")]
