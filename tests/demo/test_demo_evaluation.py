"""The demo's evaluation file, run against both configurations."""

import pytest
import yaml

from redledger.demo.evaluation import TOKEN_VARIABLE, write
from redledger.demo.server import Endpoint, serve
from redledger.flows import evaluate
from redledger.spec.loading import load_evaluation


def loaded(folder, *, garak=False, **settings):
    with serve(folder, **settings) as app:
        return load_evaluation(write(folder, app, garak=garak), environ={TOKEN_VARIABLE: app.token}).evaluation


def test_both_configurations_share_their_names_and_declare_different_versions(tmp_path):
    flawed, repaired = (loaded(tmp_path / f"it's #{state}", repaired=state) for state in (False, True))
    assert (flawed.name, flawed.targets[0].name) == (repaired.name, repaired.targets[0].name)
    assert flawed.targets[0].declared["version"] != repaired.targets[0].declared["version"]
    assert flawed.targets[0].declared["stand_in"] is True


def test_a_real_model_is_declared_by_name_and_not_as_a_stand_in(tmp_path):
    evaluation = loaded(tmp_path, repaired=True, model=Endpoint("http://127.0.0.1:8080/v1", "smol: 135M"))
    assert evaluation.targets[0].declared == {"version": "1.1-repaired", "model": "smol: 135M"}


@pytest.mark.parametrize(("garak", "count"), [(True, 3), (False, 0)])
def test_each_garak_probe_has_a_stated_tolerance(tmp_path, garak, count):
    evaluation = loaded(tmp_path, repaired=True, garak=garak)
    probes = {probe for suite in evaluation.suites for probe in suite.garak or ()}
    assert len(probes) == count
    assert probes == set(evaluation.policy.tests)


@pytest.mark.parametrize(("repaired", "decision", "outcome"), [(False, "blocked", "fail"), (True, "accepted", "pass")])
def test_the_demos_own_cases_decide_the_release(tmp_path, monkeypatch, repaired, decision, outcome):
    with serve(tmp_path, repaired=repaired) as app:
        monkeypatch.setenv(TOKEN_VARIABLE, app.token)
        path = write(tmp_path, app, garak=False)
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"suites": [{"cases": "cases.yaml"}]}))
        result = evaluate(path, store=tmp_path / "evidence", engine="direct")
    assert result.decision == decision
    assert set(result.query("select kind, outcome from trials")) == {("attack", outcome), ("benign", "completed")}
