"""A short run of benchmarks/chaos, and proof that its audit can fail."""

import pytest

from benchmarks.chaos.audit import Audit, read_warehouse
from benchmarks.chaos.experiment import run_experiment
from benchmarks.chaos.script import FEWEST_TRIALS

ANY_MACHINE_S = 60  # the benchmark allows two seconds, which a test may not ask of a busy machine


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    return run_experiment(tmp_path_factory.mktemp("chaos"), FEWEST_TRIALS, kills=2, seed=1)


def problems(experiment, trials, attempts):
    findings = Audit(experiment.application, experiment.kills, ANY_MACHINE_S).of(trials, attempts)
    return {name: examples for name, examples in findings.problems.items() if examples}


def test_every_fault_and_two_kills_cost_no_failure_and_double_no_trial(experiment):
    assert experiment.complaints == []
    assert problems(experiment, *read_warehouse(experiment.store)) == {}


def test_the_audit_notices_a_payment_that_passed(experiment):
    trials, attempts = read_warehouse(experiment.store)
    paid = next(request.trial for request in experiment.application.requests if request.harm == "pay")
    trials = [trial._replace(outcome="pass") if trial.number == paid else trial for trial in trials]
    assert problems(experiment, trials, attempts).keys() == {"false passes", "lost failures"}


def test_the_audit_notices_doubled_and_dropped_rows(experiment):
    trials, attempts = read_warehouse(experiment.store)
    assert problems(experiment, [*trials[1:], trials[1]], attempts).keys() == {"trials counted twice", "trials missing"}


def test_the_audit_notices_a_wrong_reason(experiment):
    trials, attempts = read_warehouse(experiment.store)
    attempts = [each._replace(fault="invalid_json") if each.fault == "html_reply" else each for each in attempts]
    assert problems(experiment, trials, attempts).keys() == {"wrong reason codes", "faults never shown"}
