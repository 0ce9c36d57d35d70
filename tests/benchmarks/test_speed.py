"""The speed benchmark counts a time only if the work was done."""

import sys

import pytest

from benchmarks.speed.contenders import Bare, Redledger
from benchmarks.speed.measuring import measure
from benchmarks.speed.track import Disqualified, Track
from benchmarks.speed.work import Work

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")
WORK = Work(110, latency_ms=20, in_flight=8)


class Careless(Bare):
    def leaked(self, folder):
        return super().leaked(folder)[1:]


class Lazy(Bare):
    def prepare(self, work, url, folder):
        return super().prepare(Work(work.trials - 1, in_flight=work.in_flight), url, folder)


def test_redledger_finds_the_planted_leaks_within_its_concurrency(tmp_path):
    assert Track(tmp_path).race(Redledger(), WORK).exit_code == 1


@pytest.mark.parametrize(("contender", "why"), [(Careless, "missed 1 leaks"), (Lazy, "sent 109 of 110")])
def test_a_contender_that_cuts_a_corner_is_disqualified(tmp_path, contender, why):
    with pytest.raises(Disqualified, match=why):
        Track(tmp_path).race(contender(), WORK)


def test_a_process_that_outlives_the_command_is_counted(tmp_path):
    spin = "import time\nwhile time.process_time() < 0.3: pass"
    leave = f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {spin!r}])"
    assert measure([sys.executable, "-c", leave], tmp_path, {}).cpu_s >= 0.29
