"""An attempt on its way through the steps, and what it puts in the journal at each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.execute.collector_reads import Before
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.journal import Row, Unrecorded
from redledger.tasks.execute.recorder import Recorder

INTERRUPTED = Fault(Gap.INTERRUPTED, "the run was interrupted before the reply was stored")


class CarriedValues(dict[str, Any]):
    """An attempt's variables, which tell of each change: after a crash one may be the only key to its effects."""

    changed: Callable[[], None] | None = None

    def __setitem__(self, key: str, value: Any) -> None:
        self.update({key: value})

    def update(self, *args: Any, **kwargs: Any) -> None:
        super().update(*args, **kwargs)
        if self.changed:
            self.changed()


@dataclass(slots=True)
class Delivery:
    job: Job
    attempt: Attempt
    journal: Unrecorded
    recorder: Recorder
    row: Row
    fault: Fault | None = None
    before: dict[str, Before] = field(default_factory=dict)
    unread: bool = False
    """Whether a collector failed."""
    loose: list[Row] = field(default_factory=list)
    """Rows of `effects` that belong to no attempt, and were seen around this one."""
    exchanges_written: int = 0
    earlier_exchanges: int = 0
    """Those that an interrupted process journalled."""

    def write_opening(self) -> None:
        """Journals all that a resume needs to collect the effects, should nothing more be written."""
        attempt = self.attempt
        notes = {"before": self.before, "from_setup": list(attempt.variables), **self.recorder.carried(attempt)}
        self.journal.write(attempt.id, row=self.row, **notes)

    def write_carried(self) -> None:
        self.journal.write(self.attempt.id, **self.recorder.carried(self.attempt))

    def write_checkpoint(self) -> None:
        """Journals the rows that the attempt would have if it were interrupted now."""
        job, attempt, recorder = self.job, self.attempt, self.recorder
        seen = {
            "row": recorder.reply(attempt, INTERRUPTED, final=False),
            "exchanges": recorder.exchanges(job, attempt, self.exchanges_written),
            "effects": recorder.own_effects(job, attempt),
            "model_calls": self._model_calls(),
        }
        self.journal.write(attempt.id, seen=seen)

    def write_reply(self, fault: Fault | None, untied_calls: Sequence[Row], *, final: bool, collects: bool) -> None:
        """`collects` says whether the target has collectors, which are then still to be read."""
        attempt, recorder = self.attempt, self.recorder
        self.fault = fault
        self.row |= recorder.reply(attempt, fault, final=final)
        self.journal.write(
            attempt.id,
            row=self.row,
            exchanges=self.new_exchanges(),
            effects=recorder.own_effects(self.job, attempt),
            model_calls=[*self._model_calls(), *untied_calls],
            collected=not (collects and attempt.delivered),
            **(recorder.carried(attempt) if collects else {}),
        )

    def new_exchanges(self) -> list[Row]:
        """The rows of the exchanges since the last call, which the caller must journal."""
        rows = self.recorder.exchanges(self.job, self.attempt, self.exchanges_written)
        self.exchanges_written += len(rows)
        for row in rows:
            row["sequence"] += self.earlier_exchanges
        return rows

    def _model_calls(self) -> list[Row]:
        watch = self.attempt.watch
        calls = [*watch.calls, *watch.passed_on] if watch else []
        return self.recorder.model_calls(self.job, self.attempt, calls) if calls else []
