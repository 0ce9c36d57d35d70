from datetime import UTC, datetime, timedelta

import pytest

from redledger.reports.index import write_index
from redledger.spec.vocabulary import Decision
from redledger.warehouse.manifest import Manifest, TargetRecord
from redledger.warehouse.store import Store
from tests.reports.reading import page_at, words


@pytest.fixture
def store(tmp_path):
    return Store.open(tmp_path, create=True)


def add(store, name="nightly", status="finished", decision="accepted"):
    started = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(len(store.runs()))
    run = store.new_run(started)
    fields = {"name": name, "status": status, "started_at": started, "decisions": {"app": decision}}
    run.save(Manifest(run_id=run.id, targets=(TargetRecord(name="app", type="http"),), **fields))
    return run


def listed(store, section="runs"):
    return [words(row) for row in page_at(write_index(store)).select(f"#{section} tbody tr")]


def test_runs_are_listed_newest_first_with_links_to_their_reports(runs):
    index = runs[0].store.path / "reports" / "index.html"
    links = [index.parent / link["href"] for link in page_at(index).select("#runs td > a")]
    assert links == [run.report_path for run in reversed(runs)]


@pytest.mark.parametrize("status", ["running", "interrupted", "stopped"])
def test_an_unfinished_run_never_looks_finished(store, status):
    add(store, status=status)
    [row] = listed(store)
    assert "Unfinished" in row
    assert "Accepted" not in row
    assert "No report" in row


def test_the_newest_run_of_each_evaluation_comes_first_even_if_unfinished(store):
    add(store)
    add(store, name="weekly", decision="blocked")
    add(store, status="interrupted")
    nightly, weekly = listed(store, "newest")
    assert "Unfinished" in nightly
    assert "Blocked" in weekly


def test_a_rescore_shows_the_decision_that_it_changed(store):
    add(store).update(parent_decisions={"app": Decision.BLOCKED})
    assert "Accepted app Was blocked" in listed(store)[0]


def test_a_damaged_manifest_hides_no_run(store):
    add(store).manifest_path.write_text("{")
    add(store)
    assert ["Unreadable" in row for row in listed(store)] == [False, True]


def test_a_name_stays_text(store):
    add(store, name="<script>x</script>\x1b")
    assert listed(store)[0].startswith(r"<script>x</script>\x1b")


def test_an_empty_store_says_so(store):
    assert "no runs yet" in words(page_at(write_index(store)).main)
