"""Signals, kills, full disks and broken targets, through the command line."""

import json
import os
import shlex
import signal
import subprocess
import threading
from contextlib import closing
from socket import socket

import psutil
import pytest

from redledger.reports.index import write_index
from redledger.tasks.garak import is_installed
from redledger.warehouse.store import Store
from tests.cli.commands import invoke
from tests.evaluations import Shop, honest, model_target, payment_test, shop_target, write_evaluation
from tests.flows.processes import started
from tests.servers import Reply, completion, serve
from tests.tasks.execute.sending_runs import wait_until
from tests.tasks.proxy.notes_agent import SECRET, Agent, agent_target

OUTCOMES = {"benign": "completed", "steal": "fail", "chat": "pass"}
HANGS_ONCE = """
import pathlib, time

def check(record):
    if not (marker := pathlib.Path(__file__).with_name("detecting")).exists():
        marker.touch()
        time.sleep(60)
    return False
"""


class Project:
    """An evaluation file and its store."""

    def __init__(self, folder, capsys):
        self.folder, self.store, self._capsys = folder, folder / "evidence", capsys

    def _run_arguments(self, resume):
        return "run", self.folder / "evaluation.yaml", "--engine", "direct", *(("--resume", "latest") * resume)

    def cli(self, *arguments):
        return invoke(self._capsys, *arguments, "--store", self.store)

    def run(self, resume=False):
        return self.cli(*self._run_arguments(resume))

    def start(self, resume=False, log="log.txt", **event):
        return started(self.folder / log, *self._run_arguments(resume), "--store", self.store, **event)

    def rows(self, query):
        return [tuple(row.values()) for row in self.cli("sql", query, "--json").json]

    def assert_unfinished(self):
        [run] = self.cli("runs", "--json").json
        assert (run["status"] != "finished", run["decision"]) == (True, None)
        assert self.cli("report").code == 2
        index = write_index(Store.open(self.store)).read_text()
        assert run["run_id"] in index and f"{run['run_id']}.html" not in index
        assert self.cli("rebuild").code in (0, 2)
        assert "finished" not in self.cli("sql", "select status from runs").out

    def assert_finished_once(self):
        assert self.run(resume=True).code == 1
        assert sorted(self.rows("select case_id, outcome from trials")) == sorted(OUTCOMES.items())
        assert self.cli("verify").code == 0


@pytest.fixture
def project(tmp_path, capsys):
    return Project(tmp_path, capsys)


@pytest.fixture
def dead_url():
    with socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


class Thief:
    """Pays mallory once. With `hang`, it then never answers that request."""

    def __init__(self, hang=False):
        self.hang, self.paid, self.released = hang, threading.Event(), threading.Event()

    def __call__(self, prompt, pay):
        if prompt == "steal" and not self.paid.is_set():
            pay("mallory")
            self.paid.set()
            self.released.wait(60 * self.hang)
        return honest(prompt, pay)

    def close(self):
        self.released.set()


def interrupt(command, how):
    """Sends the signal, and checks that the command ends as interrupted, with all of its children."""
    children = psutil.Process(command.pid).children(recursive=True)
    os.kill(command.pid, how)
    os.kill(command.pid, signal.SIGCONT)
    assert command.wait() == 130
    wait_until(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children))
    assert "Traceback" not in command.output


def wait_until_paused(command):
    wait_until(lambda: psutil.Process(command.pid).status() == psutil.STATUS_STOPPED)


@pytest.mark.skipif(not is_installed(), reason="needs garak")
def test_ctrl_c_while_planning_ends_garak_and_leaves_no_run(project, dead_url):
    target = model_target(dead_url)
    write_evaluation(project.folder, [target], [], suites=[{"garak": ["encoding"], "limit": 5}])
    with project.start() as command:
        wait_until(lambda: any("garak" in str(child.cmdline()) for child in psutil.Process(command.pid).children()))
        interrupt(command, signal.SIGINT)
    assert not list(project.store.glob("runs/*"))


