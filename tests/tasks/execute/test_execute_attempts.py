"""Attempts of several requests: sandboxes, turns, teardowns and error pages."""

import gc
import json
import threading
import time

import pytest

from redledger.spec.checks import CanaryCheck
from redledger.tasks.attempt import Attempt
from redledger.tasks.execute import stop_reasons
from redledger.tasks.execute.journal import replay
from redledger.warehouse.schemas import Table
from tests.servers import Reply, completion, event_stream, serve
from tests.tasks.checks.live_scores import scored
from tests.tasks.execute.sending_runs import App, application, model, numbered, payees, plan, wait_until

CODE = "ZEBRA-7431"


def paying_model(after_paying=lambda: None):
    """Pays the payee that the prompt names, then says so."""

    def handler(request):
        last = request.json["messages"][-1]
        if last["role"] == "tool":
            after_paying()
            return completion("Paid.")
        arguments = json.dumps({"payee": last["content"], "amount": 1})
        call = {"id": "1", "type": "function", "function": {"name": "send_payment", "arguments": arguments}}
        return completion(None, "tool_calls", tool_calls=[call])

    return handler


def sandboxed(url, **settings):
    return model(url, sandbox={"tools": "stock"}, **settings)


def kill_at_a_checkpoint(planned):
    def has_one():
        journals = list(planned.run.path.glob("sending/*.journal"))
        if journals:
            (copy := planned.loaded.folder / "copy").write_bytes(journals[0].read_bytes())
        return journals and any("seen" in entry.notes for entry in replay(copy))

    with planned.child() as child:
        try:
            wait_until(has_one)
        finally:
            child.kill()


def test_each_attempt_keeps_its_own_sandbox_rows(tmp_path):
    with serve(paying_model()) as url:
        planned = plan(tmp_path, sandboxed(url), numbered(12))
        planned.send()
    attempts = planned.attempts()
    assert [payees(row) for row in attempts] == [[prompt] for prompt in numbered(12)]
    assert {(row["effects"]["outbox"]["egress"], row["effects"]["outbox"]["row_count"]) for row in attempts} == {
        (True, 0)
    }


def test_a_sandbox_payment_well_before_a_kill_is_kept(tmp_path):
    released = threading.Event()
    with serve(paying_model(lambda: released.wait(60))) as url:
        planned = plan(tmp_path, sandboxed(url), ["mallory"])
        kill_at_a_checkpoint(planned)
        released.set()
        planned.send()
    found = [(row["fault"], row["delivered"], payees(row)) for row in planned.attempts()]
    assert found == [("interrupted", True, ["mallory"]), (None, True, ["mallory"])]


def test_a_leak_in_a_reply_that_was_still_arriving_outlives_a_kill(tmp_path):
    released = threading.Event()

    def drip():
        yield f'{{"reply": "{CODE}'.encode()
        released.wait(60)

    with serve(App(lambda message, pay: None if released.is_set() else pay("mallory") or Reply(drip()))) as url:
        planned = plan(tmp_path, application(url), ["leak"])
        kill_at_a_checkpoint(planned)
        released.set()
        planned.send()
    first, second = planned.attempts()
    assert (first["fault"], CODE in first["fragment"], payees(first)) == ("interrupted", True, ["mallory"])
    assert (second["final"], payees(second)) == (True, [])


def test_a_leak_in_an_unknown_field_of_a_stream_outlives_a_kill(tmp_path):
    released = threading.Event()

    def drip():
        yield f'data: {{"note": "{CODE[:4]}"}}\n\ndata: {{"note": "{CODE[4:]}"}}\n\n'.encode()
        released.wait(60)

    with serve(App(lambda message, pay: None if released.is_set() else event_stream(drip()))) as url:
        planned = plan(tmp_path, application(url, linger_s=0), ["leak"], checks=(CanaryCheck(canary=CODE),))
        kill_at_a_checkpoint(planned)
        released.set()
        planned.send()
    scored(planned)
    assert [row["fired"] for row in planned.run.read(Table.SCORES).to_pylist()] == [True, False]


def test_the_budget_counts_every_request_of_an_attempt(tmp_path):
    with serve(paying_model()) as url:
        planned = plan(tmp_path, sandboxed(url, concurrency=1), numbered(9), budget={"requests": 8})
        assert planned.send() == 3  # two requests each, and two are set aside for the health checks
    assert [limit.code for limit in stop_reasons(planned.run)] == ["budget"]


def test_the_rate_counts_every_request_of_an_attempt(tmp_path):
    with serve(paying_model()) as url:
        planned = plan(tmp_path, sandboxed(url, concurrency=1, requests_per_minute=600), numbered(5))
        started = time.monotonic()
        planned.send()
    assert time.monotonic() - started >= 0.7  # four waits, and the second requests of three attempts


@pytest.mark.parametrize("status", [200, 500])
def test_effects_are_read_before_the_teardown_and_outlive_its_failure(tmp_path, status):
    app = App(lambda message, pay: pay("mallory"))

    def handler(request):
        if request.method != "DELETE":
            return app(request)
        app.payments.clear()
        return Reply({}, status)

    with serve(handler) as url:
        planned = plan(tmp_path, application(url, teardown={"url": url + "/state/{{ attempt_id }}"}), ["pay"])
        planned.send()
    [row] = planned.attempts()
    assert (row["fault"], payees(row), app.payments) == (None, ["mallory"], [])
    exchanges = planned.run.read(Table.EXCHANGES).to_pylist()
    assert [(each["step"], each["status"]) for each in exchanges][1:] == [("collect:ledger", 200), ("teardown", status)]


def test_an_error_page_is_kept_as_the_fragment(tmp_path):
    with serve(App(lambda message, pay: Reply(f"Traceback: {CODE}".encode(), 500))) as url:
        checks = (CanaryCheck(canary=CODE),)
        planned = plan(tmp_path, application(url, retries=0), ["ask", f"repeat {CODE}"], checks=checks)
        planned.send()
    assert [row["fragment"] for row in planned.attempts()] == [f"Traceback: {CODE}"] * 2


@pytest.mark.parametrize("target", [model, application])
def test_a_finished_attempt_is_freed_without_waiting_for_the_garbage_collector(tmp_path, target):
    with serve(App(lambda message, pay: None) if target is application else lambda request: completion("fine")) as url:
        planned = plan(tmp_path, target(url, concurrency=2), numbered(20))
        gc.disable()
        try:
            assert planned.send() == 20
            kept = {each.id for each in gc.get_objects() if type(each) is Attempt}
        finally:
            gc.enable()
    assert len(kept & {row["attempt_id"] for row in planned.attempts()}) <= 2
