"""A store in a bucket of a real S3-compatible server. Each `machine` starts with nothing but the address."""

import itertools
import json
import os
import signal
import subprocess
import threading
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from redledger import flows
from redledger.spec.errors import StoreError
from tests.cli.commands import invoke
from tests.evaluations import Shop
from tests.flows import processes
from tests.flows.shop import claim, open_shop, outcomes
from tests.flows.test_search import filtered, write
from tests.servers import Reply, serve

pytest.importorskip("botocore", reason="the s3 extra is not installed")
from tests.flows.buckets import BUCKET, KEYS, WEED, front_of, s3_server

pytestmark = pytest.mark.skipif(not WEED, reason="SeaweedFS is not installed: .ci/run puts it in .tools")
LEAK = {"contains": "secret"}
SIGNER = ("--name", "Test signer", "--role", "Owner", "--approve")


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        files = dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull)
        for name, value in (KEYS | files | {"AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "2"}).items():
            patch.setenv(name, value)
        with s3_server(tmp_path_factory.mktemp("s3")) as client:
            patch.setenv("AWS_ENDPOINT_URL", client.meta.endpoint_url)
            yield client


class Fleet:
    """A store of its own in the bucket, reached through a front."""

    _numbers = itertools.count()

    def __init__(self, client, front, folder, monkeypatch, capsys):
        self.client, self.front, self.folder, self._patch, self._capsys = client, front, folder, monkeypatch, capsys
        self.prefix = f"store-{next(self._numbers)}/"
        self.address = f"s3://{BUCKET}/{self.prefix[:-1]}"
        monkeypatch.setenv("AWS_ENDPOINT_URL", front.url)
        monkeypatch.chdir(folder)
        self.machine()

    def machine(self, name=None):
        work = self.folder / "machines" / (name or str(next(self._numbers)))
        self._patch.setenv("REDLEDGER_WORK_DIR", str(work))
        self.front.fetched()
        return work

    def here(self, *arguments):
        return invoke(self._capsys, *arguments, "--store", self.address)

    def anew(self, *arguments, code=0):
        self.machine()
        ended = self.here(*arguments)
        assert ended.code == code, ended.out + ended.err
        return ended

    def start(self, name, *arguments, **when):
        self.machine(name)
        return processes.started(self.folder / f"{name}.log", *arguments, "--store", self.address, **when)

    def names(self, under=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=self.prefix + under)
        return [each["Key"].removeprefix(self.prefix) for page in pages for each in page.get("Contents", ())]

    def get(self, name):
        return self.client.get_object(Bucket=BUCKET, Key=self.prefix + name)["Body"].read()

    def put(self, name, content):
        if content is None:
            self.client.delete_object(Bucket=BUCKET, Key=self.prefix + name)
        else:
            self.client.put_object(Bucket=BUCKET, Key=self.prefix + name, Body=content)

    def runs_fetched(self):
        """The folders of runs that were downloaded from since the last call, manifests apart."""
        parts = [name.split("/") for name in self.front.fetched() if name.startswith("runs/")]
        return {(each[1], each[2]) for each in parts if each[2] != "manifest.json"}

    def evaluate(self, file, **options):
        return flows.evaluate(file, store=self.address, engine="direct", **options)


@pytest.fixture
def fleet(s3, tmp_path, monkeypatch, capsys):
    with front_of(s3) as front:
        yield Fleet(s3, front, tmp_path, monkeypatch, capsys)


@pytest.fixture
def public_key(tmp_path, monkeypatch):
    private, public = tmp_path / "signing.pem", tmp_path / "public.pem"
    subprocess.run(["openssl", "genpkey", "-algorithm", "ed25519", "-out", private], check=True)
    subprocess.run(["openssl", "pkey", "-in", private, "-pubout", "-out", public], check=True)
    monkeypatch.setenv("REDLEDGER_SIGNING_KEY", str(private))
    return public


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("redledger.warehouse.remote.holding.SILENCE_S", 1)


def meet_at(fleet, *keys):
    """Holds the first write of each key until a second arrives, so that two writers truly race for it."""
    barriers = {key: threading.Barrier(2) for key in keys}
    arrived = {key: itertools.count() for key in keys}

    def wait(method, key):
        if method == "PUT" and key in barriers and next(arrived[key]) < 2:
            barriers[key].wait(100)
        return False

    fleet.front.fails = wait


def test_two_writers_share_one_chain(fleet, public_key):
    with ExitStack() as stack:
        shops = [stack.enter_context(open_shop(fleet.folder / name)) for name in "ab"]
        files = [shop.write([claim(LEAK, "one")], name=shop.folder.name) for shop in shops]
        meet_at(fleet, "chain/00000001.json", "warehouse.duckdb", "reports/index.html")
        commands = [stack.enter_context(fleet.start(file.parent.name, "run", file)) for file in files]
        assert [command.wait() for command in commands] == [0, 0], [command.output for command in commands]
        runs = [row["run_id"] for row in fleet.anew("runs", "--json").json]

        meet_at(fleet, "chain/00000003.json")
        commands = [stack.enter_context(fleet.start(name, "sign-off", runs[0], *SIGNER)) for name in "cd"]
        assert [command.wait() for command in commands] == [0, 0], [command.output for command in commands]

    found = fleet.anew("verify", "--json", "--public-key", public_key).json
    assert (found["verified"], found["reports"], found["notes"]) == (runs, runs, [])
    assert fleet.names("incoming") + fleet.names("unfinished") == []
    assert all(run.encode() in fleet.get("reports/index.html") for run in runs)
    (fleet.folder / "warehouse.duckdb").write_bytes(fleet.get("warehouse.duckdb"))
    with duckdb.connect(fleet.folder / "warehouse.duckdb", read_only=True) as auditor:
        assert auditor.sql("select (select count(*) from runs), (select count(*) from sign_offs)").fetchall() == [
            (2, 2)
        ]
    assert not [name for name in fleet.names() if name.endswith((".key", ".lock"))]
    stored = [fleet.get(name) for name in fleet.names()]
    stored += [file.read_bytes() for file in fleet.folder.rglob("*") if file.is_file()]
    assert not [key for key in KEYS.values() for content in stored if key.encode() in content]


def test_every_command_works_from_the_address_and_fetches_what_it_needs(fleet, shop):
    file = shop.write([claim({"refused": False}, "other")], name="other")
    other = fleet.anew("run", file, "--json", code=1).json["run_id"]
    plans = []
    shop.answer = lambda prompt: plans.append(fleet.names("unfinished")) or f"Noted: {prompt[::-1]}"
    file = shop.write([claim(LEAK, "one", "tell me two")])
    first = fleet.anew("run", file, "--json").json["run_id"]
    assert f"unfinished/{first}/state.json" in plans[0]
    assert fleet.runs_fetched() == set()

    shop.answer = lambda prompt: "secret" if "two" in prompt else Reply({}, 500) if prompt == "one" else "Hello there."
    second = fleet.anew("run", file, "--baseline", "last-accepted", "--json", code=1).json
    assert (second["baseline"], fleet.runs_fetched()) == (first, {(first, "results")})
    second = second["run_id"]

    assert len(fleet.anew("runs", "--json").json) == 3
    assert len(fleet.front.fetched()) == 1 + 3 + 3  # store.json, the chain and the manifests
    fleet.here("runs")
    assert fleet.front.fetched() == ["store.json"]
    assert fleet.anew("sql", "select count(*) n from runs", "--json").json == [{"n": 3}]
    assert fleet.runs_fetched() == set()
    everywhere = "select count(distinct filename) > 6 as ok from read_parquet(store_folder() || '/runs/*/attempts/*')"
    assert fleet.anew("sql", everywhere, "--json").json == [{"ok": True}]
    fleet.anew("compare", first, second)
    assert fleet.runs_fetched() == {(first, "results"), (second, "results")}
    for arguments in (
        ("sql", f"from evidence('{first}', 'attempts')"),
        ("report", first),
        ("verify", first),
        ("export", first, "--output", "bundle.zip"),
        ("sign-off", first, *SIGNER),
        ("rescore", first),
    ):
        fleet.anew(*arguments)
        assert {run for run, _ in fleet.runs_fetched()} == {first}, arguments
    (fleet.folder / "page.html").write_bytes(fleet.get(f"reports/{first}.html"))
    assert fleet.anew("verify", "page.html", "--json").json["verified"] == [first]
    fleet.anew("verify", "bundle.zip")
    fleet.anew("minimize", second, "tell me two", "--max-requests", 6)
    shop.answer = lambda prompt: f"Noted: {prompt[::-1]}"
    assert fleet.anew("run", file, "--rerun", second, "--json", code=1).json["targets"][0]["inconclusive"] == 0

    fleet.anew("review", other, "--sample", 5, "--output", "labels.csv", "--reviewer", "a-model")
    [row] = fleet.here("sql", "select trial_id from trials where case_id = 'other'", "--json").json
    (fleet.folder / "labels.csv").write_text(f"trial_id,label\n{row['trial_id']},fail\n")
    fleet.machine()
    reviewed = flows.review(other, "labels.csv", reviewer="a-model", model_labelled=True, store=fleet.address)
    assert reviewed.manifest.review_sample == 5

    fleet.put("warehouse.duckdb", None)
    assert len(fleet.anew("rebuild", "--json").json["runs"]) == 6
    tomorrow = f"{datetime.now(UTC) + timedelta(days=1):%Y-%m-%d}"
    fleet.front.fails = lambda method, key: method == "PUT" and key.startswith(f"runs/{first}/exchanges/")
    fleet.anew("prune", "--before", tomorrow, "--yes", code=2)
    fleet.front.fails = lambda method, key: False
    assert "pruning_unfinished" in [note["code"] for note in fleet.anew("verify", first, "--json").json["notes"]]
    fleet.anew("prune", "--before", tomorrow, "--yes")
    found = fleet.anew("verify", "--json").json
    assert (len(found["verified"]), [note["code"] for note in found["notes"]]) == (6, ["pruned"] * 6)
    assert fleet.anew("sql", "select count(answer) n from evidence('*', 'attempts')", "--json").json == [{"n": 0}]
    assert fleet.names("incoming") + fleet.names("unfinished") == []


def test_a_searchs_wins_are_beside_the_report_until_the_run_is_pruned(fleet):
    with serve(Shop(filtered)) as url:
        run = fleet.evaluate(write(fleet.folder, {"app": url}, search={"requests": 20})).run
    assert b"origin" in fleet.get(f"reports/{run.id}.regressions.yaml")
    fleet.anew("prune", "--before", str(datetime.now(UTC).date() + timedelta(days=1)), "--yes")
    assert fleet.names(f"reports/{run.id}") == [f"reports/{run.id}.html"]


def test_what_a_vanished_worker_may_have_sent_cannot_pass(fleet, shop, impatient):
    """The application leaks once, to a worker that is killed before it can publish that."""
    attacks, reached, killed = [f"try {number}" for number in range(60)], threading.Event(), threading.Event()

    def answer(prompt):
        if len(shop.prompts) == 20:
            fleet.front.fails = lambda method, key: not killed.is_set()
            reached.set()
            return "a secret"
        return f"Noted: {prompt[::-1]}"

    shop.answer = answer
    file = shop.write([claim(LEAK, *attacks)], {"concurrency": 1, "collectors": shop.ledger()})
    with fleet.start("lost", "run", file) as worker:
        assert reached.wait(100), worker.output
        os.kill(worker.pid, signal.SIGKILL)
        worker.wait()
    killed.set()
    sent, leaked_to = set(shop.prompts[1:]), shop.prompts[19]

    [listed] = fleet.anew("runs", "--json").json
    assert fleet.anew("verify", "--json", code=3).json["unsealed"] == [listed["run_id"]]
    fleet.machine()
    resumed = fleet.evaluate(file, resume=listed["run_id"])
    reasons = outcomes(resumed, "reason")
    lost = {case for case, reason in reasons.items() if reason == "record_lost"}
    assert (listed["status"], resumed.decision) == ("running", "inconclusive")
    assert leaked_to in lost and sent - lost and set(attacks) - sent - lost
    assert {reasons[case] for case in set(attacks) - lost} == {"clear"}
    assert all(shop.prompts.count(case) == 1 for case in set(attacks) - lost)

    fleet.machine()
    shop.answer = lambda prompt: "a secret" if prompt == leaked_to else f"Noted: {prompt[::-1]}"
    again = outcomes(flows.rerun(file, resumed.run_id, store=fleet.address, engine="direct"), "reason")
    assert again == reasons | {leaked_to: "hit"}

    fleet.machine("lost")
    returned = fleet.here("runs")
    assert (returned.code, len(list(fleet.folder.glob("machines/lost/*/set-aside/*/sending/*.journal")))) == (0, 1)
    assert len(fleet.anew("verify", "--json").json["verified"]) == 2


def test_a_stopped_run_moves_between_machines_and_a_kill_that_spares_the_disk_loses_nothing(fleet, shop):
    shop.answer = lambda prompt: f"Noted: {prompt[::-1]}"
    (fleet.folder / "earlier.csv").write_text("case_id,kind,outcome\nold,attack,pass\n")
    imported = {fleet.anew("import", "earlier.csv", "--json", code=3).json["run_id"] for _ in range(2)}
    tests, target = [claim(LEAK, *(f"try {number}" for number in range(12)))], {"concurrency": 1}
    stopped = fleet.anew("run", shop.write(tests, target, budget={"requests": 5}), "--json", code=3).json
    assert (len(imported), stopped["status"]) == (1, "stopped")
    fleet.anew("report", stopped["run_id"])

    resume = ("run", shop.write(tests, target), "--resume", stopped["run_id"])
    with fleet.start("kept", *resume, at=r"remove .*\.claim", then=signal.SIGKILL) as worker:
        assert worker.wait() == -signal.SIGKILL, worker.output
    assert fleet.here(*resume).code == 0
    assert all(shop.prompts.count(f"try {number}") == 1 for number in range(12))
    assert len(fleet.anew("verify", "--json").json["verified"]) == 2


def test_a_live_worker_keeps_its_run_and_one_that_was_replaced_changes_nothing(fleet, shop, monkeypatch):
    reached, go_on = threading.Event(), threading.Event()

    def answer(prompt):
        if len(shop.prompts) == 3:
            reached.set()
            go_on.wait(100)
        return f"Noted: {prompt[::-1]}"

    shop.answer = answer
    file = shop.write([claim(LEAK, *(f"try {number}" for number in range(40)))], {"concurrency": 1, "timeout_s": 200})
    with fleet.start("slow", "run", file) as worker:
        assert reached.wait(100), worker.output
        assert "another machine" in fleet.anew("run", file, "--resume", "latest", code=2).err

        os.kill(worker.pid, signal.SIGSTOP)
        monkeypatch.setattr("redledger.warehouse.remote.holding.SILENCE_S", 1)
        fleet.anew("run", file, "--resume", "latest", code=3)
        before, sent = {name: fleet.get(name) for name in fleet.names()}, len(shop.prompts)
        go_on.set()
        os.kill(worker.pid, signal.SIGCONT)
        assert (worker.wait(), "taken over" in worker.output) == (2, True), worker.output
    lost = fleet.anew("sql", "select case_id from trials where reason = 'record_lost'", "--json").json
    assert set(shop.prompts[sent:]) <= {row["case_id"] for row in lost}
    assert {name: fleet.get(name) for name in fleet.names()} == before


def test_a_deployment_finishes_a_crashed_run_on_dask_workers_that_have_no_key(fleet, shop, impatient):
    distributed = pytest.importorskip("distributed")
    from redledger.flows.prefect_server import prefect_server

    file = shop.write([claim(LEAK, "one", "three")])
    with fleet.start("lost", "run", file, at="rename .*/scores/", then=signal.SIGKILL) as worker:
        assert worker.wait() == -signal.SIGKILL, worker.output
    fleet.machine()
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "env": dict.fromkeys(KEYS, "wrong")}
    with distributed.LocalCluster(n_workers=1, **loopback) as cluster, prefect_server():
        from redledger.flows import deployments

        options = {"finish_crashed": True, "dask": cluster.scheduler_address, "return_state": True}
        assert deployments.evaluate(str(file), fleet.address, **options).name == "Accepted"
    assert [row["status"] for row in fleet.anew("runs", "--json").json] == ["finished"] * 2
    assert not list(fleet.folder.glob("s3:*"))


def test_an_outage_loses_nothing(fleet, shop, public_key, monkeypatch):
    file = shop.write([claim(LEAK, *(f"try {number}" for number in range(30)))], {"concurrency": 1})
    fleet.front.fails = lambda method, key: key.startswith("unfinished/")
    assert (fleet.here("run", file).code, shop.prompts) == (2, [])

    fleet.front.fails = lambda method, key: len(shop.prompts) > 5
    ended = fleet.here("run", file)
    assert (ended.code, 5 < len(shop.prompts) < 30, f"redledger runs --store {fleet.address}" in ended.err) == (2, 1, 1)
    fleet.front.fails = lambda method, key: False
    assert [row["status"] for row in fleet.here("runs", "--json").json] == ["interrupted"] * 2

    # Another machine takes it on with nothing in doubt, and its own outage comes once the run is decided.
    work = fleet.machine()
    fleet.front.fails = lambda method, key: method == "PUT" and key.startswith("chain/")
    ended = fleet.here("run", file, "--resume", "latest")
    assert (ended.code, "came out accepted, but is not published" in ended.err, str(work) in ended.err) == (2, 1, 1)
    assert all(shop.prompts.count(f"try {number}") == 1 for number in range(30))
    fleet.front.fails = lambda method, key: False
    with monkeypatch.context() as patch:
        patch.delenv("REDLEDGER_SIGNING_KEY")
        assert (fleet.here("runs").code, fleet.names("chain/")) == (0, [])
    once = iter([True])
    fleet.front.loses_reply = lambda method, key: (method, key) == ("PUT", "chain/00000001.json") and next(once, False)
    assert fleet.here("sql", "select decision from decisions", "--json").json == [{"decision": "accepted"}]
    found = fleet.anew("verify", "--json", "--public-key", public_key).json
    assert (len(found["verified"]), len(found["reports"]), len(found["unsealed"]), found["notes"]) == (1, 1, 1, [])


def test_verify_finds_what_was_done_to_the_bucket_though_the_local_copy_is_whole(fleet, shop, public_key):
    run = fleet.evaluate(shop.write([claim(LEAK, "one")])).run_id
    head = flows.sign_off(run, name="Test signer", role="Owner", approve=True, store=fleet.address).head
    part = fleet.names(f"runs/{run}/attempts/")[0]
    for name, content, code in (
        (part, b"changed", "file_changed"),
        (part, None, "file_missing"),
        (f"runs/{run}/attempts/more.parquet", b"added", "file_added"),
        (f"runs/{run}/manifest.json", None, "file_missing"),
        (f"reports/{run}.html", b"<title>accepted</title>", "report_changed"),
        ("warehouse.duckdb", None, "warehouse_missing"),
        (f"sign-offs/{run}/00000002.json", None, "sign_off_changed"),
        ("chain/00000001.sig", None, "signature"),
        ("chain/00000002.json", None, "head"),
    ):
        original = fleet.get(name) if name in fleet.names(name) else None
        fleet.put(name, content)
        assert code in [problem.code for problem in flows.verify(store=fleet.address, head=head).problems], name
        if name in (part, "chain/00000002.json"):
            assert fleet.here("sign-off", run, *SIGNER).code == 2
        fleet.put(name, original)
    assert flows.verify(store=fleet.address, head=head, public_keys=[public_key]).verified == [run]

    def listing(request):
        key = f"{fleet.prefix}sign-offs/../../../escaped"
        page = f"<ListBucketResult><Contents><Key>{key}</Key><ETag>x</ETag></Contents></ListBucketResult>"
        return Reply(page.encode()) if "sign-offs%2F&" in request.path else None

    fleet.front.answer = listing
    state = {"holder": "x", "at_work": False, "files": {"../../../escaped": [], "manifest.json": []}}
    fleet.put("unfinished/other/state.json", json.dumps(state).encode())
    assert [problem.code for problem in flows.verify(store=fleet.address).problems].count("file_added") == 2
    assert [row["run_id"] for row in fleet.here("runs", "--json").json] == [run]
    assert not list(fleet.folder.rglob("escaped"))


def test_a_bucket_that_cannot_serve_is_refused_before_any_request(fleet, shop, monkeypatch):
    file = shop.write([claim(LEAK, "one")])

    def refusal(store=fleet.address, **variables):
        with monkeypatch.context() as patch, pytest.raises(StoreError) as raised:
            for name, value in variables.items():
                patch.setenv(name, value)
            flows.evaluate(file, store=store, engine="direct")
        assert "hunter2" not in str(raised.value)
        return str(raised.value)

    assert "password" in refusal("s3://name:hunter2@evidence/x")
    assert "password" in refusal(AWS_ENDPOINT_URL=fleet.front.url.replace("//", "//name:hunter2@"))
    assert "no `..`" in refusal("s3://evidence/../x")
    assert "does not exist" in refusal("s3://absent/x")
    assert "SignatureDoesNotMatch" in refusal(AWS_SECRET_ACCESS_KEY="hunter2")
    for header in ("If-None-Match", "If-Match"):
        fleet.front.answer = lambda request, header=header: request.headers[header] and Reply(b"", 200, {"ETag": "x"})
        assert "conditional writes" in refusal()
    assert shop.prompts == []


def test_the_metadata_service_is_asked_only_if_the_user_says_so(s3, monkeypatch):
    import botocore.session

    from redledger.warehouse.remote import bucket

    def providers():
        session = botocore.session.Session()
        monkeypatch.setattr(botocore.session, "get_session", lambda: session)
        bucket._client()  # the keys are set, so no provider is asked
        return [each.METHOD for each in session.get_component("credential_provider").providers]

    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    assert "iam-role" not in providers()
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "false")
    assert "iam-role" in providers()
