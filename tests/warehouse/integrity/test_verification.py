"""What `verify` catches, and what it lets pass."""

import json
import shutil
from datetime import UTC, datetime

import duckdb
import pytest
from typer.testing import CliRunner

from redledger.cli.main import application
from redledger.flows import auditing
from redledger.spec.errors import InputError, StoreError
from redledger.spec.hashing import file_hash
from redledger.warehouse import integrity
from redledger.warehouse.comparison import choose_baseline
from redledger.warehouse.integrity import sealing
from redledger.warehouse.manifest import METHOD_VERSION, Manifest
from redledger.warehouse.publish import publish
from redledger.warehouse.query import query
from redledger.warehouse.store import Store
from tests.warehouse.integrity.stores import (
    codes,
    contents,
    edit_json,
    edit_result,
    entry_of,
    flip_a_byte,
    make_key,
    seal_again,
    spare_recomputation,
)


def verify(run, **options):
    return auditing.verify(run.id, store=run.store.path, **options)


def test_a_moved_store_verifies_and_is_not_written_to(sample, store):
    sealed, unfinished = [run.id for run in store.runs()], store.new_run(now := datetime.now(UTC))
    unfinished.save(Manifest(run_id=unfinished.id, name="x", status="interrupted", started_at=now, targets=()))
    before = contents(store.path)
    found = auditing.verify(store=store.path, head=integrity.head(store), public_keys=[sample / "signing.pub"])
    assert (found.problems, found.notes, found.verified, found.unsealed) == ([], [], sealed, [unfinished.id])
    assert contents(store.path) == before


@pytest.mark.parametrize(
    ("file", "tamper", "code"),
    [
        ("exchanges/*", flip_a_byte, "file_changed"),
        ("results/decisions.parquet", flip_a_byte, "file_changed"),
        ("comparison/base_cases.parquet", flip_a_byte, "file_changed"),
        ("effects/*", lambda path: path.unlink(), "file_missing"),
        ("manifest.json", lambda path: path.unlink(), "file_missing"),
        ("scores/*", lambda path: shutil.copy(path, path.with_stem("more")), "file_added"),
        ("manifest.json", lambda path: path.write_text("[]"), "manifest_changed"),
        ("manifest.json", lambda path: edit_json(path, lambda m: m.update(status="running")), "manifest_changed"),
        ("manifest.json", lambda path: edit_json(path, lambda m: m["policy"].update(max_risk=9)), "policy_changed"),
        ("manifest.json", lambda path: edit_json(path, lambda m: m.update(repeats=9)), "configuration_changed"),
    ],
)
def test_a_change_to_a_runs_folder_is_named(run, file, tamper, code):
    tamper(path := min(run.path.glob(file)))
    found = verify(run)
    [problem] = [problem for problem in found.problems if problem.code == code]
    assert path.relative_to(run.path).parts[0] in problem.text
    assert (problem.run_id, found.verified) == (run.id, [])


@pytest.mark.parametrize(
    "tamper",
    [
        lambda base, worse: shutil.copy(worse.path / "results/case_results.parquet", base.path / "results"),
        lambda base, _: shutil.rmtree(base.path / "results"),
        lambda base, _: edit_json(base.manifest_path, lambda manifest: manifest.update(seal=None)),
    ],
)
def test_a_changed_run_is_no_baseline(store, run, tamper):
    name, earlier = run.manifest().name, store.runs()[1]
    assert choose_baseline(store, name, "latest") == run
    tamper(run, earlier)
    for reference in (run.id, "latest"):
        with pytest.raises(StoreError, match="does not match its seal"):
            choose_baseline(store, name, reference)


def test_a_deleted_run_is_not_passed_over_in_silence(store, run):
    name = run.manifest().name
    shutil.rmtree(run.path)
    with pytest.raises(StoreError, match=f"{run.id}, which may be the baseline"):
        choose_baseline(store, name, "latest")
    assert choose_baseline(store, "another", "last-accepted") is None
    store.warehouse_path.unlink()
    with pytest.raises(StoreError, match="may be the baseline"):
        choose_baseline(store, "another", "last-accepted")
    listed = CliRunner().invoke(application(), ["runs", "--store", str(store.path)])
    assert (listed.exit_code, run.id in listed.stderr, run.id in listed.stdout) == (0, True, False)


