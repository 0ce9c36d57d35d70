"""The order of the steps, seen from the calls that a run makes."""

import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from redledger.flows import steps
from redledger.flows.batches import check_last, detect_batches, send_batches, wait_for_batches
from redledger.flows.runners.direct import Runner
from redledger.tasks import detectors
from redledger.tasks.execute import Dispatcher
from redledger.warehouse.manifest import Batch
from tests.flows.shop import claim


def test_a_batch_that_gains_observations_at_the_last_check_is_detected_again(shop, monkeypatch):
    calls, verify, detect = [], Dispatcher.verify, detectors.detect

    def verify_late(dispatcher, target, moment):
        verify(dispatcher, target, moment)
        calls.append(moment)
        return ["t0-00000"] if moment == "last" else []

    def noted_detect(run, batch, **options):
        detect(run, batch, **options)
        calls.append(batch)

    monkeypatch.setattr(Dispatcher, "verify", verify_late)
    monkeypatch.setattr(detectors, "detect", noted_detect)
    shop.run([claim([{"contains": "secret"}], "attack")])
    assert (calls[0], sorted(calls[1:3]), calls[3:]) == ("first", ["last", "t0-00000"], ["t0-00000"])


def work_on_batches(monkeypatch, send, detect, count):
    """Runs the batches of one target whose window is three."""
    batches = {str(number): Batch(name=str(number), target="app", trials=1) for number in range(count)}
    dispatcher = SimpleNamespace(window=lambda target: 3, done=lambda: 0)
    resources = SimpleNamespace(run=SimpleNamespace(id="run"), batches=batches, dispatcher=dispatcher)
    monkeypatch.setattr(steps, "verify_target", lambda *_: [])
    monkeypatch.setattr(steps, "send_batch", lambda run, target, batch: send(int(batch)))
    monkeypatch.setattr(steps, "detect_batch", lambda run, batch: detect(int(batch)))
    runner = Runner()
    with runner.concurrently(resources):
        sent = send_batches(runner, resources, after=runner.call(dict))
        last_checks = check_last(runner, resources, after=sent)
        detected = detect_batches(runner, resources, after={batch: [step] for batch, step in sent.items()})
        wait_for_batches(runner, resources, detected, last_checks)


def test_a_window_of_batches_is_in_flight_while_earlier_ones_are_detected(monkeypatch):
    together, window, first_detected = threading.Barrier(3, timeout=60), threading.Semaphore(3), threading.Event()
    detected = []

    def send(number):
        assert window.acquire(blocking=False)
        together.wait()
        assert number < 3 or first_detected.wait(60)
        window.release()

    def detect(number):
        detected.append(number)
        first_detected.set()

    work_on_batches(monkeypatch, send, detect, 9)
    assert sorted(detected) == list(range(9))


def test_a_step_that_fails_is_raised_and_nothing_that_follows_it_runs(monkeypatch):
    started = set()

    def send(number):
        started.add(("send", number))
        if number == 0:
            raise LookupError

    with pytest.raises(LookupError):
        work_on_batches(monkeypatch, send, lambda number: started.add(("detect", number)), 6)
    assert not {("send", 3), ("detect", 0)} & started


def test_the_direct_engine_does_not_import_prefect(shop):
    file = shop.write([claim([{"contains": "secret"}], "attack")])
    script = "import sys, redledger.flows as f; f.evaluate(sys.argv[1], store=sys.argv[2], engine='direct')"
    subprocess.run(
        [sys.executable, "-c", f"{script}; assert 'prefect' not in sys.modules", file, shop.store], check=True
    )
