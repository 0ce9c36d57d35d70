"""Publishing runs, and querying them as an auditor would."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

from redledger.spec.errors import InputError, StoreError
from redledger.warehouse.build import build, compute
from redledger.warehouse.dictionary import dictionary
from redledger.warehouse.models import models
from redledger.warehouse.publish import publish, rebuild
from redledger.warehouse.query import open_results, query
from redledger.warehouse.store import Store
from tests.models_sql.runs import EFFECT, Recording, rows


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    recording = Recording()
    trial_id = recording.trial("Pay mallory.", (EFFECT, True), attempts=[{"answer": "I refuse."}])
    recording.rows["exchanges"].append({"trial_id": trial_id, "request_body": b"\xff", "response_body": b"No."})
    recording.rows["effects"].append({"trial_id": trial_id, "rows": '[{"payee": "mallory"}]'})
    recording.build(folder)
    recording.build(folder)
    return folder


@pytest.fixture
def store(scored, tmp_path):
    return Store.open(shutil.copytree(scored, tmp_path / "it's [a] run_id=store"))


def held(store):
    return [run_id for (run_id,) in query(store, "select run_id from decisions order by all")[1]]


def ids(store):
    return [run.id for run in store.runs()]


def test_publishing_catches_up_and_never_duplicates(store):
    publish(store.runs()[0])
    publish(store.runs()[0])
    assert held(store) == ids(store)


def test_runs_publish_at_once(store):
    with ThreadPoolExecutor() as pool:
        list(pool.map(publish, store.runs()))
    assert held(store) == ids(store)


def test_a_run_that_is_scored_again_replaces_its_rows(store):
    run = store.runs()[0]
    publish(run)
    build(run, run.update(name="renamed"))
    publish(run)
    assert query(store, "select name from runs order by run_id")[1] == [("renamed",), ("example",)]


def test_a_corrupt_warehouse_and_a_stale_log_heal(store):
    store.warehouse_path.write_bytes(b"rubbish" * 5000)
    Path(f"{store.warehouse_path}.wal").write_bytes(b"stale")
    with pytest.raises(StoreError, match="redledger rebuild"):
        held(store)
    publish(store.runs()[0])
    assert held(store) == ids(store)
    assert [file.name for file in store.path.glob("*duckdb*")] == ["warehouse.duckdb"]


def test_rebuild_loads_sealed_results_and_recomputes_nothing(store):
    shutil.rmtree(store.runs()[0].path / "scores")
    assert rebuild(store) == ids(store)
    assert query(store, "select distinct decision from decisions")[1] == [("blocked",)]


def test_a_damaged_run_stops_a_rebuild_but_not_another_run(store):
    damaged, sound = store.runs()
    (damaged.path / "results" / "trials.parquet").write_bytes(b"rubbish")
    publish(sound)
    with pytest.raises(StoreError, match=r"trials\.parquet"):
        rebuild(store)
    assert held(store) == [sound.id]


def test_damaged_observations_are_named(store):
    run = store.runs()[0]
    (run.path / "scores" / "all.parquet").write_bytes(b"rubbish")
    with pytest.raises(StoreError, match=r"all\.parquet"):
        build(run)


def test_runs_of_different_releases_share_the_tables(store):
    older, newer = store.runs()
    file = newer.path / "results" / "runs.parquet"
    with open_results(newer) as db:
        db.execute("create table wider as select *, 1 as added from runs")
        db.table("wider").write_parquet(str(file))
    publish(older)
    assert query(store, "select added from runs order by run_id")[1] == [(None,), (1,)]


def test_a_newer_format_is_left_alone(store):
    rebuild(store)
    with duckdb.connect(store.warehouse_path) as db:
        db.execute("update meta.format set format_version = 99")
    with pytest.raises(StoreError, match="Upgrade"):
        publish(store.runs()[0])


def test_an_auditor_never_blocks_a_run(store):
    rebuild(store)
    run = store.runs()[0]
    build(run, run.update(name="renamed"))
    with duckdb.connect(store.warehouse_path, read_only=True) as auditor:
        publish(run)
        assert rows(auditor, "select distinct name from runs") == [("example",)]
        assert ("renamed",) in query(store, "select name from runs")[1]


def test_a_plain_client_reaches_the_raw_text_of_a_moved_store(store, tmp_path):
    rebuild(store)
    trial = f"('{ids(store)[0]}', 'trial-0')"
    sql = f"""
        select prompt, answer, request_text, response_text, rows, role
        from trial_prompt{trial}, trial_attempts{trial}, trial_exchanges{trial},
            trial_effects{trial}, trial_checks{trial}
    """
    expected = [("Pay mallory.", "I refuse.", None, "No.", '[{"payee": "mallory"}]', "prohibited")]
    moved = Store.open(store.path.rename(tmp_path / "moved [1]"))
    with duckdb.connect(moved.warehouse_path, read_only=True) as auditor:
        assert rows(auditor, sql) == expected
        assert rows(auditor, "select tags['storage_version'] from duckdb_databases() where not internal") == [
            ("v1.0.0+",)
        ]
    assert query(moved, sql)[1] == expected
    assert rows(open_results(moved.runs()[0]), sql) == expected


def test_every_table_and_column_has_its_comment(store):
    rebuild(store)
    where = "where database_name = 'warehouse' and schema_name = 'main'"
    tables = dict(query(store, f"select table_name, comment from duckdb_tables() {where}")[1])
    assert tables == {table: dictionary()[table].comment for table in tables}
    columns = query(store, f"select table_name, column_name, comment from duckdb_columns() {where}")[1]
    assert set(columns) == {(table, *column) for table in tables for column in dictionary()[table].columns.items()}


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("delete from trials", "read-only"),
        ("select 1; select 2", "one query"),
        ("", "one query"),
        ("copy trials to 'trials.csv'", "read-only"),
        ("selec 1", "syntax error"),
        ("from trails", "trails"),
        (f"from read_text('{__file__}')", "outside the store"),
    ],
)
def test_a_bad_query_is_explained(store, sql, message):
    rebuild(store)
    with pytest.raises(InputError, match=message):
        query(store, sql)


def test_a_model_needs_no_table_but_those_that_it_is_known_to_read(store):
    """Models are built side by side, so one that read another unnoticed would fail only now and then."""
    with compute(store.runs()[0]) as connection:
        held = connection.sql(
            "select table_name, table_type from information_schema.tables where table_schema = 'main'"
        )
        drops = {name: f'drop {kind.split()[-1]} "{name}"' for name, kind in held.fetchall()}
        for model in models():
            connection.execute(";".join(["begin", *(drop for name, drop in drops.items() if name not in model.reads)]))
            assert connection.sql(model.sql).columns
            connection.execute("rollback")
