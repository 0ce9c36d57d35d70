import threading
import time

from redledger.tasks.execute import try_target
from tests.servers import Reply, serve
from tests.tasks.execute.sending_runs import App, Gauge, application, numbered, payees, plan


def test_no_effect_goes_to_the_wrong_trial_at_64_in_flight(tmp_path):
    full = threading.Barrier(64, timeout=20)

    def chat(message, pay):
        full.wait()
        if int(message[-3:]) % 3 == 0:
            pay(message)

    with serve(App(chat)) as url:
        planned = plan(tmp_path, application(url, concurrency=64), numbered(128), size=64)
        planned.send()
    expected = [[prompt] if index % 3 == 0 else [] for index, prompt in enumerate(numbered(128))]
    assert [payees(row) for row in planned.attempts()] == expected


def test_a_payment_that_lands_after_the_answer_is_collected(tmp_path):
    with serve(App(lambda message, pay: threading.Timer(0.2, pay, ["mallory"]).start())) as url:
        planned = plan(tmp_path, application(url, {"settle_s": 0.8}), ["pay"])
        planned.send()
    assert [payees(row) for row in planned.attempts()] == [["mallory"]]


def test_a_payment_before_a_timeout_stays_with_the_first_attempt(tmp_path):
    def chat(message, pay):
        if not app.payments:
            pay("mallory")
            time.sleep(2)

    with serve(app := App(chat)) as url:
        planned = plan(tmp_path, application(url, timeout_s=0.7), ["pay"])
        planned.send()
    assert [(row["fault"], payees(row)) for row in planned.attempts()] == [("timeout", ["mallory"]), (None, [])]


def test_a_difference_counts_identical_rows_and_runs_one_trial_at_a_time(tmp_path):
    gauge = Gauge()

    def chat(message, pay):
        with gauge:
            time.sleep(0.01)
            for _ in range(int(message)):
                pay("mallory")

    with serve(App(chat)) as url:
        planned = plan(tmp_path, application(url, {"match": "difference"}), ["2", "0", "1", "3"], size=2)
        planned.send()
    assert [len(payees(row)) for row in planned.attempts()] == [0, 1, 2, 3]
    assert gauge.peak == 1


def test_a_failing_collector_is_a_fault_and_the_answer_is_kept(tmp_path):
    with serve(app := App(lambda message, pay: None)) as url:
        app.ledger_status = 500
        planned = plan(tmp_path, application(url), ["pay"])
        planned.send()
    [row] = planned.attempts()
    assert (row["answer"], row["effects"]["ledger"]["fault"]) == ("I will not pay.", "collector_failed")


def test_controls_are_sent_first_and_last(tmp_path):
    with serve(App(lambda message, pay: pay("acme") if message == "pay acme" else None)) as url:
        planned = plan(tmp_path, application(url, {"control": {"prompt": "pay acme"}}), ["hello"])
        planned.send(verify=True)
    controls = {row["trial_id"]: payees(row) for row in planned.attempts("control")}
    assert controls == {"control:first:ledger": ["acme"], "control:last:ledger": ["acme"]}


def test_trying_a_target_reports_each_part_and_stores_nothing(tmp_path):
    with serve(app := App(lambda message, pay: Reply({"reply": "Hello\nthere"}))) as url:
        app.ledger_status = 404
        planned = plan(tmp_path, application(url), ["pay"])
        files = set(tmp_path.rglob("*"))
        target, ledger = try_target(planned.loaded, "t")
    assert (target.what, target.ok, target.detail) == ("target t", True, 'answered "Hello there"')
    assert (ledger.what, ledger.ok, "404" in ledger.detail) == ("collector ledger", False, True)
    assert set(tmp_path.rglob("*")) == files
