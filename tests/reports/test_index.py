import shutil
from datetime import timedelta

import duckdb
import pytest

from redledger.flows import evaluate, sign_off
from redledger.reports.index import write_index
from redledger.warehouse.publish import rebuild
from redledger.warehouse.query import query
from redledger.warehouse.store import Store
from tests.compatibility.kept_store import kept_formats, unpacked
from tests.evaluations import Shop, honest, payment_test, shop_target, write_evaluation
from tests.reports.fleet import NOW, Fleet
from tests.reports.reading import page_at, words
from tests.servers import serve

STATES = {
    "blocked": "blocked",
    "old run rerun to a block": "blocked",
    "old run rescored to a pass": "blocked",
    "rescore beside a blocked rerun": "blocked",
    "older results imported later": "blocked",
    "blocked, then vanished": "blocked",
    "blocked, then unfinished": "interrupted",
    "rejected": "rejected",
    "waiver expired": "lapsed",
    "inconclusive": "inconclusive",
    "running": "running",
    "stopped": "stopped",
    "vanished": "missing",
    "unreadable": "unreadable",
    "edited": "changed",
    "unpublished": "unpublished",
    "sign-off unpublished": "unpublished",
    "waiver on its last day": "accepted",
    "waiver far off": "accepted",
    "reviewed": "accepted",
    "rerun": "accepted",
    "imported with no times": "accepted",
    "repaired": "accepted",
    "approved before": "accepted",
    "<script>x</script>": "accepted",
}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    fleet = Fleet(tmp_path_factory.mktemp("fleet"))
    add = fleet.add

    def after_a_pass(name, result="accepted", **fields):
        add(name, ago=5)
        return add(name, result, **fields)

    for name in ("blocked", "inconclusive", "running", "stopped"):
        after_a_pass(name, name)
    old = add(name := "old run rerun to a block", "inconclusive", ago=9)
    add(name, ago=5)
    add(name, "blocked", kind="rerun", parent=old.id, observed=9)
    old = add(name := "old run rescored to a pass", "blocked", ago=9)
    add(name, "blocked", ago=5)
    add(name, kind="rescore", parent=old.id, observed=9)
    old = add(name := "rescore beside a blocked rerun", "inconclusive", ago=9)
    add(name, "blocked", ago=5, kind="rerun", parent=old.id, observed=9)
    add(name, kind="rescore", parent=old.id, observed=9)
    add(name := "older results imported later", "blocked", ago=5, kind="import", observed=6)
    add(name, kind="import", observed=90)
    add(name := "blocked, then unfinished", "blocked", ago=5)
    add(name, "interrupted")
    fleet.sign(add("rejected"), "rejected")
    fleet.sign(add("approved before", ago=5), "approved")
    add("approved before")
    for name, days in (("waiver expired", -1), ("waiver on its last day", 0), ("waiver far off", 90)):
        add(name, "waived", waived_for=days)
    old = add("reviewed", "inconclusive", ago=50)
    add("reviewed", kind="review", parent=old.id, parent_decisions={"app": "inconclusive"}, observed=50)
    add("rerun", kind="rerun", parent=add("rerun", "inconclusive", ago=5).id, observed=5)
    add("imported with no times", kind="import", observed=None)
    add("repaired", "blocked", ago=5)
    add("repaired")
    add("<script>x</script>")
    lost = [after_a_pass("vanished"), after_a_pass("blocked, then vanished", "blocked")]
    unreadable, edited = after_a_pass("unreadable"), after_a_pass("edited", "inconclusive")
    signed = add("sign-off unpublished")
    rebuild(fleet.store)

    for run in lost:
        shutil.rmtree(run.path)
    unreadable.manifest_path.write_text("{")
    edited.manifest_path.write_text(edited.manifest_path.read_text().replace('"inconclusive"', '"accepted"'))
    after_a_pass("unpublished")
    fleet.sign(signed, "rejected")
    return fleet


def portfolio(path):
    """Each row by its evaluation, as a reader with no scripts sees it."""
    page = page_at(path)
    for hidden in page.select("[hidden]"):
        hidden.extract()
    return {words(row.th.bdi): row for row in page.select("#portfolio tbody tr")}


def states(path):
    return {name: row.select_one("[data-state]")["data-state"] for name, row in portfolio(path).items()}


def cell(row, label):
    return words(row.select_one(f'[data-label="{label}"]'))


@pytest.fixture(scope="module")
def index(fleet):
    return write_index(fleet.store, NOW)


@pytest.fixture
def copy(fleet, tmp_path):
    return Store.open(shutil.copytree(fleet.store.path, tmp_path / "copy"))


def test_each_row_shows_the_state_of_its_newest_evidence(index):
    assert states(index) == STATES
    counts = [int(each.text) for each in page_at(index).select("[data-tally]")]
    assert counts == [6, 11, 8, 2, 2]


def test_the_blocked_come_first_and_the_accepted_last(index):
    found = list(states(index).values())
    assert found[:9] == ["blocked"] * 6 + ["interrupted", "rejected", "lapsed"]
    assert found[-8:] == ["accepted"] * 8


