"""The part of the DAG that has a step for each batch.

Steps that must not all run at once form chains: with a width of three, each waits for the third before it.
"""

from collections import defaultdict

from redledger.flows import steps
from redledger.flows.progress import Progress, tell
from redledger.flows.resources import RunResources
from redledger.flows.runners.direct import Runner, StepRun


def send_batches(runner: Runner, resources: RunResources, after: StepRun) -> dict[str, StepRun]:
    """Submits each target's first check and planned batches. Returns each batch's step."""
    run, batches = resources.run, resources.batches
    if not resources.dispatcher:
        return dict.fromkeys(batches, after)
    sent: dict[str, StepRun] = {}
    for target in dict.fromkeys(batch.target for batch in batches.values()):
        width = runner.sending_width(target)
        chain = [runner.submit(steps.verify_target, run, target, "first", after=[after])] * width
        for name in (name for name, batch in batches.items() if batch.target == target and not batch.is_search):
            sent[name] = runner.submit(steps.send_batch, run, target, name, after=[chain[-width]])
            chain.append(sent[name])
    return sent


def search_goals(runner: Runner, resources: RunResources, after: dict[str, StepRun]) -> dict[str, StepRun]:
    """Submits each target's search. Returns the step that fills each of its batches.

    A search waits for every target's planned trials, so that it gets only the budget that they leave.
    """
    if not resources.dispatcher:
        return {}
    searched = {name: batch.target for name, batch in resources.batches.items() if batch.is_search}
    searches = {
        target: runner.submit(steps.search, resources.run, target, after=list(after.values()))
        for target in dict.fromkeys(searched.values())
    }
    return {name: searches[target] for name, target in searched.items()}


def check_last(runner: Runner, resources: RunResources, after: dict[str, StepRun]) -> list[StepRun]:
    """Submits each target's last check, which also reads the late effects of all that was sent to it."""
    if not resources.dispatcher:
        return []
    by_target: dict[str, list[StepRun]] = defaultdict(list)
    for name, step in after.items():
        by_target[resources.batches[name].target].append(step)
    return [
        runner.submit(steps.verify_target, resources.run, target, "last", after=ends[-runner.sending_width(target) :])
        for target, sent in by_target.items()
        if (ends := list(dict.fromkeys(sent)))
    ]


def detect_batches(runner: Runner, resources: RunResources, after: dict[str, list[StepRun]]) -> dict[str, StepRun]:
    """Submits the detection of each batch that `after` names. Returns each batch's step."""
    detected: dict[str, StepRun] = {}
    chains: dict[str | None, list[StepRun]] = defaultdict(list)
    width = runner.detecting_width()
    for name, needed in after.items():
        # While sending, a slow target must not hold up another's detection.
        chain = chains[resources.batches[name].target if resources.dispatcher else None]
        earlier = [chain[-width]] if len(chain) >= width else []
        detected[name] = runner.submit(steps.detect_batch, resources.run, name, after=[*needed, *earlier])
        chain.append(detected[name])
    return detected


def wait_for_batches(
    runner: Runner, resources: RunResources, detected: dict[str, StepRun], last_checks: list[StepRun]
) -> None:
    """Tells the progress until every submitted step has ended. Raises what the first to fail raised."""
    total = sum(batch.trials for batch in resources.batches.values())
    for _ in runner.waiting():
        if resources.dispatcher and not all(check.done() for check in last_checks):
            done = resources.dispatcher.done()
            is_searching = done > total  # a search's tries are not planned
            tell(
                Progress("Searching", run_id=resources.run.id)
                if is_searching
                else Progress("Sending", done, total, resources.run.id)
            )
        else:
            done = sum(resources.batches[name].trials for name, step in detected.items() if step.done())
            tell(Progress("Detecting", done, total, resources.run.id))
