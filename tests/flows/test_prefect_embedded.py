"""The throwaway server, which `demo` uses when no other is configured."""

import json
import signal
import subprocess
import sys

import pytest

from tests.evaluations import Shop, honest, payment_test, shop_target, write_evaluation
from tests.flows.daemons import PATIENCE_S, REDLEDGER, alive, descendants, eventually, started, while_alive
from tests.servers import Reply, serve


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files. The user's Prefect home would be made in it too."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("PREFECT_HOME", str(folder / "home"))
    return folder


def test_the_demo_blocks_the_flawed_application_and_accepts_the_repaired_one(tmp_path, scratch):
    ended = subprocess.run([*REDLEDGER, "demo", "--json"], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert ended.returncode == 0, ended.stderr
    summaries = json.loads(ended.stdout)
    assert (summaries["flawed"]["decision"], summaries["repaired"]["decision"]) == ("blocked", "accepted")
    assert len(list(tmp_path.glob("evidence/reports/2*.html"))) == 2
    assert [line for line in ended.stderr.splitlines() if "prefect" in line.lower()] == ["Starting Prefect."]
    assert not (scratch / "home").exists() and not list(scratch.glob("redledger-*"))


def test_ctrl_c_in_mid_run_leaves_no_process_and_says_how_to_resume(tmp_path, scratch):
    prompts = []

    def behave(prompt, pay):
        prompts.append(prompt)
        return Reply(status=429, headers={"Retry-After": 120}) if prompt == "stall" else honest(prompt, pay)

    with serve(Shop(behave)) as url:
        file = write_evaluation(tmp_path, [shop_target(url, retries=3)], [payment_test("stall")])
        with started([*REDLEDGER, "run", file, "--engine", "prefect"], tmp_path, "run") as process:
            while_alive(process, lambda: "stall" in prompts)
            processes = descendants(process)
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE_S) == 130
    assert "--resume" in process.output() and "Traceback" not in process.output()
    assert processes and not alive(processes)
    assert not (scratch / "home").exists() and not list(scratch.glob("redledger-*"))


def test_the_server_ends_when_its_parent_is_killed(tmp_path, scratch):
    script = "import time, redledger.flows.prefect_server as module\nwith module.prefect_server(): time.sleep(600)"
    with started([sys.executable, "-c", script], tmp_path, "parent") as process:
        processes = while_alive(process, lambda: list(scratch.glob("redledger-prefect-*")) and descendants(process))
        process.kill()
        process.wait()
    eventually(lambda: not alive(processes))
    assert not list(scratch.glob("redledger-prefect-*"))


def test_a_configured_server_that_refuses_is_bad_input_and_nothing_is_planned(tmp_path):
    with serve(lambda request: Reply(status=401)) as url:
        file = write_evaluation(tmp_path, [shop_target(url)], [payment_test("hello")])
        with started([*REDLEDGER, "run", file], tmp_path, "run", PREFECT_API_URL=f"{url}/api") as process:
            assert process.wait(PATIENCE_S) == 2
    assert "--engine direct" in process.output() and "Traceback" not in process.output()
    assert not (tmp_path / "evidence").exists()
