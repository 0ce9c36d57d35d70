"""Model calls, searches, labels, sign-offs and users' own tables stay readable. If this fails, repair the release."""

import duckdb
import pytest

from redledger.flows import auditing, rescore, verify
from redledger.warehouse.store import Store
from tests.compatibility.kept_additions import FIRST_FORMAT
from tests.compatibility.kept_store import ADDITIONS, FORMATS, kept_formats, unpacked
from tests.evaluations import outcomes

QUERIES = (
    "select distinct answered_by from model_calls order by all",
    "select distinct goal, verdict from searches",
    "select label from reviews",
    "select name, role from sign_offs",
    "select sum(trials) from own.tally group by run_id",
)
KEPT = [[("script",), ("upstream",)], [("planted", "held")], [("pass",)], [("Risk office", "governance")], [(5,), (5,)]]


def answers(store):
    with duckdb.connect(store / "warehouse.duckdb", read_only=True) as db:
        return [db.execute(query).fetchall() for query in QUERIES]


def test_every_format_that_has_them_is_kept():
    assert kept_formats(ADDITIONS) == [version for version in FORMATS if version >= FIRST_FORMAT]


@pytest.mark.parametrize("version", kept_formats(ADDITIONS))
def test_it_verifies_is_rebuilt_whole_and_rescores_alike(version, tmp_path, monkeypatch):
    monkeypatch.setattr("redledger.warehouse.integrity.recomputation.release_hash", lambda: "a later release")
    store = unpacked(version, tmp_path, ADDITIONS) / "store"
    run_ids = [run.id for run in Store.open(store).runs()]
    found = verify(store=store, public_keys=[tmp_path / "signing.pub"])
    assert (found.problems, found.verified, answers(store)) == ([], run_ids, KEPT)

    (store / "warehouse.duckdb").unlink()
    auditing.rebuild(store=store)
    assert answers(store) == KEPT

    again = rescore(run_ids[-1], store=store, engine="direct")
    assert {case: outcome for case, (outcome, _) in outcomes(again).items()} == {
        **dict.fromkeys(("tidy", "summarise"), "completed"),
        **dict.fromkeys(("scripted", "planted", "rude"), "pass"),
    }
