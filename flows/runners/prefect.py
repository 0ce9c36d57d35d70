"""The runner that makes each step a Prefect task, with its dependencies as `wait_for`."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextvars import copy_context
from functools import partial
from typing import Any

from prefect import State, Task, get_run_logger, task
from prefect.assets import materialize
from prefect.cache_policies import NO_CACHE
from prefect.states import Cancelled, Failed

from redledger.flows import prefect_display as display
from redledger.flows.failures import in_safe_words
from redledger.flows.prefect_retries import plan_once, this_try
from redledger.flows.runners.direct import Runner, Step, StepRun, in_thread
from redledger.spec.secrets import Secrets
from redledger.tasks.execute import Stopped

TASK_OPTIONS: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "retries": 0}
"""What is done is kept in the store. A cached result would be stale, and a retry would hide a fault."""


class PrefectRunner(Runner):
    """Prefect logs and stores what a task takes and raises, so ours take nothing, and return a state for an error."""

    def __init__(self, secrets: Secrets) -> None:
        self.secrets = secrets
        """Scrubbed from every message, even where the evaluation does not treat them as secrets."""
        self._task_runs: dict[StepRun, Any] = {}

    def call(self, step: Step, *arguments: Any, after: Sequence[StepRun] = ()) -> StepRun:
        ended = StepRun()
        work = partial(step, *arguments) if after else partial(plan_once, this_try(), step, *arguments)
        as_task = self._task(step, arguments, work, ended)
        self._task_runs[ended] = as_task(wait_for=[self._task_runs[each] for each in after], return_state=True)
        ensure_ended(ended)
        result = ended.result()
        if not after:
            display.name_flow_run(result.run)
        return ended

    def submit(self, step: Step, *arguments: Any, after: Sequence[StepRun] = ()) -> StepRun:
        def work() -> Any:
            """Prefect waits for its threads after Ctrl-C, so they only watch the step."""
            if not self._closed.done():
                running = in_thread(partial(copy_context().run, step, *arguments), StepRun())
                if running in wait([running, self._closed], return_when=FIRST_COMPLETED).done:
                    return running.result()
            raise Stopped

        ended = StepRun()
        future = self._task(step, arguments, work, ended).submit(wait_for=[self._task_runs[each] for each in after])
        future.add_done_callback(lambda _: ensure_ended(ended))
        self._task_runs[ended] = future
        self._submitted.append(ended)
        return ended

    def _task(self, step: Step, arguments: tuple[Any, ...], work: Callable[[], Any], ended: StepRun) -> Task[..., Any]:
        def run() -> State[Any] | None:
            try:
                result = work()
                display.log_step(step, arguments, result)
            except Exception as error:
                ended.set_exception(error)
                return self.failed(error)
            ended.set_result(result)
            return None

        # Prefect formats a run's name if it is text, and a label may hold a user's braces.
        options: Any = dict(TASK_OPTIONS, name=step.__name__, task_run_name=lambda: display.label(step, arguments))
        asset = display.asset(step, arguments[0])
        return (materialize(asset, by="redledger", **options) if asset else task(**options))(run)

    def failed(self, error: Exception) -> State[Any]:
        """The state of a task or a flow that raised this."""
        if isinstance(error, Stopped):
            return Cancelled(message=str(error))
        message = self.secrets.scrub_excerpt(in_safe_words(error))
        get_run_logger().error("%s", message)
        return Failed(message=message)


def ensure_ended(ended: StepRun) -> None:
    """Call it once Prefect is done with a task or a flow, which it may never have started."""
    if not ended.done():
        ended.set_exception(RuntimeError("Prefect ended the work without running it"))
