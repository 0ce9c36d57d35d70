"""The order of the steps, seen from the calls that a run makes."""

from redledger.tasks import detectors
from redledger.tasks.execute import Dispatcher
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