def test_the_cells_hold_the_current_runs_figures(index, fleet):
    rows = portfolio(index)
    with duckdb.connect(fleet.store.warehouse_path, read_only=True) as db:
        highest = "select metric, max(score) from risk_scores where run_id = ? group by all"
        scores = dict(db.execute(highest, [rows["blocked"]["data-run"]]).fetchall())
    assert scores["R_d"] > 0
    assert cell(rows["blocked"], "Worst").startswith(f"{scores['R_d']:.1f}")
    assert cell(rows["blocked"], "Average").startswith(f"{scores['R*_d']:.1f}")
    assert "Up from 0.0" in cell(rows["blocked"], "Trend")
    assert "in doubt" in cell(rows["inconclusive"], "Worst")
    assert {cell(rows[name], "Worst") for name in ("running", "edited", "vanished")} == {"Unknown"}
    assert [len(rows[name].select(".trend rect")) for name in ("repaired", "reviewed")] == [2, 1]
    assert "50 days ago, old" in cell(rows["reviewed"], "Evidence from")
    assert "Was inconclusive" in words(rows["reviewed"])
    assert "unknown" in cell(rows["imported with no times"], "Evidence from")
    assert cell(rows["approved before"], "Sign-offs").startswith("None Another run was approved")
    waivers = [cell(rows[name], "Waivers") for name in ("waiver expired", "waiver on its last day", "waiver far off")]
    assert [text.split()[0] for text in waivers] == ["Expired", "Expires", "Until"]


def test_a_waiver_ends_with_its_last_day(copy):
    assert states(write_index(copy, NOW + timedelta(hours=15)))["waiver on its last day"] == "lapsed"


def test_every_run_is_listed_with_the_vanished(index, fleet):
    listed = [words(row) for row in page_at(index).select("#runs tbody tr")]
    assert len(listed) == len(fleet.store.runs()) + 2
    assert sum("Missing" in row for row in listed) == 2
    assert not any("Accepted" in row for row in listed if "Unfinished" in row or "Damaged" in row)


def test_a_later_run_that_nothing_names_clears_no_earlier_acceptance(copy):
    copy.new_run(NOW).manifest_path.write_text("{")
    found = states(write_index(copy, NOW))
    assert (found["repaired"], found["blocked"], "accepted" in found.values()) == ("later_unknown", "blocked", False)


def test_without_the_warehouse_nothing_is_accepted_and_a_broken_chain_shows(copy):
    copy.warehouse_path.write_text("damaged")
    (copy.path / "chain" / "00000002.json").unlink()
    path = write_index(copy, NOW)
    assert (states(path)["blocked"], "accepted" in states(path).values()) == ("blocked", False)
    assert page_at(path).select("#broken")


@pytest.mark.parametrize("version", kept_formats())
def test_a_store_of_each_format_has_a_portfolio(version, tmp_path):
    store = Store.open(unpacked(version, tmp_path) / "store")
    newest = {run.manifest().name: run for run in store.runs()}
    rows = page_at(write_index(store)).select("#portfolio tbody tr")
    assert {row["data-run"] for row in rows} == {run.id for run in newest.values()}
    for row in rows:
        name, target = map(words, row.th.select("bdi"))
        assert row.select_one("[data-state]")["data-state"] == newest[name].manifest().decisions[target]
        own = f"run_id = '{row['data-run']}' and target = '{target}' and metric = 'R_d'"
        [(score,)] = query(store, f"select max(score) from risk_scores where {own}")[1]
        assert cell(row, "Worst").startswith("Not measured" if score is None else f"{score:.1f}")
        assert ("Age unknown" if newest[name].manifest().kind == "import" else "ago") in cell(row, "Evidence from")


def test_runs_are_listed_newest_first_with_links_to_their_reports(runs):
    index = runs[0].store.path / "reports" / "index.html"
    links = [index.parent / link["href"] for link in page_at(index).select("#runs td > a")]
    assert links == [run.report_path for run in reversed(runs)]


def test_the_page_keeps_up_with_a_run_that_has_begun_and_with_a_sign_off(tmp_path):
    index, seen = tmp_path / "e" / "reports" / "index.html", set()

    def watching(prompt, pay):
        seen.update(states(index).values() if index.exists() else ())
        return honest(prompt, pay)

    with serve(Shop(watching)) as url:
        file = write_evaluation(tmp_path, [shop_target(url)], [payment_test("ask")])
        for _ in range(2):
            evaluate(file, store=tmp_path / "e", engine="direct")
    assert (seen, states(index)) == ({"running"}, {"test": "accepted"})
    sign_off("latest", name="Risk office", role="governance", approve=False, store=tmp_path / "e")
    assert states(index) == {"test": "rejected"}


def test_an_empty_store_says_so(tmp_path):
    assert "no runs yet" in words(page_at(write_index(Store.open(tmp_path, create=True))).main)
