"""Deleting raw text, and verifying what is left."""

import json
import os
import shutil
from datetime import UTC, date, datetime

import duckdb
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from redledger.cli.main import application
from redledger.flows import auditing
from redledger.spec.errors import InputError, StoreError
from redledger.spec.hashing import file_hash
from redledger.warehouse import integrity
from redledger.warehouse.integrity import chain, pruning
from redledger.warehouse.integrity.history import History
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.query import query
from redledger.warehouse.store import Store
from tests.warehouse.integrity.stores import KEY, RAW, codes, contents, edit_json, flip_a_byte

FUTURE = date(2999, 1, 1)


@pytest.fixture(autouse=True)
def signing(sample, monkeypatch):
    monkeypatch.setenv(KEY, str(sample / "signing.pem"))


@pytest.fixture(scope="module")
def pruned(sample, tmp_path_factory):
    """The sample store, pruned by a command that finishes what a killed one began."""
    folder = tmp_path_factory.mktemp("pruned")
    store = Store.open(shutil.copytree(sample / "evidence", folder / "evidence"))
    run = store.runs()[-1]
    os.link(run.path / "trials" / "t0-00000.parquet", folder / "shared.parquet")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(KEY, str(sample / "signing.pem"))
        pruning.prune_files(run, FUTURE, History.read(store))
        # As if the kill came before these two took their places.
        for name in ("results/hits.parquet", "scores/t0-00000.parquet"):
            (run.path / name).rename(run.path / "pruning" / name)
            shutil.copy(sample / "evidence" / "runs" / run.id / name, run.path / name)
        shutil.copytree(store.path, folder / "killed")
        result = CliRunner().invoke(
            application(), ["prune", "--before", str(FUTURE), "--store", str(store.path)], "y\n"
        )
    assert result.exit_code == 0, result.output
    return store


def holders(store):
    """The files with any of the raw text, in their rows or their bytes."""
    found = set()
    for path, content in contents(store.path).items():
        rows = str(pq.ParquetFile(path).read().to_pylist()) if path.suffix == ".parquet" else ""
        if RAW.encode() in content or RAW in rows:
            found.add(path.relative_to(store.path).as_posix())
    with duckdb.connect(store.warehouse_path, read_only=True) as db:
        tables = [name for (name,) in db.execute("show tables").fetchall()]
        return found | {f"table {name}" for name in tables if RAW in str(db.table(name).to_arrow_table().to_pylist())}


def test_no_raw_text_is_left_anywhere(store, run, pruned):
    assert {"table hits", "table trials", "table decision_reasons", f"reports/{run.id}.html"} <= holders(store)
    assert holders(pruned) == set()
    assert all(integrity.is_pruned(run) and run.report_path.exists() for run in pruned.runs())


def test_outcomes_and_schemas_stay(store, run, pruned):
    for sql in ("from decisions", "select * exclude (detail) from trials", "select * exclude (excerpt) from hits"):
        assert query(pruned, f"{sql} order by all") == query(store, f"{sql} order by all")
    for path in run.path.glob("*/*.parquet"):
        before, after = pq.read_schema(path), pq.read_schema(pruned.path / path.relative_to(store.path))
        assert (after.names, after.types) == (before.names, before.types)


def test_a_file_that_another_run_shares_is_not_edited(pruned):
    assert RAW in str(pq.read_table(pruned.path.parent / "shared.parquet")["prompt"])


def test_a_pruned_run_verifies_against_the_head_from_before(sample, store, pruned):
    options = {"head": integrity.head(store), "public_keys": [sample / "signing.pub"]}
    found = auditing.verify("latest", store=pruned.path, **options)
    assert (found.problems, codes(found.notes)) == ([], {"pruned", "earlier_head"})


def test_a_killed_pruning_raises_no_alarm(pruned):
    found = auditing.verify("latest", store=pruned.path.parent / "killed")
    assert (found.problems, codes(found.notes)) == ([], {"pruning_unfinished"})


def test_pruning_again_does_nothing(pruned):
    head = integrity.head(pruned)
    again = auditing.prune(FUTURE, store=pruned.path, confirm=lambda plan: True)
    assert (again.plan.runs, again.head) == ([], head)


@pytest.mark.parametrize(
    "name", ["attempts/t0-00000*", "results/hits.parquet", "results/decisions.parquet", "pruned.json"]
)
def test_tampering_is_still_caught(pruned, tmp_path, name):
    store = Store.open(shutil.copytree(pruned.path, tmp_path / "copy"))
    flip_a_byte(min(store.runs()[-1].path.glob(name)))
    assert "file_changed" in codes(auditing.verify("latest", store=store.path).problems)


def test_a_forged_pruning_cannot_replace_a_result(store, run):
    flip_a_byte(file := run.path / "results" / "decisions.parquet")
    (run.path / "pruned.json").write_text(json.dumps({"files": {"results/decisions.parquet": file_hash(file)}}))
    chain.append(run, "pruned", run.path / "pruned.json")
    assert "which pruning never does" in auditing.verify(run.id, store=store.path).problems[0].text


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_nothing_is_deleted_without_a_yes(store, answer):
    before = contents(store.path)
    result = CliRunner().invoke(application(), ["prune", "--before", str(FUTURE), "--store", str(store.path)], answer)
    assert result.exit_code != 0
    assert answer or isinstance(result.exception, InputError)
    assert contents(store.path) == before


def test_the_plan_names_what_keeps_its_text(store):
    damaged, parent, other = store.runs()
    edit_json(damaged.manifest_path, lambda fields: fields.update(name="edited"))
    stopped, derived = store.new_run(datetime.now(UTC)), store.new_run(later := datetime(2999, 1, 1, tzinfo=UTC))
    stopped.save(Manifest(run_id=stopped.id, name="x", status="stopped", started_at=datetime.now(UTC), targets=()))
    derived.save(Manifest(run_id=derived.id, name="x", started_at=later, targets=(), parent=parent.id))
    (draft := store.path / ".draft-killed").mkdir()
    plan = auditing.prune(FUTURE, store=store.path, confirm=lambda plan: False).plan
    assert (plan.runs, plan.unsealed, plan.still_held) == (
        [parent.id, other.id],
        [stopped.id],
        {derived.id: [parent.id]},
    )
    assert plan.leftovers == [str(draft)]
    [reason] = plan.refused
    assert damaged.id in reason


def test_a_run_of_the_day_itself_is_kept(store):
    assert pruning.plan_pruning(store, store.runs()[0].manifest().finished_at.date()).runs == []


def test_a_signed_run_is_not_pruned_without_a_key(store, monkeypatch):
    monkeypatch.delenv(KEY)
    with pytest.raises(StoreError, match=KEY):
        auditing.prune(FUTURE, store=store.path, confirm=lambda plan: True)
