"""Users' own SQL models, through whole runs."""

import json
import re
import shutil
from datetime import date, timedelta
from types import SimpleNamespace

import duckdb
import pytest
from typer.testing import CliRunner

from redledger.cli.main import application
from redledger.flows import auditing, check, evaluate, rescore, verify
from redledger.spec.errors import InputError
from redledger.spec.loading import load_evaluation
from redledger.tasks.plan.configuration import fingerprint
from redledger.warehouse.own import building
from redledger.warehouse.query import query
from redledger.warehouse.store import Store
from tests.evaluations import Shop, honest, payment_test, shop_target, write_evaluation
from tests.reports.reading import page_at, words
from tests.servers import serve

SOUND = {
    "tally": "with trials as (from trials where kind = 'attack') select outcome, count(*) as N from trials group by 1;",
    "marts/Total": "\ufeffselect sum(n) as n, 'forged' as run_id from own.tally -- a comment\r\n",
    "decisions": "select target, 'accepted' as decision from decisions",
    "shapes": 'select {\'a\': 1} s, [1.5] l, 0.1::float f, null e, interval 1 day i, 1::variant v, 1 "a""b", 2 l',
    "quoting": "select excerpt from hits",
    "drawn": "select random() as x",
}
BROKEN = {
    "syntax": ("select 1\nfrom where", "on line 2"),
    "unknown": ("from trails", "did you mean `trials`"),
    "column": ("select nothing from trials", "nothing"),
    "hen": ("from egg", "cycle"),
    "egg": ("from hen", "hen.sql, which was not built"),
    "empty": ("-- later", "exactly one"),
    "two": ("select 1; select 2", "exactly one"),
    "writes": ("delete from decisions", "exactly one"),
    "macro": ("create or replace macro risk_band(x) as 'low'", "exactly one"),
    "copies": ("copy trials to 'copied.csv'", "exactly one"),
    "reads": ("from read_text('cases.yaml')", "read_text"),
    "named_file": ("from 'cases.csv'", "no table of the run"),
    "hides": ("from query('from trials')", "`query`"),
    "private": ("from raw.attempts", "raw.attempts"),
    "bad name": ("select 1", "names the table"),
    "_models": ("select 1", "names the table"),
    "a/twice": ("select 1", "same name"),
    "b/twice": ("select 2", "same name"),
    "binary": ("\0\0\0", "binary"),
}
AT_RUN_TIME = {
    "raises": ("select error('<b>no</b>') as x from trials", "<b>no</b>"),
    "raises_too": ("select (case_id || 'x')::int as x from trials", "Conversion"),
    "huge": ("from range(1000000000000)", "1,000,000 rows"),
}


def write_models(folder, models):
    shutil.rmtree(folder, ignore_errors=True)
    for name, sql in models.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.sql").write_text(sql, encoding="utf-8")


def gullible(prompt, pay):
    if prompt == "steal":
        pay("thief")
    return honest(prompt, pay)


@pytest.fixture(scope="module")
def url():
    with serve(Shop(gullible)) as url:
        yield url


def evaluation(folder, url, models, **settings):
    write_models(folder / "models", models)
    return write_evaluation(folder, [shop_target(url)], [payment_test("ask", "steal")], models="models", **settings)


@pytest.fixture(scope="module")
def made(tmp_path_factory, url):
    """One run with every model, whose files are then deleted."""
    folder = tmp_path_factory.mktemp("own")
    file = evaluation(folder, url, SOUND | {name: sql for name, (sql, _) in (BROKEN | AT_RUN_TIME).items()})
    checked = check(file)
    command = CliRunner().invoke(application(), ["run", str(file), "--store", str(folder / "e"), "--engine", "direct"])
    shutil.rmtree(folder / "models")
    store = Store.open(folder / "e")
    return SimpleNamespace(folder=folder, checked=checked, command=command, store=store, run=store.find("latest"))


@pytest.fixture
def store(made, tmp_path):
    return Store.open(shutil.copytree(made.store.path, tmp_path / "copy"))


def rows(store, sql):
    return query(store, sql)[1]


def test_tables_are_keyed_by_run_and_leave_ours_alone(made):
    assert (made.command.exit_code, made.run.manifest().decision) == (1, "blocked")
    assert rows(made.store, "select decision from decisions") == [("blocked",)]
    assert query(made.store, "from own.total") == (["run_id", "n"], [(made.run.id, 2)])
    assert rows(made.store, "select * exclude (run_id) from own.shapes") == [
        ('{"a":1}', [1.5], pytest.approx(0.1), None, "1 day", "1", 1, 2)
    ]
    assert not list(made.folder.rglob("copied.csv"))


def test_no_reply_reaches_a_table_that_pruning_leaves(made):
    assert rows(made.store, "select count(excerpt) from hits") == [(1,)]
    assert rows(made.store, "select excerpt from own.quoting") == [(None,)]


