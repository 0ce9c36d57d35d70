import os
import subprocess
import sys
import time

import psutil
import pytest

from redledger.spec.subprocesses import Child

STARTS_ANOTHER = ["sh", "-c", "sleep 120 & echo $!; wait"]


def ends(pid):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_it_sees_only_listed_variables_and_has_its_own_session(monkeypatch, tmp_path):
    monkeypatch.setenv("API_KEY", "secret-4411")
    with Child(["sh", "-c", 'read word; echo "$word,$API_KEY,$GIVEN,$PWD"'], {"GIVEN": "1"}, folder=tmp_path) as child:
        assert os.getsid(child.pid) == child.pid
        assert child.ask(b"hello") == f"hello,,1,{tmp_path}\n".encode()
        assert child.ask(b"again") is None


def test_stopping_it_ends_what_it_started_and_leaves_no_process():
    before = set(psutil.Process().children())
    with Child(STARTS_ANOTHER) as child:
        grandchild = int(child.ask())
    assert ends(grandchild) and set(psutil.Process().children()) <= before
    child.stop()
    assert child.ask(b"anyone?") is None


def test_with_grace_it_ends_by_itself_when_its_input_closes():
    child = Child(["sh", "-c", "cat; exit 7"])
    child.stop(grace_s=60)
    assert child.returncode == 7


def test_a_missing_program_raises():
    with pytest.raises(OSError):
        Child(["./no-such-program"])


def test_it_ends_when_we_are_killed_though_it_ignores_its_input():
    script = f"""
from redledger.spec.subprocesses import Child
child = Child({STARTS_ANOTHER})
print(child.pid, int(child.ask()), flush=True)
child.wait()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        pids = parent.stdout.readline().split()
        parent.kill()
    assert [ends(int(pid)) for pid in pids] == [True, True]