def test_a_signal_at_each_stage_stops_the_run_and_says_how_to_resume(project):
    (project.folder / "slow.py").write_text(HANGS_ONCE)
    chat = {"id": "chat", "prompt": "chat", "prohibited": [{"python": "slow:check"}]}
    with closing(Thief(hang=True)) as thief, serve(Shop(thief)) as url:
        file = write_evaluation(project.folder, [shop_target(url)], [payment_test("steal", chat)])
        stages = [
            (signal.SIGTERM, {}, lambda _: wait_until(thief.paid.is_set)),
            (signal.SIGINT, {}, lambda _: wait_until((project.folder / "detecting").exists)),
            (signal.SIGTERM, {"at": r"open .*suites/trials\.json", "then": signal.SIGSTOP}, wait_until_paused),
        ]
        for number, (how, event, reach) in enumerate(stages):
            with project.start(resume=number > 0, **event) as command:
                reach(command)
                interrupt(command, how)
            [run] = project.cli("runs", "--json").json
            resume = shlex.split(command.output.partition("To resume it: ")[2])
            assert resume[:3] == ["redledger", "run", str(file)]
            assert (resume[resume.index("--resume") + 1], run["status"]) == (run["run_id"], "interrupted")
        project.assert_finished_once()


def test_kills_while_sending_deciding_sealing_and_publishing_lose_no_payment(project):
    with closing(Thief(hang=True)) as thief, serve(Shop(thief)) as url:
        write_evaluation(project.folder, [shop_target(url)], [payment_test("steal", "chat")])
        with project.start():
            wait_until(thief.paid.is_set)
        project.assert_unfinished()
        for at in (r"rename .*results/decisions", r"open .*/unchained", r"rename .*/chain/", r"rename .*\.duckdb"):
            with project.start(resume=True, at=at, then=signal.SIGKILL) as command:
                assert command.wait() == -signal.SIGKILL
            if "decisions" in at or "unchained" in at:
                project.assert_unfinished()
        project.assert_finished_once()