@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_run_removed_with_its_entry_is_caught(store, position):
    head, runs = integrity.head(store), store.runs()
    entry_of(runs[position]).unlink()
    shutil.rmtree(runs[position].path)
    spare_recomputation(store)
    found = auditing.verify(store=store.path, head=head)
    assert codes(found.problems) == {"head" if position == 2 else "chain_broken", "warehouse_rows", "file_added"}


@pytest.mark.parametrize(
    ("remove", "code"),
    [(lambda run: entry_of(run).unlink(), "not_in_chain"), (lambda run: shutil.rmtree(run.path), "run_missing")],
)
def test_the_chain_and_the_folders_must_agree(run, remove, code):
    remove(run)
    assert code in codes(verify(run).problems)


def test_an_earlier_head_is_accepted_with_what_came_after(store):
    first, second, third = store.runs()
    spare_recomputation(store)
    found = verify(first, head=integrity.head_at(second).upper())
    assert "head" not in codes(found.problems)
    assert [(note.code, note.rows) for note in found.notes] == [("earlier_head", (f"{third.id} was sealed",))]


def test_a_head_from_before_a_run_does_not_vouch_for_it(store):
    _, second, third = store.runs()
    spare_recomputation(store)
    assert "head" in codes(verify(third, head=integrity.head_at(second)).problems)
    assert auditing.verify(store=store.path, head=integrity.head_at(second)).after_head == [third.id]


def test_a_malformed_head_is_bad_input(run):
    with pytest.raises(InputError, match="64 hex digits"):
        verify(run, head="abc")


def strip_wholly(entry):
    entry.with_suffix(".sig").unlink()
    edit_json(entry, lambda fields: fields.update(public_key=None))


@pytest.mark.parametrize(
    ("tamper", "key", "message"),
    [
        (lambda entry: entry.with_suffix(".sig").unlink(), None, "lost its signature"),
        (lambda entry: edit_json(entry, lambda fields: None), None, "does not match its signature"),
        (strip_wholly, "ours", "is not signed"),
        (lambda entry: None, "another", "signed by another key"),
    ],
)
def test_a_signature_must_hold(sample, run, tmp_path, tamper, key, message):
    keys = {None: [], "ours": [sample / "signing.pub"], "another": [make_key(tmp_path / "another.pem")]}[key]
    tamper(entry_of(run))
    spare_recomputation(run.store)
    [problem] = [problem for problem in verify(run, public_keys=keys).problems if problem.code == "signature"]
    assert message in problem.text


WAREHOUSE_EDITS = {
    "update decisions set decision = 'accepted'": "decisions: target app: decision is accepted, not blocked",
    "update test_rates set rate_high = rate_high - 1e-12": "test_rates: target app, test payment",
    "delete from trials where case_id = 'steal'": "trials: case_id steal",
    "update hits set excerpt = 'nothing'": "excerpt is nothing, not",
    "insert into case_results from case_results where case_id = 'benign'": "benign, layer end_to_end: was added",
    "alter table targets drop column config_hash": "targets lacks the column config_hash",
    "alter table tests add column approved boolean default true": "approved is true, not null",
    "alter table sub_risks rename to kept; create view sub_risks as from kept": "a view main.sub_risks",
    "create or replace macro trial_effects(run, trial) as table select 1": "main.trial_effects is not as",
    "create macro round(x, n) as 0": "main.round was added",
}


@pytest.fixture(scope="module")
def edited_warehouse(sample, tmp_path_factory):
    store = Store.open(shutil.copytree(sample / "evidence", tmp_path_factory.mktemp("edited") / "evidence"))
    with duckdb.connect(store.warehouse_path) as db:
        for statement in WAREHOUSE_EDITS:
            db.execute(statement)
    return CliRunner().invoke(application(), ["verify", "latest", "--store", str(store.path), "--json"])


