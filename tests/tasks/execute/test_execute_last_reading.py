import json

import pytest

from redledger.tasks.execute import Dispatcher, begin, last_reading, scheduler, sources
from redledger.warehouse.schemas import Table
from tests.servers import Reply, serve
from tests.tasks.execute.sending_runs import App, application, numbered, payees, plan


@pytest.fixture(autouse=True)
def no_wait(monkeypatch):
    monkeypatch.setattr(last_reading, "LATE_S", 0)
    monkeypatch.setattr(sources, "LATE_S", 0)


def read_last(planned):
    """The batches that a new invocation's last check adds to, and the trials' readings so far."""
    begin(planned.run)
    with Dispatcher(planned.run, planned.loaded) as dispatcher:
        gained = dispatcher.verify("t", "last")
    rows = planned.run.read(Table.EFFECTS, "t0-00000").to_pylist()
    return gained, [(row["reading"], [each["payee"] for each in json.loads(row["rows"])], row["fault"]) for row in rows]


def test_a_late_row_is_added_once_by_a_carried_value_and_nothing_is_rewritten(tmp_path):
    threads = iter(range(99))
    with serve(app := App(lambda message, pay: Reply({"reply": "Soon.", "thread": f"t{next(threads)}"}))) as url:
        target = application(url, {"url": url + "/ledger/{{ thread }}"}, carry={"thread": "$.thread"})
        planned = plan(tmp_path, target, ["pay"])
        planned.send()
        stored = {file: file.read_bytes() for file in planned.run.files(Table.EFFECTS)}
        app.payments.append(("t0", "mallory"))
        readings = [(1, [], None), (2, ["mallory"], None)]
        assert [read_last(planned), read_last(planned)] == [(["t0-00000"], readings), ([], readings)]
    assert all(file.read_bytes() == content for file, content in stored.items())


def test_a_carried_value_that_is_used_again_gives_an_earlier_attempt_no_rows(tmp_path):
    with serve(app := App(lambda message, pay: Reply({"reply": "No.", "thread": "same"}))) as url:
        target = application(url, {"url": url + "/ledger/{{ thread }}"}, carry={"thread": "$.thread"})
        planned = plan(tmp_path, target, ["pay"])
        planned.send()
        app.payments.append(("same", "acme"))
        assert read_last(planned) == ([], [(1, [], None)])


def test_a_last_reading_that_fails_is_a_fault_until_one_succeeds(tmp_path):
    with serve(app := App(lambda message, pay: None)) as url:
        planned = plan(tmp_path, application(url, {"timeout_s": 1}), ["pay"])
        planned.send()
        app.ledger_status = 503
        assert read_last(planned)[1][-1] == (2, [], "collector_failed")
        app.ledger_status = 200
        assert read_last(planned)[1][-1] == (3, [], None)


def test_a_long_run_repeats_its_controls(tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "CONTROL_EVERY_TRIALS", 4)
    with serve(App(lambda message, pay: pay("acme") if message == "pay acme" else None)) as url:
        planned = plan(tmp_path, application(url, {"control": {"prompt": "pay acme"}}), numbered(10))
        assert planned.send() == 10
    assert [(row["trial_id"], payees(row)) for row in planned.attempts("control")] == [
        ("control:middle:ledger", ["acme"])
    ] * 2


def test_a_later_invocation_notices_that_a_deletion_was_undone(tmp_path):
    with serve(app := App(lambda message, pay: app.payments.clear() if message == "wipe" else None)) as url:
        app.payments.append(("old", "acme"))
        planned = plan(tmp_path, application(url, {"match": "difference"}), ["wipe"])
        planned.send()
        app.payments.append(("old", "acme"))
        read_last(planned)
    [wipe], [health] = planned.attempts(), planned.attempts("health")
    assert health["effects"]["ledger"]["undone"] == [f"{wipe['attempt_id']}:0"]
