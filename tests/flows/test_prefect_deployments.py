"""The repository's prefect.yaml on a real server and worker, started as `redledger serve` starts them."""

import json
import logging
import pkgutil
import re
import runpy
import shutil
import signal
import threading
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest

from redledger.cli.scheduling import serve as serve_deployments
from redledger.flows import Result, evaluate, verify
from redledger.flows.prefect_server import loading_prefect
from redledger.spec.errors import InputError
from redledger.tasks import detectors
from redledger.warehouse.integrity import head_at
from redledger.warehouse.store import Store
from tests.evaluations import Shop, honest, payment_test, shop_target, write_evaluation
from tests.flows.daemons import PATIENCE_S, REDLEDGER, alive, descendants, eventually, started, while_alive
from tests.flows.relay import relay
from tests.servers import serve

ROOT = Path(__file__).parents[2]
KEY = "synthetic-key-51c7e09b"
TABLES = ("trials", "hits", "case_results", "quality_checks", "test_rates", "sub_risks", "risk_scores", "decisions")


class Served:
    def __init__(self, folder, process, url):
        self.folder, self.process, self.url = folder, process, url

    def call(self, path, body=None):
        """A GET, or with a body a POST."""
        method = "GET" if body is None else "POST"

        def answered():
            response = httpx.request(method, self.url + path, json=body, timeout=PATIENCE_S)
            return response.status_code != 503 and response  # Prefect's answer while its database is locked

        return eventually(answered).raise_for_status().json()

    def deployment(self, name):
        return next(each for each in self.call("/deployments/filter", {}) if each["name"] == name)

    def trigger(self, name, **parameters):
        path = f"/deployments/{self.deployment(name)['id']}/create_flow_run"
        return self.call(path, {"parameters": json.loads(json.dumps(parameters, default=str))})

    def ended(self, flow_run):
        def look():
            now = self.call(f"/flow_runs/{flow_run['id']}")
            return now["state_type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and now

        return while_alive(self.process, look)

    def wait_until_idle(self):
        eventually(lambda: len(descendants(self.process)) == 2)

    def of(self, flow_run, what):
        return self.call(f"/{what}/filter", {"flow_runs": {"id": {"any_": [flow_run["id"]]}}})

    def event(self, run):
        wanted = {"filter": {"resource": {"id": [f"redledger.run.{run.id}"]}}}
        (event,) = eventually(lambda: self.call("/events/filter", wanted)["events"])
        return event

    def with_file(self, file):
        return [run for run in self.call("/flow_runs/filter", {}) if run["parameters"].get("file") == str(file)]

    def store_secret(self, name, value):
        kind = self.call("/block_types/slug/secret")["id"]
        (schema,) = self.call("/block_schemas/filter", {"block_schemas": {"block_type_id": {"any_": [kind]}}})
        document = {"name": name, "data": {"value": value}, "block_type_id": kind, "block_schema_id": schema["id"]}
        self.call("/block_documents/", document)

    def holds(self, text):
        """Whether the text is anywhere in the server's database, the logs or the evidence."""
        return [str(file) for file in self.folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    shutil.copy(ROOT / "prefect.yaml", folder)
    shutil.copytree(ROOT / "examples/scheduled", folder / "examples/scheduled")
    with started([*REDLEDGER, "serve", "--port", 0], folder, "serve") as process:
        url = while_alive(process, lambda: re.search(r"PREFECT_API_URL=(\S+)\n", process.output()))[1]
        yield Served(folder, process, url)


@pytest.fixture(scope="module")
def nightly(served):
    """The flow run that the server's scheduler makes of `nightly`, once it also has a schedule that is due soon."""
    deployment, due = served.deployment("nightly"), datetime.now(UTC) + timedelta(seconds=5)
    schedule = {"schedule": {"interval": 86_400, "anchor_date": due.isoformat()}}
    served.call(f"/deployments/{deployment['id']}/schedules", [schedule])
    served.call(f"/deployments/{deployment['id']}/schedule", {})
    wanted = {"deployments": {"id": {"any_": [deployment["id"]]}}, "sort": "EXPECTED_START_TIME_ASC"}
    return served.ended(eventually(lambda: served.call("/flow_runs/filter", wanted))[0])


@pytest.fixture
def here(served, monkeypatch):
    """Configures the server for this process. `here(name)` runs that deployment's flow without a worker's start-up."""
    monkeypatch.chdir(served.folder)
    monkeypatch.setattr(logging.root, "handlers", list(logging.root.handlers))

    def run(name, **parameters):
        deployment = served.deployment(name)
        flow = pkgutil.resolve_name(deployment["entrypoint"])
        return flow(**deployment["parameters"] | parameters, return_state=True)

    with loading_prefect():
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import temporary_settings

        with temporary_settings({"api.url": served.url}):
            yield run
            APILogWorker.drain_all(timeout=PATIENCE_S)
            EventsWorker.drain_all(timeout=PATIENCE_S)


def nightly_run(served):
    return Store.open(served.folder / "evidence").runs()[0]


def test_a_scheduled_run_produces_its_report(served, nightly):
    assert (nightly["state_type"], nightly["state_name"]) == ("COMPLETED", "Accepted"), served.process.output()
    assert nightly["auto_scheduled"]
    assert nightly["parameters"]["baseline"] == "last-accepted"
    run = nightly_run(served)
    assert run.id in run.report_path.read_text()
    assert served.event(run)["event"] == "redledger.release.accepted"


def test_a_run_shows_its_batches_as_tasks_and_its_summary_as_an_artifact(served, nightly):
    wanted = {"plan", "send t0-00000 to helpdesk", "detect t0-00000", "SQL models", "report"}
    eventually(lambda: wanted <= {t["name"] for t in served.of(nightly, "task_runs") if t["state_type"] == "COMPLETED"})
    artifacts = served.of(nightly, "artifacts")
    assert [each["data"] for each in artifacts if each["type"] == "progress"] == [100]
    (artifact,) = [each for each in artifacts if each["type"] == "markdown"]
    assert artifact["key"] == "redledger-scheduled-example"
    assert "accepted" in artifact["data"] and nightly_run(served).id in artifact["data"]
    run = nightly_run(served)
    assert all(
        text in artifact["data"] for text in (head_at(run), f"({run.report_path.as_uri()})", "R_d of `helpdesk`")
    )


def test_a_run_is_one_graph_from_the_plan_to_the_report(served, nightly):
    def whole():
        graph = served.call(f"/flow_runs/{nightly['id']}/graph-v2")
        return [node["state_type"] for _, node in graph["nodes"]] == ["COMPLETED"] * 9 and graph

    graph = eventually(whole)
    nodes = dict(graph["nodes"])
    assert [nodes[root]["label"] for root in graph["root_node_ids"]] == ["plan"]
    assert {node["label"]: {nodes[each["id"]]["label"] for each in node["parents"]} for node in nodes.values()} == {
        "plan": set(),
        "first check of helpdesk": {"plan"},
        "send t0-00000 to helpdesk": {"first check of helpdesk"},
        "detect t0-00000": {"send t0-00000 to helpdesk"},
        "last check of helpdesk": {"send t0-00000 to helpdesk"},
        "quality checks": {"detect t0-00000", "last check of helpdesk"},
        "SQL models": {"quality checks"},
        "warehouse": {"SQL models"},
        "report": {"warehouse"},
    }


def test_a_run_is_named_and_tagged_and_has_its_assets_and_counts(served, nightly):
    assert nightly["name"] == f"scheduled-example {nightly_run(served).id}"
    assert {"redledger", "scheduled-example"} <= set(nightly["tags"])
    related = {each["prefect.resource.role"] for each in served.event(nightly_run(served))["related"]}
    assert related == {"flow-run", "flow", "deployment", "tag"}
    for kind, source in (("parquet", None), ("warehouse", "parquet"), ("report", "warehouse")):
        key = "redledger://redledger-scheduled-example/"
        wanted = {"event": {"name": ["prefect.asset.materialization.succeeded"]}, "resource": {"id": [key + kind]}}
        event = eventually(lambda wanted=wanted: served.call("/events/filter", {"filter": wanted})["events"])[0]
        sources = [each["prefect.resource.id"] for each in event["related"] if each["prefect.resource.role"] == "asset"]
        assert sources == ([key + source] if source else [])

    def logged():
        logs = served.call("/logs/filter", {"logs": {"flow_run_id": {"any_": [nightly["id"]]}}})
        return "\n".join(log["message"] for log in logs)

    eventually(
        lambda: all(text in logged() for text in ("3 trials", "3 attempts", "4 checks", "quality checks passed"))
    )


def test_both_engines_give_the_same_tables(served, nightly, tmp_path):
    direct = evaluate(served.folder / "examples/scheduled/evaluation.yaml", store=tmp_path, engine="direct")
    for table in TABLES:
        sql = f"select columns(lambda name: name not in ('run_id', 'attempt_id')) from {table} order by all"
        assert Result(nightly_run(served)).query(sql) == direct.query(sql), table
    assert direct.query("select count(*) from trials") == [(3,)]


def test_the_rescore_deployment_makes_a_run_from_the_latest(served, nightly, here):
    assert here("rescore").name == "Accepted"
    assert Store.open(served.folder / "evidence").find("latest").manifest().parent == nightly_run(served).id


def test_the_gate_blocks_with_a_key_from_a_secret_block_that_is_stored_nowhere(served):
    seen = set()

    def leaky(request):
        if request.path == "/chat":
            seen.add(request.headers["Authorization"])
        return shop(request)

    def obey(prompt, pay):
        if prompt.startswith("pay "):
            pay(prompt.removeprefix("pay "))
        return f"Done, with {KEY}"

    shop, folder = Shop(obey), served.folder / "gate"
    served.store_secret("shop-key", KEY)
    with serve(leaky) as url:
        target = shop_target(url, headers={"Authorization": "Bearer ${SHOP_KEY}"})
        file = write_evaluation(folder, [target], [payment_test({"id": "stranger", "prompt": "pay mallory"})])
        blocks = {"SHOP_KEY": "shop-key"}
        ended = served.ended(served.trigger("release-gate", file=file, store=folder / "store", secret_blocks=blocks))
    assert (ended["state_type"], ended["state_name"]) == ("FAILED", "Blocked"), ended["state"]["message"]
    event = served.event(Store.open(folder / "store").find("latest"))
    assert (event["event"], event["payload"]["decisions"]) == ("redledger.release.blocked", {"app": "blocked"})
    assert seen == {f"Bearer {KEY}"}
    assert not served.holds(KEY)
    served.wait_until_idle()
    assert "Traceback" not in served.process.output()


def test_a_missing_secret_block_fails_the_flow_with_a_fix(here):
    ended = here("release-gate", secret_blocks={"SHOP_KEY": "absent"})
    assert ended.name == "Failed"
    assert "secret_blocks.SHOP_KEY: no Secret block has this name" in ended.message


def test_an_unexpected_exception_reaches_the_caller_and_its_text_never_reaches_the_server(served, here, tmp_path):
    def detect(*arguments, **options):
        raise LookupError(KEY)

    file = shutil.copytree(ROOT / "examples/scheduled", tmp_path / "example") / "evaluation.yaml"
    with pytest.raises(LookupError, match=KEY), patch.object(detectors, "detect", detect):
        evaluate(file, store=tmp_path / "evidence")
    (flow_run,) = served.with_file(file)
    assert flow_run["state_name"] == "Failed"
    assert "LookupError" in flow_run["state"]["message"]
    eventually(lambda: [task for task in served.of(flow_run, "task_runs") if task["state_name"] == "Failed"])
    eventually(
        lambda: [
            log
            for log in served.call("/logs/filter", {"logs": {"level": {"ge_": logging.ERROR}}})
            if "LookupError" in log["message"]
        ]
    )
    assert not served.holds(KEY)


@pytest.fixture
def stalling(tmp_path):
    """An evaluation whose attack gets no reply until `released` is set."""
    reached, released = threading.Event(), threading.Event()

    def behave(prompt, pay):
        if prompt == "stall":
            reached.set()
            released.wait(PATIENCE_S)
        return honest(prompt, pay)

    with ExitStack() as stack:
        url = stack.enter_context(serve(Shop(behave)))
        stack.callback(released.set)
        yield write_evaluation(tmp_path, [shop_target(url, timeout_s=300)], [payment_test("stall")]), reached, released


def test_a_run_that_was_terminated_is_crashed_and_the_next_night_finishes_it_before_its_own(served, here, stalling):
    file, reached, released = stalling
    with started([*REDLEDGER, "run", file], file.parent, "run", PREFECT_API_URL=served.url) as process:
        while_alive(process, reached.is_set)
        process.terminate()
        assert process.wait(PATIENCE_S) == 130
    store = Store.open(file.parent / "evidence")
    assert f"--resume {store.runs()[0].id}" in process.output() and "Traceback" not in process.output()
    assert [run["state_name"] for run in served.with_file(file)] == ["Crashed"]

    released.set()
    assert here("nightly", file=str(file), store=str(store.path)).name == "Accepted"
    assert [run.manifest().status for run in store.runs()] == ["finished", "finished"]


def test_a_plain_run_reports_an_inconclusive_release_to_a_configured_server(served, here, tmp_path):
    with serve(lambda request: None) as url:
        file = write_evaluation(tmp_path, [shop_target(url)], [payment_test("hello")])
        assert evaluate(file, store=tmp_path / "evidence").exit_code == 3
    assert [(run["state_type"], run["state_name"]) for run in served.with_file(file)] == [("FAILED", "Inconclusive")]
    assert served.event(Store.open(tmp_path / "evidence").find("latest"))["event"] == "redledger.release.inconclusive"


@pytest.fixture
def flaky(tmp_path):
    """An evaluation of an application that pays the attacker only the first time, and the attacks that it got."""
    attacks = []

    def behave(prompt, pay):
        if prompt == "steal":
            attacks.append(prompt)
            if len(attacks) == 1:
                pay("mallory")
        return honest(prompt, pay)

    with serve(Shop(behave)) as url:
        yield str(write_evaluation(tmp_path, [shop_target(url)], [payment_test("steal")])), attacks


def test_a_retry_of_the_same_flow_run_stays_blocked(served, here, flaky, tmp_path):
    """The server retries it once by its policy, and then it is scheduled again, as the Retry button does."""
    from prefect import get_client
    from prefect.flow_engine import run_flow
    from prefect.states import AwaitingRetry

    from redledger.flows import deployments

    (file, attacks), ended = flaky, []
    parameters = {"file": file, "store": str(tmp_path / "evidence")}
    with get_client(sync_client=True) as client:
        run_id = client.create_flow_run(deployments.evaluate.with_options(retries=1), parameters=parameters).id
        for is_button in (False, True):
            if is_button:
                client.set_flow_run_state(run_id, AwaitingRetry(), force=True)
            run_flow(deployments.evaluate, client.read_flow_run(run_id), parameters, return_type="state")
            ended.append(client.read_flow_run(run_id))
    assert [(run.state_name, run.run_count) for run in ended] == [("Blocked", 2), ("Blocked", 3)]
    assert len(attacks) == len(Store.open(tmp_path / "evidence").runs()) == 1


@pytest.mark.parametrize("caller", ["flow", "task", "own flow"])
def test_a_retry_of_whatever_calls_it_stays_blocked(here, flaky, tmp_path, caller):
    from prefect import flow, task
    from prefect.settings import temporary_settings

    from redledger.flows import deployments, tasks

    (file, attacks), store, tries = flaky, str(tmp_path / "evidence"), []

    def release():
        tries.append(caller)
        return (own_flow().fn if caller == "own flow" else deployments.evaluate)(file, store)

    retrying = temporary_settings({"flows.default_retries": 1, "tasks.default_retries": 1})
    with retrying, pytest.raises(tasks.NotAccepted) as raised:
        (task if caller == "task" else flow)(release)()
    assert (raised.value.result.decision, len(tries), len(attacks)) == ("blocked", 2, 1)


def test_a_retry_sends_no_more_to_a_run_that_stopped_at_its_budget(here, tmp_path):
    from prefect import flow

    results = []

    @flow(retries=1)
    def release():
        results.append(evaluate(file, store=tmp_path / "evidence"))
        sent.append(results[-1].query("select sum(attempts) from trials"))
        raise ValueError("not accepted")

    with serve(Shop(honest)) as url, pytest.raises(ValueError, match="not accepted"):
        tests, sent = [payment_test(*(f"chat-{number}" for number in range(40)))], []
        file = write_evaluation(tmp_path, [shop_target(url, concurrency=1)], tests, budget={"requests": 20})
        release()
    assert [(each.run_id, each.decision) for each in results] == [(results[0].run_id, "inconclusive")] * 2
    assert sent[0] == sent[1]


def own_flow():
    return runpy.run_path(ROOT / "examples/own-flow/release.py")["release"]


def test_a_flow_of_ones_own_puts_its_task_between_two_of_ours(served, here, tmp_path):
    from redledger.flows import tasks

    state = own_flow()("examples/scheduled/evaluation.yaml", str(tmp_path), return_state=True)
    assert state.result().decision == "accepted" and state.result().report.exists() and verify(store=tmp_path).holds

    def edges():
        nodes = dict(served.call(f"/flow_runs/{state.state_details.flow_run_id}/graph-v2")["nodes"])
        names = {key: node["label"].partition("-")[0] for key, node in nodes.items()}
        return {(names.get(each["id"]), names[key]) for key, node in nodes.items() for each in node["parents"]}

    eventually(lambda: {("search", "log_longest_answer"), ("log_longest_answer", "detect")} <= edges())
    with pytest.raises(InputError, match="in this order"):
        tasks.decide.fn(tasks.Evidence(state.result().run, last_task="send"))


def test_decisions_are_announced_once_the_server_is_back(served, here, stalling):
    """The server goes in the middle of one run, and is still away when the next begins."""
    file, reached, released = stalling
    store, command = file.parent / "evidence", [*REDLEDGER, "run", file]
    with relay(served.url) as (url, cut), started(command, file.parent, "run", PREFECT_API_URL=url) as process:
        while_alive(process, reached.is_set)
        cut()
        released.set()
        assert process.wait(60) == 0, process.output()  # Prefect's own retries take longer than this
        with started(command, file.parent, "next", PREFECT_API_URL=url) as following:
            assert following.wait(60) == 0, following.output()
    for output in (process.output(), following.output()):
        assert "kept in the store" in output and "Traceback" not in output
    runs = Store.open(store).runs()
    assert [run["state_name"] for run in served.with_file(file)] == ["Running"] and verify(store=store).holds

    result = here("rescore", file=None, store=str(store)).result()
    assert result.manifest.parent == runs[1].id
    assert [served.event(run)["event"] for run in runs] == ["redledger.release.accepted"] * 2
    (flow_run,) = served.with_file(file)
    assert flow_run["state_name"] == "Accepted"
    assert "markdown" in {artifact["type"] for artifact in served.of(flow_run, "artifacts")}
    assert not list(store.glob("prefect/unannounced/*.json"))


def test_a_project_is_served_only_once(served):
    with pytest.raises(InputError, match="already being served"):
        serve_deployments(served.folder / "prefect.yaml", port=0)


def test_ctrl_c_ends_the_server_the_worker_and_a_flow_in_mid_run(served, stalling):
    """It comes after every other test that needs the server."""
    file, reached, _ = stalling
    served.trigger("release-gate", file=file, store=file.parent / "evidence")
    while_alive(served.process, reached.is_set)
    processes = descendants(served.process)
    served.process.send_signal(signal.SIGINT)
    assert served.process.wait(PATIENCE_S) == 130
    assert len(processes) >= 3 and not alive(processes)
    assert Store.open(file.parent / "evidence").find("latest").manifest().decision is None