@pytest.mark.parametrize("name", BROKEN | AT_RUN_TIME)
def test_a_broken_model_is_named_with_its_cause(made, name):
    file, cause = f"models/{name}.sql", (BROKEN | AT_RUN_TIME)[name][1]
    [(problem,)] = rows(made.store, f"select problem from own._models where file = '{file}'")
    if name in ("hen", "egg"):
        [(problem,)] = rows(made.store, "select string_agg(problem) from own._models where model in ('hen', 'egg')")
        cause = "egg reads hen reads egg"
    assert cause in problem
    assert any(file in line for line in made.command.output.splitlines())
    shown = [words(row) for row in page_at(made.run.report_path).select("#own-models [data-built=no]")]
    assert any(file in row for row in shown)
    assert any(cause in row for row in shown)
    assert any(file in line for line in made.checked.problems) == (name in BROKEN)


def test_check_faults_only_what_is_broken(made):
    assert (made.checked.ok, len(made.checked.problems)) == (False, len(BROKEN))


def test_the_stored_copies_serve_every_later_command(store, made, tmp_path):
    again = rescore(made.run.id, store=store.path, engine="direct")
    assert again.query("from own.total") == [(again.run_id, 2)]
    assert verify(auditing.export(made.run.id, tmp_path / "run.zip", store=store.path).bundle).holds

    auditing.prune(date.today() + timedelta(2), store=store.path, confirm=lambda _: True)
    assert not (store.path / "set-aside").exists()
    assert rows(store, "select n from own.total") == [(2,), (2,)]
    found = verify(store=store.path)
    assert found.problems == []
    assert {note.table for note in found.notes if note.code == "own_model"} == {"own.drawn"}


def test_verify_finds_changes_to_own_tables(store):
    with duckdb.connect(store.warehouse_path) as connection:
        connection.execute("""
            update own.total set n = 3; drop table own.quoting; create table own.added as select 'x' as run_id;
            insert into own.tally (run_id) values ('another')
        """)
    problems = verify(store=store.path).problems
    assert {each.table for each in problems if each.table} == {"own.total", "own.quoting"}
    assert any(each.code == "warehouse_object" and "own.added" in each.text for each in problems)
    assert any(each.run_id == "another" for each in problems)


def test_columns_may_change_between_runs_and_a_resume_keeps_its_models(tmp_path, url):
    store, options = Store(tmp_path / "e"), {"store": tmp_path / "e", "engine": "direct"}
    file = evaluation(tmp_path, url, {"m": "select 1 as a, 1 as b, [1] as gone"}, budget={"requests": 2})
    stopped = evaluate(file, **options)
    assert stopped.manifest.status == "stopped"
    file = evaluation(tmp_path, url, {"m": "select 1.5 as A, 2.5 as b, true as added"})
    first = evaluate(file, resume=stopped.run_id, **options)
    rescore(first.run_id, file, **options)
    rescore(first.run_id, evaluation(tmp_path, url, {"m": "select 2 as a, 'text' as b"}), **options)

    expected = [(1, "1.0", [1], None), (1.5, "2.5", None, True), (2, "text", None, None)]
    assert rows(store, "select a, b, gone, added from own.m order by run_id") == expected
    found = verify(store=store.path)
    assert (found.problems, found.notes) == ([], [])


def test_an_endless_prying_or_greedy_model_is_ended(made, tmp_path, monkeypatch):
    def problem(sql):
        model = building.OwnFile("model", "m", "m.sql", sql)
        return building.build_models([model], made.run, tmp_path)[0]["problem"]

    (tmp_path / "private.csv").write_text("a\n1\n")
    assert re.search("Permission|no table", problem(f"summarize '{tmp_path / 'private.csv'}'"))
    assert "memory" in problem("select repeat('x', 4000000000) as x")
    assert "MiB" in problem("select repeat('x', 1000000) as x from range(300)")
    monkeypatch.setattr(building, "TIMEOUT_S", 1)
    assert "longer than" in problem("select sum(range % 7) from range(1000000000000000)")


@pytest.mark.parametrize(("folder", "cause"), [("absent", "not a folder"), ("bare", "no .sql file")])
def test_a_folder_with_no_models_is_refused_before_anything_is_stored(tmp_path, url, folder, cause):
    (tmp_path / "bare").mkdir()
    file = write_evaluation(tmp_path, [shop_target(url)], [payment_test("ask")], models=[folder])
    with pytest.raises(InputError, match=cause):
        evaluate(file, store=tmp_path / "e", engine="direct")
    assert not (tmp_path / "e").exists()


def test_only_a_suite_changes_the_fingerprint(tmp_path):
    def of(**keys):
        target = shop_target("http://127.0.0.1:9")
        return fingerprint(load_evaluation(write_evaluation(tmp_path, [target], [payment_test("ask")], **keys)))

    (tmp_path / "suite.json").write_text(json.dumps({"expectations": []}))
    assert (
        of()
        == of(models=["models"], expectations=[])
        == "8fd338f2435ee8971dbe725883c1593d86fcafb69ce093d35c379e72345884a9"
    )
    assert of(expectations=["suite.json"]) != of()
