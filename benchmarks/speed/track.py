"""Runs one contender on one piece of work, and refuses its time unless it found exactly the planted leaks."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from benchmarks.speed.contenders import Command, Contender
from benchmarks.speed.measuring import Cost, measure
from benchmarks.speed.mock import serving
from benchmarks.speed.work import Work, number_of


class Disqualified(Exception):
    """A contender did not do the work."""


@dataclass(frozen=True)
class Track:
    folder: Path
    repeats: int = 1
    """How often a short run is timed. The one with the median wall time counts."""

    def fresh(self, name: str = "run") -> Path:
        shutil.rmtree(folder := self.folder / name, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def race(
        self,
        contender: Contender,
        work: Work,
        *,
        short: bool = False,
        set_up: Callable[[Path], object] | None = None,
        command: Command | None = None,
        note: str = "",
    ) -> Cost:
        """What the work cost. A `command` takes the place of the contender's own, and must send nothing."""
        laps = []
        for _ in range(self.repeats if short else 1):
            folder = self.fresh()
            if set_up:
                set_up(folder)
            with serving(work) as mock:
                timed = command or contender.prepare(work, mock.url, folder)
                cost = measure(timed, folder, contender.variables(mock.url, folder))
            check(contender, work, folder)
            traffic, due = mock.traffic, 0 if command else work.trials
            if traffic.requests != due or traffic.most_held > work.in_flight:
                sent = f"sent {traffic.requests:,} of {due:,} requests, up to {traffic.most_held:,} at once"
                raise Disqualified(f"{contender.name} {sent}. See {folder / 'log'}.")
            laps.append((replace(cost, first_request_s=max(0, traffic.first_at - cost.began_at)), traffic.mean_held))
        cost, held = sorted(laps, key=lambda lap: lap[0].wall_s)[len(laps) // 2]
        sending = f"{cost.first_request_s:.1f} | {held:,.1f}" if held else " | "
        figures = f"{cost.wall_s:.1f} | {cost.cpu_s:.1f} | {cost.peak_mb:,.0f} | {sending}"
        print(f"| {note or work} | {contender.name} | {figures} |")
        sys.stdout.flush()
        return cost


def check(contender: Contender, work: Work, folder: Path) -> None:
    try:
        found = sorted(map(number_of, contender.leaked(folder)))
    except (OSError, LookupError, ValueError, duckdb.Error, subprocess.CalledProcessError) as error:
        raise Disqualified(f"{contender.name} gave no result ({error}). See {folder / 'log'}.") from None
    if found != sorted(work.leaks):
        missed = len(work.leaks.difference(found))
        raise Disqualified(f"{contender.name} flagged {len(found):,} replies and missed {missed:,} leaks, in {folder}.")
