"""The part of the DAG that has a step for each batch.

Steps that must not all run at once form chains: with a width of three, each waits for the third before it.
"""

from collections import defaultdict

from redledger.flows import steps
from redledger.flows.progress import Progress, tell
from redledger.flows.resources import RunResources
from redledger.flows.runners.direct import Runner, StepRun


def send_batches(runner: Runner, resources: RunResources, after: StepRun) -> tuple[dict[str, StepRun], list[StepRun]]:
    """Submits each target's first check, batches and last check. Returns each batch's step, and the last checks."""
    run, batches = resources.run, resources.batches
    if not resources.dispatcher:
        return dict.fromkeys(batches, after), []
    sent: dict[str, StepRun] = {}
    last_checks = []
    for target in dict.fromkeys(batch.target for batch in batches.values()):
        width = runner.sending_width(target)
        chain = [runner.submit(steps.verify_target, run, target, "first", after=[after])] * width
        for name in (name for name, batch in batches.items() if batch.target == target):
            sent[name] = runner.submit(steps.send_batch, run, target, name, after=[chain[-width]])
            chain.append(sent[name])
        last_checks.append(runner.submit(steps.verify_target, run, target, "last", after=chain[width:][-width:]))
    return sent, last_checks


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
            tell(Progress("Sending", resources.dispatcher.done(), total, resources.run.id))
        else:
            done = sum(resources.batches[name].trials for name, step in detected.items() if step.done())
            tell(Progress("Detecting", done, total, resources.run.id))