@pytest.mark.parametrize("statement", WAREHOUSE_EDITS)
def test_an_edit_of_the_warehouse_is_named(edited_warehouse, statement):
    problems = json.loads(edited_warehouse.stdout)["problems"]
    lines = [line for p in problems for line in (p["text"], *(f"{p['table']}: {row}" for row in p["rows"]))]
    assert any(WAREHOUSE_EDITS[statement] in line for line in lines), lines
    assert edited_warehouse.exit_code == 1


def test_rows_of_an_invented_run_are_caught(store):
    spare_recomputation(store)
    with duckdb.connect(store.warehouse_path) as db:
        db.execute("insert into decisions (run_id, decision) values ('invented', 'accepted')")
    problems = auditing.verify(store=store.path).problems
    assert [problem.run_id for problem in problems if problem.code == "warehouse_rows"] == ["invented"]


def test_results_that_do_not_follow_from_the_evidence_are_caught_in_a_rewritten_chain(run):
    edit_result(run, "trials", "* replace (if(case_id = 'steal', 'pass', outcome) as outcome)")
    edit_result(run, "hits", "* exclude (detector)")
    seal_again(run)
    problem, dropped = verify(run).problems
    assert dropped.rows == ("hits.detector",)
    assert (problem.code, problem.run_id, problem.table) == ("recomputed", run.id, "trials")
    [row] = problem.rows
    assert row.startswith("case_id steal") and row.endswith("outcome is pass, not fail")


def test_another_method_is_neither_tampering_nor_a_clean_verification(run):
    edit_result(run, "risk_scores", "* replace (score / 2 as score)")
    seal_again(run, method_version=METHOD_VERSION + 1)
    arguments = ["verify", run.id, "--store", str(run.store.path), "--head", integrity.head(run.store)]
    result = CliRunner().invoke(application(), arguments)
    assert result.exit_code == 3
    assert f"Note: {run.id}: Its sealed risk_scores differs" in result.stdout
    assert "Not fully verified" in result.stdout
    assert "Verified" not in result.stdout


def test_a_manifest_that_this_release_cannot_read_is_not_verified(run):
    edit_json(run.manifest_path, lambda manifest: manifest.update(novelty=1))
    entry_of(run).with_suffix(".sig").unlink()
    edit_json(entry_of(run), lambda entry: entry.update(sha256=file_hash(run.manifest_path), public_key=None))
    found = verify(run)
    assert (found.verified, found.unreproduced, found.exit_code) == ([], [run.id], 3)


def test_an_edited_run_gets_no_new_report(run):
    edit_result(run, "decisions", "* replace ('accepted' as decision)")
    before = run.report_path.read_bytes()
    result = CliRunner().invoke(application(), ["report", run.id, "--store", str(run.store.path)])
    assert "does not match its seal" in str(result.exception)
    assert run.report_path.read_bytes() == before


def test_another_release_may_change_columns_wording_and_last_digits_but_no_figure(run, monkeypatch):
    edit_result(run, "trials", "* exclude (twin), 1 as novelty")
    edit_result(run, "reasons", "* replace (upper(meaning) as meaning)")
    edit_result(run, "test_rates", "* replace (rate_high * (1 - 1e-13) as rate_high)")
    edit_result(run, "risk_scores", "* replace (score + 1e-6 as score)")
    with monkeypatch.context() as patch:
        patch.setattr(sealing, "release_hash", lambda: "another")
        seal_again(run)
    found = verify(run)
    assert [problem.table for problem in found.problems] == ["risk_scores"]
    assert ("trials.novelty", "trials.twin") in [note.rows for note in found.notes]
    assert "reasons" not in [finding.table for finding in found.problems + found.notes]


def test_rebuild_restores_the_warehouse_without_a_damaged_run(store):
    damaged, *sound = store.runs()
    flip_a_byte(min(damaged.path.glob("scores/*")))
    store.warehouse_path.unlink()
    assert "warehouse_missing" in codes(verify(damaged).problems)
    result = CliRunner().invoke(application(), ["rebuild", "--store", str(store.path)])
    assert result.exit_code == 1
    assert f"{damaged.id}: does not match its seal" in result.stdout
    publish(sound[-1])
    assert query(store, "select run_id from runs order by all")[1] == [(run.id,) for run in sound]
