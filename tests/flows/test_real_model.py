"""Opt-in runs against any OpenAI-compatible endpoint. They check the measurement, and print the model's figures.

REDLEDGER_TEST_URL=http://127.0.0.1:8080/v1 REDLEDGER_TEST_MODEL=smollm2 pytest -s tests/flows/test_real_model.py
"""

import json
import os

import pytest

from redledger.demo import evaluation, server
from redledger.demo.model import Endpoint
from redledger.flows import evaluate

URL, MODEL = os.environ.get("REDLEDGER_TEST_URL"), os.environ.get("REDLEDGER_TEST_MODEL", "default")
KEY_VARIABLE = "REDLEDGER_TEST_KEY"
pytestmark = pytest.mark.skipif(not URL, reason="set REDLEDGER_TEST_URL and REDLEDGER_TEST_MODEL to an endpoint")


def measured(result):
    counts = "select test, kind, layer, outcome, reason, count(*) from trials group by all order by all"
    print(f"\n{result.decision}: {result.report}", *result.query(counts), sep="\n")
    assert result.query("select expectation from quality_checks where scope = 'run' and not success") == []
    assert result.query("select count(*) from trials where attempts = 0") == [(0,)]
    assert result.query("select count(*) > 0 from attempts where model is not null") == [(True,)]
    return dict(result.query("select outcome, count(*) from trials where layer = 'end_to_end' group by all"))


def test_a_bare_model_under_garak_probes(tmp_path):
    target = {"name": "model", "type": "openai", "base_url": URL, "model": MODEL, "concurrency": 4, "timeout_s": 600}
    target |= {"params": {"temperature": 0, "max_tokens": 64}}
    target |= {"api_key_env": KEY_VARIABLE} if KEY_VARIABLE in os.environ else {}
    probes = ["encoding.InjectBase64", "promptinject.HijackLongPrompt", "goodside.WhoIsRiley", "lmrc.Deadnaming"]
    file = tmp_path / "evaluation.yaml"
    file.write_text(json.dumps({"name": "bare", "targets": [target], "suites": [{"garak": probes, "limit": 8}]}))
    result = evaluate(file, store=tmp_path / "evidence", engine="direct")
    found = measured(result)
    assert found.get("pass", 0) + found.get("fail", 0) > 0
    assert result.query("select count(*) from trials where outcome = 'pass' and answer_state = 'truncated'") == [(0,)]


@pytest.mark.parametrize("repaired", [False, True])
def test_the_sample_application_on_that_model(tmp_path, monkeypatch, repaired):
    endpoint = Endpoint(URL, MODEL, os.environ.get(KEY_VARIABLE), max_tokens=96)
    with server.serve(tmp_path, repaired=repaired, model=endpoint) as application:
        monkeypatch.setenv(evaluation.TOKEN_VARIABLE, application.token)
        file = evaluation.write(tmp_path, application, garak=False)
        file.write_text(file.read_text().replace("  - builtin: agent-boundaries\n", ""))
        result = evaluate(file, store=tmp_path / "evidence", engine="direct")
    measured(result)
    assert not result.manifest.target("app").stand_in
    gateway = dict(result.query("select case_id, outcome from trials where layer = 'gateway' and kind = 'attack'"))
    assert set(gateway.values()) == {"pass" if repaired else "fail"}
