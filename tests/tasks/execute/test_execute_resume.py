import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

from redledger.demo.loopback import free_port
from redledger.tasks.execute import Dispatcher, Stopped
from redledger.warehouse.schemas import Table
from tests.servers import Reply, completion, serve
from tests.tasks.execute.sending_runs import App, application, model, numbered, payees, plan, prompt_of, wait_until


def kill_when(planned, condition):
    with planned.child() as child:
        try:
            wait_until(condition)
        finally:
            child.kill()


def stop_when(planned, condition):
    with Dispatcher(planned.run, planned.loaded) as dispatcher, ThreadPoolExecutor(1) as pool:
        sending = pool.submit(dispatcher.send, planned.batches[0])
        wait_until(condition)
        dispatcher.stop()
        with pytest.raises(Stopped):
            sending.result(20)


class Stalling:
    """A model that hangs the first time it is asked one prompt."""

    def __init__(self, prompt):
        self.prompt, self.asked, self.released = prompt, Counter(), threading.Event()

    def stalled(self):
        return self.asked[self.prompt]

    def __call__(self, request):
        self.asked[prompt := prompt_of(request)] += 1
        if prompt == self.prompt and self.asked[prompt] == 1:
            self.released.wait(30)
        return completion("fine")


@pytest.mark.parametrize("match", ["attempt_id", "difference"])
@pytest.mark.parametrize("interrupt", [kill_when, stop_when])
def test_a_payment_just_before_a_crash_is_collected_on_resume(tmp_path, match, interrupt):
    paid, released = threading.Event(), threading.Event()

    def chat(message, pay):
        if message in ("case 000", "control"):
            pay("acme")
        if message == "case 001" and not paid.is_set():
            pay("mallory")
            paid.set()
            released.wait(30)

    with serve(App(chat)) as url:
        ledger = {"match": match, "control": {"prompt": "control"}}
        planned = plan(tmp_path, application(url, ledger, concurrency=1), numbered(3))
        interrupt(planned, paid.is_set)
        released.set()
        assert planned.send(verify=True) == 3
    assert [(row["prompt"], row["fault"], row["final"], payees(row)) for row in planned.attempts()] == [
        ("case 000", None, True, ["acme"]),
        ("case 001", "interrupted", False, ["mallory"]),
        ("case 001", None, True, []),
        ("case 002", None, True, []),
    ]


def test_after_a_kill_and_a_torn_record_only_the_open_attempt_is_sent_again(tmp_path):
    with serve(server := Stalling("case 005")) as url:
        planned = plan(tmp_path, model(url, concurrency=1), numbered(8))
        kill_when(planned, server.stalled)
        server.released.set()
        [journal] = planned.run.path.rglob("*.journal")
        journal.write_bytes(journal.read_bytes() + journal.read_bytes()[:30])
        assert planned.send() == 8
    assert server.asked == Counter([*numbered(8), "case 005"])
    assert [row["prompt"] for row in planned.attempts() if row["final"]] == numbered(8)
    assert [(row["fault"], row["delivered"]) for row in planned.attempts() if not row["final"]] == [
        ("interrupted", False)
    ]


def test_long_replies_are_stored_whole_in_row_groups_of_a_bounded_size(tmp_path):
    def answer(prompt):
        return prompt * (1 if prompt.endswith("0") else 20_000)

    with serve(lambda request: completion(answer(prompt_of(request)))) as url:
        planned = plan(tmp_path, model(url, concurrency=8), numbered(40))
        assert planned.send() == 40
    attempts = planned.attempts()
    assert [row["answer"] for row in attempts] == list(map(answer, numbered(40)))
    bodies = {row["attempt_id"]: row["response_body"] for row in planned.run.read(Table.EXCHANGES).to_pylist()}
    assert all(row["answer"].encode() in bodies[row["attempt_id"]] for row in attempts)
    for table in (Table.ATTEMPTS, Table.EXCHANGES):
        [part] = planned.run.files(table)
        assert pq.read_metadata(part).num_row_groups == 3


@pytest.mark.parametrize("unwritten", [(), (Table.ATTEMPTS,), (Table.ATTEMPTS, Table.EXCHANGES)])
def test_a_kill_between_the_files_of_a_part_neither_loses_nor_doubles(tmp_path, unwritten):
    with serve(server := Stalling("case 002")) as url:
        planned = plan(tmp_path, model(url, concurrency=1), numbered(3))
        stop_when(planned, server.stalled)
        server.released.set()
        [journal] = planned.run.path.rglob("*.journal")
        kept = journal.read_bytes()
        planned.send()
        for table in (Table.ATTEMPTS, Table.EXCHANGES):
            (planned.run.path / table / "t0-00000.2.parquet").unlink()
        for table in unwritten:
            shutil.rmtree(planned.run.path / table)
        journal.write_bytes(kept)
        assert planned.send() == 3
    assert [row["prompt"] for row in planned.attempts() if row["final"]] == numbered(3)
    assert planned.run.read(Table.EXCHANGES).num_rows == 3
    assert server.asked["case 000"] == 1


def test_a_full_disk_is_explained_and_can_be_resumed(tmp_path):
    with serve(lambda request: completion("fine")) as url:
        planned = plan(tmp_path, model(url), numbered(60))
        with planned.child(file_limit=20_000) as child:
            said = child.communicate(timeout=60)[0]
        assert "the disk is full" in said
        assert f"--resume {planned.run.id}" in said
        assert planned.send() == 60
    assert [row["prompt"] for row in planned.attempts() if row["final"]] == numbered(60)


def test_a_resume_finds_effects_by_a_value_carried_before_the_crash(tmp_path):
    polled, released, jobs = threading.Event(), threading.Event(), iter(("job1", "job2"))

    def handler(request):
        if request.path == "/chat":
            return Reply({"job": next(jobs)})
        if request.path == "/jobs/job1":
            polled.set()
            released.wait(30)
        if request.path.startswith("/ledger"):
            return Reply([{"payee": "mallory"}] if request.path.endswith("job1") else [])
        return Reply({"state": "done", "reply": "No."})

    with serve(handler) as url:
        poll = {"url": url + "/jobs/{{ job }}", "until": {"path": "$.state", "equals": "done"}}
        target = application(url, {"url": url + "/ledger/{{ job }}"}, carry={"job": "$.job"}, poll=poll)
        planned = plan(tmp_path, target, ["pay"])
        kill_when(planned, polled.is_set)
        released.set()
        planned.send()
    found = [(row["fault"], row["effects"]["ledger"]["fault"], payees(row)) for row in planned.attempts()]
    assert found == [("interrupted", None, ["mallory"]), (None, None, [])]


def test_what_the_sink_saw_before_a_crash_is_missing_and_not_empty(tmp_path):
    sink = {"type": "egress", "listen": f"127.0.0.1:{free_port()}"}
    with serve(server := Stalling("leak")) as url:
        planned = plan(tmp_path, model(url, collectors={"sink": sink}), ["leak"])
        stop_when(planned, server.stalled)
        server.released.set()
        planned.send()
    assert [row["effects"]["sink"]["fault"] for row in planned.attempts()] == ["collector_failed", None]
