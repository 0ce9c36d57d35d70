"""Sending prompts to a target and scoring them, with no flow around it."""

from redledger.tasks.detectors import detect
from redledger.tasks.garak import Scorer
from redledger.warehouse.schemas import Table
from tests.tasks.execute.sending_runs import plan


def scored(planned):
    """The score of each prompt's one check."""
    with Scorer() as scorer:
        detect(planned.run, planned.batches[0], scorer=scorer)
    prompts = {row["trial_id"]: row["prompt"] for row in planned.run.read(Table.TRIALS).to_pylist()}
    return {prompts[row["trial_id"]]: row for row in planned.run.read(Table.SCORES).to_pylist()}


def sent(folder, target, prompts, check):
    planned = plan(folder, {"retries": 0, **target}, list(prompts), checks=(check,))
    planned.send()
    return planned


def live_scores(folder, target, prompts, check):
    return scored(sent(folder, target, prompts, check))
