"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from rich.progress import BarColumn, SpinnerColumn, TextColumn
from rich.progress import Progress as Bar

from redledger.cli.terminal import complain, console
from redledger.flows import Progress, reporting

_LINE_EVERY_S = 10


class Watcher:
    def __init__(self, bar: Bar | None) -> None:
        self.run_id: str | None = None
        self._bar = bar
        self._task = bar.add_task("Starting", total=None, counts="") if bar else None
        self._first = Progress("")
        self._began_at = self._printed_at = time.monotonic()

    def __call__(self, progress: Progress) -> None:
        now, self.run_id = time.monotonic(), progress.run_id
        is_new = progress.stage != self._first.stage
        if is_new or progress.run_id != self._first.run_id:
            self._first, self._began_at = progress, now
        counts = self._counts(progress, now)
        if self._bar and self._task is not None:
            total = progress.total or 0
            self._bar.update(
                self._task, description=progress.stage, completed=progress.done, total=total, counts=counts
            )
        elif (is_new and progress.stage == "Sending") or now - self._printed_at >= _LINE_EVERY_S:
            self._printed_at = now
            complain(f"{progress.stage} {counts}".strip(), style="")

    def _counts(self, progress: Progress, now: float) -> str:
        if progress.total is None:
            return ""
        counts, gained = f"{progress.done:,} of {progress.total:,} trials", progress.done - self._first.done
        if gained <= 0:
            return counts
        left_s = (progress.total - progress.done) * (now - self._began_at) / gained
        return f"{counts}, {timedelta(seconds=round(left_s))} left"


@contextmanager
def showing_progress() -> Iterator[Watcher]:
    with ExitStack() as stack:
        bar = None
        if sys.stderr.isatty():
            columns = (
                SpinnerColumn(),
                TextColumn("{task.description}"),
                BarColumn(),
                TextColumn("{task.fields[counts]}"),
            )
            bar = stack.enter_context(Bar(*columns, console=console(stderr=True), transient=True))
        watcher = Watcher(bar)
        stack.enter_context(reporting(watcher))
        yield watcher