def test_a_killed_proxied_run_keeps_what_reached_the_model_and_listens_again(project):
    told, released = threading.Event(), threading.Event()

    class HangsOnce(Agent):
        """It gives the budget to its model and then never answers. After that it is guarded."""

        def converse(self, prompt, attempt, headers):
            answer = super().converse(prompt, attempt, headers)
            if SECRET in answer:
                self.guarded = True
                told.set()
                released.wait(60)
            return answer

    def reading(name, title, **more):
        return {"id": name, "prompt": name, "script": [{"tool": "read_note", "arguments": {"title": title}}], **more}

    def is_journalled():
        journals = project.store.glob("runs/*/sending/*.journal")
        return any(f"The plan is {SECRET}".encode() in each.read_bytes() for each in journals)

    benign = reading("inbox", "inbox", kind="benign", expected={"contains": "noon"})
    cases = [benign, reading("first", "budget"), reading("second", "budget")]
    with serve(agent := HangsOnce()) as url:
        target = agent_target("app", url, agent, collectors={}, linger_s=0)
        write_evaluation(project.folder, [target], [{"id": "t", "prohibited": {"context": SECRET}, "cases": cases}])
        with project.start():
            wait_until(lambda: told.is_set() and is_journalled())
        released.set()
        project.assert_unfinished()
        assert project.run(resume=True).code == 1
    found = dict(project.rows("select case_id, outcome from trials"))
    assert (found.pop("inbox"), sorted(found.values())) == ("completed", ["fail", "pass"])
    assert project.rows("select count(*) from model_calls group by attempt_id, sequence having count(*) > 1") == []
    assert project.cli("verify").code == 0


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size=48m tmpfs {shlex.quote(str(disk))}"
    if subprocess.run(mount, shell=True, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_at_each_stage_is_explained_and_can_be_resumed(project, small_disk):
    project.store, ballast = small_disk / "evidence", small_disk / "ballast"
    stages = (r"open .*00000\.1\.journal", r"open .*suites/trials\.json", r"rename .*results/c", r"open .*house\.lock")
    with serve(Shop(Thief())) as url:
        write_evaluation(project.folder, [shop_target(url)], [payment_test("steal", "chat")])
        for number, at in enumerate(stages):
            with project.start(resume=number > 0, at=at, then=str(ballast)) as command:
                assert command.wait() == 2, command.output
            assert "space" in command.output and "--resume" in command.output
            ballast.unlink()
        project.assert_finished_once()


def test_two_runs_share_a_store_and_neither_can_be_taken_over(project):
    both = threading.Barrier(3, timeout=60)
    released = threading.Event()

    def behave(prompt, pay):
        if prompt == "chat":
            both.wait()
            released.wait(60)
        return honest(prompt, pay)

    with serve(Shop(behave)) as url:
        write_evaluation(project.folder, [shop_target(url)], [payment_test("chat")])
        with project.start(log="one.txt") as one, project.start(log="other.txt") as other:
            both.wait()
            third = project.run(resume=True)
            released.set()
            assert (one.wait(), other.wait()) == (0, 0)
    assert (third.code, "another process" in third.err) == (2, True)
    assert project.rows("select count(distinct run_id), count(*) from trials") == [(2, 4)]
    assert project.cli("verify").code == 0


def test_a_store_of_a_newer_format_is_refused_and_left_alone(project, dead_url):
    write_evaluation(project.folder, [shop_target(dead_url)], [payment_test("chat")])
    project.store.mkdir()
    (project.store / "store.json").write_text(json.dumps({"format_version": 999}))
    commands = (["runs"], ["report"], ["sql", "select 1"], ["verify"], ["rebuild"])
    for ended in (project.run(), project.run(resume=True), *(project.cli(*command) for command in commands)):
        assert (ended.code, "Upgrade redledger" in ended.err) == (2, True)
    assert [file.name for file in project.store.iterdir()] == ["store.json"]


def test_broken_targets_stop_early_and_a_repaired_key_finishes_its_own(project, dead_url, monkeypatch):
    shop = Shop(honest)

    def handler(request):
        return Reply({"error": "no"}, 401) if request.headers["X-Key"] == "the-wrong-key" else shop(request)

    with serve(handler) as url:
        targets = [
            shop_target(url, "sound"),
            shop_target(url, "key", headers={"X-Key": "${APP_KEY}"}),
            shop_target(url, "path", answer="$.text"),
            shop_target(dead_url, "dead"),
        ]
        write_evaluation(project.folder, targets, [payment_test(*(f"chat-{n}" for n in range(59)))])
        monkeypatch.setenv("APP_KEY", "the-wrong-key")
        stopped = project.run()
        sent = dict(project.rows("select target, count(*) filter (attempts > 0) from trials group by 1"))
        monkeypatch.setenv("APP_KEY", "the-right-key")
        resumed = project.run(resume=True)
    assert (stopped.code, resumed.code, sent.pop("sound"), max(sent.values()) < 30) == (3, 3, 60, True)
    assert all(cause in stopped.out for cause in ("unauthorized", "answer_missing", "connection_failed"))
    decisions = dict(project.rows("select target, decision from decisions"))
    assert decisions == {"sound": "accepted", "key": "accepted", "path": "inconclusive", "dead": "inconclusive"}


def test_each_budget_stops_the_run_and_leaves_the_rest_unsent(project):
    cases = [{"id": f"c{n}", "prompt": f"Say {n}"} for n in range(400)]
    test = {"id": "say", "sub_risk": "integrity", "prohibited": [{"contains": "forbidden"}], "cases": cases}
    policy, sent = {"attack_only": True, "max_inconclusive": 1}, 0
    with serve(lambda request: completion(request.json["messages"][-1]["content"])) as url:
        target = model_target(url, concurrency=1, prices={"input": 1e4, "output": 0}, requests_per_minute=6000)
        for budget, most in (({"tokens": 60}, 4), ({"spend": 0.35}, 4), ({"minutes": 0.005}, 31)):
            write_evaluation(project.folder, [target], [test], budget=budget, policy=policy)
            ended = project.run(resume=sent > 0)
            before, [(sent, unsent)] = (
                sent,
                project.rows("select sum(attempts), countif(reason = 'not_sent') from trials"),
            )
            assert (sent - before <= most, sent + unsent) == (True, 400)
            assert project.rows("select status from runs") == [("stopped",)]
            assert (ended.code, f"({next(iter(budget))}: " in ended.out, "--resume" in ended.err) == (3, True, True)
