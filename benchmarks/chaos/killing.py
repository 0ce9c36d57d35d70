"""Runs the real command line, kills it at random moments, and resumes it."""

import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.chaos.application import TOKEN, Application

_LONGEST_LIFE_S = 600
# Files whose arrival shows that the run is deciding, saving its results, and publishing.
_ENDINGS = ("quality/*.parquet", "results/*.parquet", "results/decisions.parquet")


@dataclass(frozen=True)
class Moment:
    stage: str
    has_come: Callable[[], bool]
    delay_s: float


@dataclass(frozen=True)
class Kill:
    stage: str
    signal: signal.Signals
    sent_at: float
    ended_at: float
    exit_code: int


def _moments(application: Application, store: Path, kills: int, chance: random.Random) -> Iterator[Moment]:
    """Most are points in the sending, since a random time would nearly always find Python still starting."""
    endings, starts = _ENDINGS[: kills // 4], kills // 7
    points = sorted(chance.sample(range(1, len(application.script)), kills - len(endings) - starts))
    restarts = chance.sample(points, starts)
    for point in points:
        yield Moment("sending", _asked_for(application, point), chance.uniform(0, 0.1))
        if point in restarts:
            yield Moment("resuming", lambda: True, chance.uniform(0.3, 2.5))
    for pattern in endings:
        yield Moment("ending", _written(store, pattern), chance.uniform(0, 0.05))


def _asked_for(application: Application, trials: int) -> Callable[[], bool]:
    before = len(application.asked)
    return lambda: len(application.asked) >= min(max(trials, before + 1), len(application.script))


def _written(store: Path, pattern: str) -> Callable[[], bool]:
    since = time.time()

    def is_there() -> bool:
        try:
            return any(file.stat().st_mtime > since for file in store.glob(f"runs/*/{pattern}"))
        except FileNotFoundError:  # an earlier try's file, just removed
            return False

    return is_there


class Runner:
    def __init__(self, evaluation: Path) -> None:
        self._evaluation = evaluation
        self.store, self.log = evaluation.with_name("evidence"), evaluation.with_name("log.txt")

    def run_with_kills(self, application: Application, kills: int, seed: int) -> list[Kill]:
        """The kills that found the process alive."""
        chance, done = random.Random(seed), []
        for number, moment in enumerate(_moments(application, self.store, kills, chance)):
            how = signal.SIGTERM if number % 4 == 1 else signal.SIGKILL
            process, deadline = self._start_run(), time.monotonic() + _LONGEST_LIFE_S
            try:
                while process.poll() is None and not moment.has_come():
                    if time.monotonic() > deadline:
                        raise TimeoutError(f"the run is stuck; see {self.log}")
                    time.sleep(0.005)
                time.sleep(moment.delay_s)
                if process.poll() is None:
                    sent_at = time.time()
                    process.send_signal(how)
                    code = process.wait(_LONGEST_LIFE_S)
                    done.append(Kill(moment.stage, how, sent_at, time.time(), code))
            finally:
                process.kill()
                process.wait()
        return done

    def finish(self) -> int:
        return _waited_for(self._start_run())

    def verify(self) -> int:
        return _waited_for(self._start("verify"))

    def _start_run(self) -> subprocess.Popen[bytes]:
        resume = ("--resume", "latest") if any(self.store.glob("runs/*/manifest.json")) else ()
        return self._start("run", str(self._evaluation), "--engine", "direct", *resume)

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "redledger.cli", *arguments, "--store", str(self.store)]
        with self.log.open("ab") as log:
            environment = os.environ | {"CHAOS_TOKEN": TOKEN}
            return subprocess.Popen(command, stdout=log, stderr=log, env=environment, cwd=self._evaluation.parent)


def _waited_for(process: subprocess.Popen[bytes]) -> int:
    try:
        return process.wait(_LONGEST_LIFE_S)
    finally:
        process.kill()
        process.wait()
