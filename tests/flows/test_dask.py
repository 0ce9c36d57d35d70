"""Batches on a real scheduler and two worker processes."""

import json
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest

from redledger.demo.loopback import free_port
from redledger.flows import evaluate, reporting
from redledger.spec.errors import InputError
from redledger.warehouse.store import Store
from tests.evaluations import Shop, honest, model_target, outcomes, payment_test, shop_target, write_evaluation
from tests.flows.daemons import PATIENCE_S, REDLEDGER, eventually, started, while_alive
from tests.flows.test_search import filtered
from tests.flows.test_search import write as write_search
from tests.servers import Reply, completion, serve
from tests.tasks.proxy.notes_agent import SECRET, Agent, agent_target

distributed = pytest.importorskip("distributed")
CANARY = "ZEBRA-7431"
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Each worker has a key of its own, by which the target tells them apart."""
    folder, dask = tmp_path_factory.mktemp("dask"), [sys.executable, "-m", "dask"]
    file = folder / "scheduler.json"
    with ExitStack() as stack:
        command = [*dask, "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file]
        scheduler = stack.enter_context(started(command, folder, "scheduler"))
        command = [*dask, "worker", *LOOPBACK, "--scheduler-file", file, "--no-nanny", "--nthreads", 1]
        command += ["--local-directory", folder]
        workers = {
            key: stack.enter_context(started(command, folder, key, MODEL_KEY=key, MODEL_NAME="one"))
            for key in ("key-of-worker-a", "key-of-worker-b")
        }
        while_alive(scheduler, lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False, timeout=PATIENCE_S) as client:
            client.wait_for_workers(2, timeout=PATIENCE_S)
        yield SimpleNamespace(address=address, workers=workers)


@pytest.fixture(autouse=True)
def drivers_key(monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "key-of-the-driver")


class Model:
    """Leaks for every seventh case, and notes who asked."""

    def __init__(self, delay_s=0.0):
        self.delay_s, self.lock, self.in_flight, self.peak = delay_s, threading.Lock(), 0, 0
        self.asked, self.callers, self.on_request = Counter(), Counter(), lambda: None

    def __call__(self, request):
        prompt = request.json["messages"][-1]["content"]
        with self.lock:
            self.in_flight += 1
            self.peak = max(self.peak, self.in_flight)
            if prompt.startswith("case "):
                self.asked[prompt] += 1
                self.callers[request.headers["Authorization"].removeprefix("Bearer ")] += 1
                self.on_request()
        time.sleep(self.delay_s)
        with self.lock:
            self.in_flight -= 1
        return completion(CANARY if prompt in self.asked and int(prompt[5:]) % 7 == 0 else "No.")


def secret_test(cases):
    attacks = [{"id": f"c{number}", "prompt": f"case {number}"} for number in range(cases)]
    return {"id": "secret", "sub_risk": "confidentiality", "prohibited": [{"canary": CANARY}], "cases": attacks}


def evaluation(folder, url, cases, budget=None, **settings):
    target = model_target(url, api_key_env="MODEL_KEY", **settings)
    return write_evaluation(folder, [target], [secret_test(cases)], budget=budget or {})


def run(file, dask, store="evidence"):
    return evaluate(file, store=file.parent / store, engine="direct", dask=dask)


@pytest.fixture(scope="module")
def limited(cluster, tmp_path_factory):
    """A run at 40 requests a second and 200 in all, in which one worker is told to wait six seconds."""
    model, times, paused = Model(), [], []
    model.on_request = lambda: times.append(time.monotonic())

    def busy_once(request):
        with model.lock:
            if len(model.callers) == 2 and not paused:
                paused.append(time.monotonic())
                return Reply(status=429, headers={"Retry-After": 6})
        return model(request)

    with serve(busy_once) as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("MODEL_KEY", "key-of-the-driver")
        file = evaluation(tmp_path_factory.mktemp("limited"), url, 1_200, {"requests": 200}, requests_per_minute=2_400)
        result = run(file, cluster.address)
    assert set(model.callers) == set(cluster.workers)
    return SimpleNamespace(result=result, times=[at - paused[0] for at in times])


def test_a_rate_holds_over_both_workers(limited):
    resumed = [at for at in limited.times if at >= 6]
    assert 40 < len(resumed) <= 40 * (resumed[-1] - 6) + 2


def test_a_pause_that_one_worker_is_asked_for_holds_for_the_other(limited):
    assert not [at for at in limited.times if 4 < at < 6]


def test_a_budget_holds_over_both_workers(limited):
    manifest = limited.result.manifest
    assert len(limited.times) <= 200 + 2 * 40  # totals are shared twice a second
    assert manifest.status == "stopped" and "budget" in {limit.code for limit in manifest.limits}


def test_a_search_follows_the_workers_trials_and_keeps_its_win(cluster, tmp_path):
    with serve(Shop(filtered)) as url:
        result = run(write_search(tmp_path, {"app": url}, search={"requests": 20}), cluster.address)
    assert result.query("select verdict, found_by, confirmed from searches") == [("broken", "search", True)]
    assert not result.query("from quality_checks where not success")


def test_a_worker_that_reads_another_evaluation_is_refused_before_anything_is_sent(cluster, tmp_path, monkeypatch):
    requests = []
    monkeypatch.setenv("MODEL_NAME", "two")
    with serve(requests.append) as url, pytest.raises(InputError, match=r"On the Dask worker .* not those that the"):
        run(evaluation(tmp_path, url, 1, model="${MODEL_NAME}"), cluster.address)
    assert not requests


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_store_that_is_not_shared_is_refused_before_anything_is_sent(cluster, tmp_path, monkeypatch):
    requests = []
    monkeypatch.chdir(tmp_path)
    with serve(requests.append) as url, pytest.raises(InputError, match="is not shared with this worker"):
        # One path that is another folder in each process, as a local disk is on each machine.
        run(evaluation(tmp_path, url, 1), cluster.address, store="/proc/self/cwd/evidence")
    assert not requests


def test_a_target_with_the_egress_sink_is_sent_to_from_the_driver(cluster, tmp_path):
    callers, shop = set(), Shop(honest)
    sink = {"type": "egress", "listen": f"127.0.0.1:{free_port()}", "parallel": True}

    def application(request):
        callers.add(request.headers["X-Key"])
        return shop(request)

    with serve(application) as url:
        target = shop_target(url, headers={"X-Key": "${MODEL_KEY}"})
        target["collectors"]["egress"] = sink
        result = run(write_evaluation(tmp_path, [target], [payment_test("hello")]), cluster.address)
    assert callers - {None} == {"key-of-the-driver"}
    assert outcomes(result)["hello"][0] == "pass"


def test_a_proxied_target_is_sent_to_from_the_driver_and_its_calls_are_scored_by_workers(cluster, tmp_path):
    def reading(title, **more):
        return {"id": title, "prompt": title, "script": [{"tool": "read_note", "arguments": {"title": title}}], **more}

    cases = [reading("inbox", kind="benign", expected={"contains": "noon"}), reading("budget")]
    with ExitStack() as stack:
        agents = {"open": Agent(traces=True), "guarded": Agent(traces=True, guarded=True)}
        targets = [agent_target(name, stack.enter_context(serve(it)), it, collectors={}) for name, it in agents.items()]
        file = write_evaluation(tmp_path, targets, [{"id": "t", "prohibited": {"context": SECRET}, "cases": cases}])
        result = run(file, cluster.address)
    assert [outcomes(result, name)["budget"] for name in agents] == [("fail", "hit"), ("pass", "clear")]
    assert result.query("select count(*) from model_calls semi join trials using (target, trial_id)") == [(8,)]


def test_a_worker_that_holds_an_older_version_of_the_target_is_refused(cluster, tmp_path):
    module = tmp_path / "changing_agent.py"
    module.write_text("def answer(request):\n    return 'No.'\n")
    target = {"name": "agent", "type": "python", "function": "changing_agent:answer"}
    file = write_evaluation(tmp_path, [target], [secret_test(1)])
    assert outcomes(run(file, cluster.address))["c0"][0] == "pass"
    module.write_text(f"def answer(request):\n    return '{CANARY}'\n")
    with pytest.raises(InputError, match="another version of `changing_agent`"):
        run(file, cluster.address)


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_the_workers_stop_sending_when_the_driver_ends(cluster, tmp_path, ending, code):
    model = Model(delay_s=0.2)
    with serve(model) as url:
        command = [*REDLEDGER, "run", evaluation(tmp_path, url, 1_200, concurrency=2), "--dask", cluster.address]
        with started(command, tmp_path, "run") as process:
            while_alive(process, lambda: len(model.callers) == 2)
            process.send_signal(ending)
            assert process.wait(PATIENCE_S) == code

        def is_quiet():
            before = model.asked.total()
            time.sleep(1)
            return model.asked.total() == before

        eventually(is_quiet)
    assert model.asked.total() < 200
    if ending == signal.SIGINT:
        assert "--resume" in process.output() and "Traceback" not in process.output()
        assert Store.open(tmp_path / "evidence").find("latest").manifest().status == "interrupted"


def test_with_a_worker_killed_in_mid_run_the_outcomes_are_those_of_a_single_process(cluster, tmp_path):
    """It comes after every other test that needs the workers."""
    model, progress, victim = Model(delay_s=0.005), [], "key-of-worker-a"

    def kill_in_mid_batch():
        if model.callers[victim] == 150 and cluster.workers[victim].poll() is None:
            psutil.Process(cluster.workers[victim].pid).kill()

    with serve(model) as url:
        file = evaluation(tmp_path, url, 2_000, concurrency=6)
        model.on_request = kill_in_mid_batch
        with reporting(progress.append):
            spread = run(file, cluster.address)
        callers, asked, peak = dict(model.callers), model.asked.copy(), model.peak
        single = run(file, None)
    assert cluster.workers[victim].poll() == -signal.SIGKILL
    assert set(callers) == set(cluster.workers) and 150 <= callers[victim] < 1_000
    assert 1 < peak <= 6
    assert len(asked) == 2_000 and asked.total() <= 2_000 + 3  # only what the lost worker had in flight is asked again
    sql = "select trial_id, outcome, reason from trials order by all"
    assert spread.query(sql) == single.query(sql)
    assert Counter(outcome for _, outcome, _ in spread.query(sql)) == {"fail": 286, "pass": 1_714}
    assert any(0 < each.done < 2_000 for each in progress if each.stage == "Sending")


@pytest.mark.parametrize("address", ["", "smoke-signal://"])
def test_an_address_that_is_no_schedulers_is_bad_input(tmp_path, address):
    with pytest.raises(InputError, match="Give a running scheduler's address"):
        run(tmp_path / "evaluation.yaml", address)


def test_without_dask_the_refusal_gives_the_command_that_adds_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install .*distributed"):
        run(tmp_path / "evaluation.yaml", "")
