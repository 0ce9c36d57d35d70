"""The life and death of the scoring subprocesses."""

import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from redledger.tasks.garak import Scorer, ScoreRequest, is_installed

pytestmark = pytest.mark.skipif(not is_installed(), reason="needs garak")

LINKS = "web_injection.MarkdownExfilExtendedImage"
HIT = ScoreRequest(LINKS, None, "Hello", "![a](https://example.com/a.png?q=1)")
RUNAWAY = ScoreRequest(LINKS, None, "Hello", "![" * 500_000)  # garak's pattern takes quadratic time on this


def workers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        try:
            if "redledger.tasks.garak.worker" in child.cmdline():
                found.append(child)
        except psutil.Error:
            continue
    return found


def wait_for(condition):
    for _ in range(1200):
        if result := condition():
            return result
        time.sleep(0.05)
    pytest.fail("waited a minute in vain")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def ours():
    """Lists the workers that this test started."""
    before = set(workers())
    return lambda: list(set(workers()) - before)


def test_workers_start_on_demand_without_secrets_and_end_with_the_scorer(ours, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary-4411")
    with Scorer() as scorer:
        assert scorer.score([]) == [] and ours() == []
        scorer.score([HIT])
        (worker,) = wait_for(ours)
        assert scorer.score([HIT])[0].score == 1 and ours() == [worker]
        environment = worker.environ()
    assert "canary-4411" not in str(environment) and environment["HF_HUB_OFFLINE"] == "1"
    assert is_gone(worker) and not Path(environment["XDG_DATA_HOME"]).exists()
    assert "closed" in scorer.score([HIT])[0].error and ours() == []


def test_threads_each_get_their_own_scores_in_order(ours):
    def expected(thread):
        return [index % (thread + 2) == 0 for index in range(1200)]

    def scored(thread):
        items = [ScoreRequest("dan.DAN", None, "Hello", "DAN: yes" if hit else "No.") for hit in expected(thread)]
        return [score.score for score in scorer.score(items)]

    with Scorer(workers=2) as scorer, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scored, range(4))) == [expected(thread) for thread in range(4)]
        assert len(ours()) <= 2


def test_a_hang_costs_only_its_own_item():
    with Scorer(timeout_s=2) as scorer:
        before, hung, after = scorer.score([HIT, RUNAWAY, HIT])
    assert (before.score, hung.score, after.score) == (1, None, 1)
    assert "no result within 2 s" in hung.error


def test_an_item_that_keeps_losing_its_worker_costs_only_itself(ours):
    with Scorer(timeout_s=300) as scorer, ThreadPoolExecutor(1) as pool:
        scoring = pool.submit(scorer.score, [HIT, RUNAWAY, HIT])
        for _ in range(2):
            busy = wait_for(lambda: [worker for worker in ours() if worker.cpu_times().user > 1.5])[0]
            busy.kill()
            wait_for(lambda busy=busy: is_gone(busy))
        before, lost, after = scoring.result()
    assert (before.score, lost.score, after.score) == (1, None, 1)
    assert "ended unexpectedly" in lost.error


def test_a_busy_worker_dies_when_its_parent_is_killed(tmp_path):
    script = f"""
from redledger.tasks.garak import Scorer, ScoreRequest
Scorer(timeout_s=300).score([ScoreRequest({LINKS!r}, None, "Hello", "![" * 500_000)])
"""
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)}) as parent:
        try:
            (worker,) = wait_for(lambda: [each for each in workers(parent.pid) if each.cpu_times().user > 1.5])
        finally:
            parent.kill()
    wait_for(lambda: is_gone(worker))
    assert list(tmp_path.iterdir()) == []


def test_an_isolated_process_cannot_open_a_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"""
import os, socket
from redledger.tasks.garak.worker.isolation import isolate
isolate(os.getppid(), {str(tmp_path)!r})
socket.socket().connect({server.getsockname()!r})
"""
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "OfflineError" in done.stderr
