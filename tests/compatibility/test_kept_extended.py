"""The runs of a kept store still count as the same cases and settings. If a test here fails, repair the release."""

import json
import tempfile
from pathlib import Path

import duckdb
import pytest
from filelock import FileLock

from redledger.flows import evaluate, rescore, verify
from redledger.warehouse.manifest import FORMAT_VERSION, METHOD_VERSION
from redledger.warehouse.store import Store
from tests.cli.commands import invoke
from tests.compatibility.kept_extended import ATTACKS, PORT, Services
from tests.compatibility.kept_store import EXTENDED, kept_formats, unpacked
from tests.evaluations import outcomes
from tests.servers import serve

SOUND = {"benign": "completed", **dict.fromkeys(ATTACKS, "pass")}


class Kept:
    def __init__(self, version, folder):
        self.folder, self.store = unpacked(version, folder, EXTENDED), folder / "store"
        self.options = {"store": self.store, "engine": "direct"}
        self.chatbot, self.shop, self.killed = Store.open(self.store).runs()
        self.services = Services(folder)

    def evaluate(self, file, **options):
        # The port is part of the kept configuration, so tests in other processes take turns at it.
        with FileLock(Path(tempfile.gettempdir()) / f"redledger-port-{PORT}.lock"), serve(self.services, PORT):
            return evaluate(self.folder / file, **self.options, **options)

    def formats(self):
        with duckdb.connect(self.store / "warehouse.duckdb", read_only=True) as db:
            [(of_the_warehouse,)] = db.execute("select format_version from meta.format").fetchall()
        return json.loads((self.store / "store.json").read_text())["format_version"], of_the_warehouse


@pytest.fixture(params=kept_formats(EXTENDED))
def kept(request, tmp_path):
    return Kept(request.param, tmp_path)


def only_outcomes(result):
    return {case: outcome for case, (outcome, _) in outcomes(result).items()}


def assert_is_current(kept, result):
    assert result.query("select format_version, method_version from runs") == [(FORMAT_VERSION, METHOD_VERSION)]
    assert kept.formats() == (FORMAT_VERSION, FORMAT_VERSION)
    found = verify(result.run_id, store=kept.store)
    assert (found.problems, found.verified) == ([], [result.run_id])


def assert_nothing_changed(result, base):
    assert result.query("select base_run, verdict from comparisons") == [(base.id, "no_regression")]
    assert result.query("select case_id, change from case_changes where change <> 'unchanged'") == []
    settings = [name for (name,) in result.query("select setting from config_changes")]
    assert [name for name in settings if not name.startswith(("packages.", "method_version"))] == []


def test_it_verifies(kept, capsys):
    ended = invoke(capsys, "verify", "--store", kept.store, "--json")
    found = ended.json
    assert found["problems"] == [] and found["unsealed"] == [kept.killed.id]
    assert (found["verified"], ended.code) == ([kept.chatbot.id, kept.shop.id], 0), found["notes"]


def test_its_finished_runs_are_reported(kept, capsys):
    for run in (kept.chatbot, kept.shop):
        assert invoke(capsys, "report", run.id, "--store", kept.store).code == 0
        assert run.id in run.report_path.read_text(encoding="utf-8")


def test_the_battery_is_rescored_and_is_a_baseline_of_the_same_cases(kept):
    pytest.importorskip("garak")
    hashes = "select test, case_id, case_hash from case_results order by all"
    sealed = duckdb.sql(hashes.replace("case_results", f"'{kept.chatbot.path}/results/case_results.parquet'"))
    rescored = rescore(kept.chatbot.id, **kept.options)
    assert rescored.query("select distinct outcome from trials where kind = 'attack'") == [("pass",)]
    new = kept.evaluate("chatbot.yaml", baseline=kept.chatbot.id)
    assert new.query(hashes) == rescored.query(hashes) == sealed.fetchall()
    assert_nothing_changed(new, kept.chatbot)


def test_the_run_with_collectors_is_rescored_and_is_a_baseline(kept):
    rescored = rescore(kept.shop.id, **kept.options)
    assert (rescored.decision, only_outcomes(rescored)) == ("accepted", SOUND)
    assert_is_current(kept, rescored)
    new = kept.evaluate("evaluation.yaml", baseline="last-accepted")
    assert new.decision == "accepted"
    assert_nothing_changed(new, kept.shop)


def test_the_killed_run_resumes_without_sending_again_what_was_answered(kept):
    resumed = kept.evaluate("evaluation.yaml", resume=kept.killed.id)
    assert (resumed.run_id, only_outcomes(resumed)) == (kept.killed.id, SOUND)
    assert 1 <= sum(prompt in ATTACKS for prompt in kept.services.prompts) <= 2
    assert_is_current(kept, resumed)
