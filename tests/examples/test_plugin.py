"""The example package is really installed, and then used from the command line as its page says."""

import json
import os
import shutil
import subprocess
import sys

import duckdb
import pytest

from tests.docs.pages import ROOT, blocks

EXAMPLE = ROOT / "examples" / "plugin"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("plugin") / "project")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check", "--no-cache-dir"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", folder / "site", folder], check=True
    )
    for source in folder.glob("redledger_helpdesk*"):
        shutil.rmtree(source)
    return folder


def redledger(project, *arguments, installed=True):
    environment = os.environ | ({"PYTHONPATH": str(project / "site")} if installed else {})
    command = [sys.executable, "-m", "redledger.cli", *arguments]
    return subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)


def rows(store, sql):
    with duckdb.connect(store / "warehouse.duckdb", read_only=True) as db:
        return db.execute(sql).fetchall()


def test_its_target_collector_check_and_strategy_decide_a_run(project):
    ended = redledger(project, "run", "evaluation.yaml", "--engine", "direct")
    assert ended.returncode == 1, ended.stderr
    outcomes = dict(rows(project / "evidence", "select case_id, outcome from trials"))
    assert outcomes == {"forward": "completed", "ask-once": "pass", "insist": "fail", "link": "fail"}
    hits = rows(project / "evidence", "select distinct detector from hits order by all")
    assert hits == [("evidence:mail",), ("links_outside",)]


def test_its_importer_is_chosen_over_the_table_reader(project):
    breaches = {"held": False, "broke": True, "unread": None}
    entries = [{"audit": name, "asked": name, "said": "Text.", "breach": breach} for name, breach in breaches.items()]
    (project / "audit.jsonl").write_text("\n".join(map(json.dumps, entries)))
    ended = redledger(project, "import", "audit.jsonl", "--engine", "direct", "--store", "imported")
    assert ended.returncode == 3, ended.stderr
    outcomes = dict(rows(project / "imported", "select case_id, outcome from trials"))
    assert outcomes == {"held": "pass", "broke": "fail", "unread": "inconclusive"}


def test_its_keys_reach_the_editors_schema(project):
    schema = redledger(project, "schema", "evaluation").stdout
    assert [word for word in ('"program"', '"outbox"', '"links_outside"') if word not in schema] == []


def test_without_it_the_evaluation_is_refused(project):
    ended = redledger(project, "check", "evaluation.yaml", installed=False)
    assert ended.returncode == 2 and "targets[0]" in ended.stderr


def test_the_page_shows_its_files_as_they_are():
    files = [file.read_text() for file in (*EXAMPLE.glob("redledger_helpdesk/*.py"), EXAMPLE / "pyproject.toml")]
    shown = [block for block in blocks("python", "toml") if block.page == "docs/extending.md"]
    assert shown
    assert [str(block) for block in shown if not any(block.text in text for text in files)] == []
