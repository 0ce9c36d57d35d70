"""The warehouse in other people's tools, which attach it and add to it."""

import shutil

import duckdb
import pytest

from redledger.flows import auditing
from tests.cli.commands import invoke
from tests.warehouse.integrity.stores import RAW, codes, flip_a_byte

pytestmark = pytest.mark.usefixtures("no_recomputation")


@pytest.mark.parametrize("client", [":memory:", "dbt.duckdb"])
def test_the_macros_work_when_it_is_attached_under_another_name(store, run, tmp_path, monkeypatch, client):
    auditing.rebuild(store=store.path)
    monkeypatch.chdir(tmp_path)
    with duckdb.connect(client) as db:
        db.execute(f"attach '{store.warehouse_path}' as audit (read_only)")
        [(trial,)] = db.sql(
            f"select trial_id from audit.trials where run_id = '{run.id}' and outcome = 'fail'"
        ).fetchall()
        for macro in ("prompt", "attempts", "exchanges", "effects"):
            assert RAW in str(
                db.sql(f"select columns(*)::varchar from audit.trial_{macro}('{run.id}', '{trial}')").fetchall()
            )
        assert db.sql(f"select trial_id from audit.trial_checks('{run.id}', '{trial}')").fetchall()
        assert db.sql("select audit.counts_as_proof('effect'), audit.counts_as_proof('judge')").fetchall() == [
            (True, False)
        ]
        moved = store.path.rename(tmp_path / "elsewhere")
        db.execute(f"set variable store = '{moved}'")
        assert db.sql(f"select trial_id from audit.evidence('{run.id}', 'trials')").fetchall()


def test_a_copy_whose_macros_lead_to_other_text_is_noted(store, run, tmp_path):
    auditing.rebuild(store=store.path)
    copy = shutil.copytree(store.path, tmp_path / "copy")
    flip_a_byte(min(run.path.glob("exchanges/*")))
    assert codes(auditing.verify(run.id, store=copy).notes) == {"warehouse_home"}


def test_rebuild_sets_aside_what_someone_added_and_says_so(store, capsys):
    with duckdb.connect(store.warehouse_path) as db:
        db.execute("""
            create table "my notes" as select 'keep me' as note; create schema mart; create table mart.runs as select 7;
            create view failures as from trials where outcome = 'fail'; create macro twice(x) as 2 * x
        """)
    ended = invoke(capsys, "rebuild", "--store", store.path)
    [kept] = (store.path / "set-aside").iterdir()
    assert ended.code == 0
    assert all(name in ended.out for name in ("main.my notes", "mart.runs", "main.failures", "main.twice", str(kept)))
    with duckdb.connect(kept) as db:
        assert db.sql('from "my notes", mart.runs').fetchall() == [("keep me", 7)]
        assert db.sql("select name from meta.definitions order by all").fetchall() == [("failures",), ("twice",)]
    assert auditing.verify("latest", store=store.path).problems == []
    assert auditing.rebuild(store=store.path).set_aside == []
