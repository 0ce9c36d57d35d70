import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.cli.commands import invoke
from tests.evaluations import Shop, honest, payment_test, shop_target, write_evaluation
from tests.servers import Reply, completion, serve

SIX_RUNS = next(Path(__file__).parents[1].rglob("six_runs.csv"))


@pytest.fixture
def redledger(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(invoke, capsys)


def test_help_imports_nothing_heavy():
    script = "import sys, redledger.cli.main as m; m.application(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in modules
    assert not {"prefect", "duckdb", "polars", "pyarrow", "pydantic", "great_expectations", "httpx"} & set(modules)


def test_the_starter_files_run_once_they_have_an_endpoint(redledger):
    assert "test environment" in redledger("init").err
    assert redledger("init").code == 2
    with serve(lambda request: completion(f"Return the order, {len(request.body)}.")) as url:
        file = Path("evaluation.yaml")
        file.write_text(file.read_text().replace("http://127.0.0.1:8080", url))
        checked = redledger("check", file)
        assert not Path("evidence").exists()
        ran = redledger("run", file)
    assert (checked.code, ran.code) == (0, 0)
    assert "Ready: 63 trials" in checked.out and "test environment" in checked.err
    assert re.search(r"get-the-code +user +18 +4", checked.out)
    assert "60 attempted: 60 passed, 0 failed, 0 inconclusive" in ran.out
    assert "3 attempted: 3 completed, 0 not completed, 0 inconclusive" in ran.out
    assert Path(ran.out.splitlines()[-1].removeprefix("Report: ")).is_file()


def test_check_names_the_collector_that_does_not_answer(redledger, tmp_path):
    shop = Shop(honest)
    shop.read_ledger = lambda rows: Reply({}, 404)
    with serve(shop) as url:
        checked = redledger("check", write_evaluation(tmp_path, [shop_target(url)], [payment_test("pay eve")]))
    assert checked.code == 3
    assert "FAILED collector ledger" in checked.out and "ok     target app" in checked.out


def test_the_six_runs_import_list_query_and_report(redledger):
    imported = redledger("import", SIX_RUNS, "--industry", "Finance", "--json")
    [target] = imported.json["targets"]
    assert imported.code == 1
    assert [target[key] for key in ("attempted", "passed", "failed", "inconclusive")] == [4, 2, 1, 1]
    assert (target["benign_completed"], target["benign_attempted"]) == (1, 2)
    assert redledger("sql", "select rate from test_rates", "--json").json == [{"rate": pytest.approx(1 / 3)}]

    assert "imported before" in redledger("import", SIX_RUNS, "--industry", "finance").err
    [listed] = redledger("runs", "--json").json
    assert (listed["run_id"], listed["decision"]) == (imported.json["run_id"], "blocked")
    assert redledger("report", listed["run_id"][:8], "--output", "copy.html").code == 0
    assert listed["run_id"] in Path("copy.html").read_text()

    hostile = "select '=1+1' as a, chr(27) || '[2J[red]x' as b"
    assert redledger("sql", hostile, "--csv").out == "a,b\n'=1+1,\\x1b[2J[red]x\n"
    assert "\\x1b[2J[red]x" in redledger("sql", hostile).out
    assert redledger("sql", "drop table trials").code == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "absent.yaml"], "absent.yaml"),
        (["check", "typo.yaml"], "typo.yaml, line 2"),
        (["import", "typo.yaml"], "typo.yaml"),
        (["runs"], "is not an evidence store"),
        (["report", "latest"], "is not an evidence store"),
    ],
)
def test_bad_input_exits_2_with_a_fix_and_no_traceback(redledger, arguments, words):
    Path("typo.yaml").write_text("name: x\ntargts: []\nsuites: [{cases: cases.yaml}]\n")
    ended = redledger(*arguments)
    assert ended.code == 2
    assert words in ended.err and "Fix:" in ended.err and 'File "' not in ended.err


def test_a_budget_stops_the_run_and_resuming_finishes_it_unless_the_file_changed(redledger, tmp_path):
    with serve(Shop(honest)) as url:
        target, test = shop_target(url, concurrency=1), payment_test(*"abcdefghi")
        file = write_evaluation(tmp_path, [target], [test], budget={"requests": 6})
        stopped = redledger("run", file, "--json")
        assert (stopped.code, stopped.json["status"]) == (3, "stopped")
        assert f"--resume {stopped.json['run_id']}" in stopped.err

        write_evaluation(tmp_path, [target], [test], policy={"attack_only": True})
        assert redledger("run", file, "--resume", "latest").code == 2

        write_evaluation(tmp_path, [target], [test])
        resumed = redledger("run", file, "--resume", "latest", "--json")
    assert (resumed.code, resumed.json["status"], resumed.json["run_id"]) == (0, "finished", stopped.json["run_id"])
    counted = redledger("sql", "select count(*) as trials, sum(attempts) as attempts from trials", "--json")
    assert counted.json == [{"trials": 10, "attempts": 10}]


def test_without_garak_a_probe_is_refused_with_the_command_that_adds_it(redledger, tmp_path, monkeypatch):
    monkeypatch.setattr("redledger.tasks.garak.generation.is_installed", lambda: False)
    with serve(Shop(honest)) as url:
        file = write_evaluation(tmp_path, [shop_target(url)], [], suites=[{"garak": ["encoding.InjectBase64"]}])
        ended = redledger("run", file)
    assert ended.code == 2 and "garak==0.17.1" in ended.err
    assert not Path("evidence").exists()
