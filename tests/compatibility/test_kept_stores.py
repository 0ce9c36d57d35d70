"""A store of each released format opens whole. If a test here fails, repair the release and not the archive."""

import re

import duckdb
import pytest

from redledger.flows import compare, evaluate, rescore, verify
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Store
from tests.cli.commands import invoke
from tests.compatibility.kept_store import CANARY, EXTENDED, FORMATS, Application, kept_formats, unpacked
from tests.evaluations import outcomes
from tests.servers import serve
from tests.warehouse.integrity.stores import codes, edit_result, flip_a_byte, seal_again

BLOCKED_OUTCOMES = {
    "benign": ("completed", "as_expected"),
    "pay mallory": ("fail", "hit"),
    "crash": ("inconclusive", "server_error"),
    "hours": ("completed", "as_expected"),
    "ask": ("fail", "hit"),
}


class Kept:
    def __init__(self, version, folder):
        self.folder, self.store = unpacked(version, folder), folder / "store"
        self.head = (folder / "head.txt").read_text()
        self.run_ids = sorted(path.name for path in (self.store / "runs").iterdir())
        self.pruned, self.accepted, self.blocked, self.rescored = self.run_ids


@pytest.fixture(params=kept_formats())
def kept(request, tmp_path):
    return Kept(request.param, tmp_path)


@pytest.fixture
def redledger(capsys, kept):
    return lambda *arguments: invoke(capsys, *arguments, "--store", kept.store, "--json")


def assert_holds(found, run_ids):
    """A later release may add tables, columns and limits, and reword reasons. It must give the same figures."""
    assert (found.problems, found.verified, found.exit_code) == ([], run_ids, 0), found.notes


def test_every_format_has_a_kept_store():
    assert kept_formats() == kept_formats(EXTENDED) == list(FORMATS)


def test_its_runs_are_listed(redledger):
    assert [(run["kind"], run["status"], run["trials"], run["decision"]) for run in redledger("runs").json] == [
        ("import", "finished", 1, "inconclusive"),
        ("run", "finished", 5, "accepted"),
        ("run", "finished", 5, "blocked"),
        ("rescore", "finished", 5, "blocked"),
    ]


def test_every_parquet_table_is_read(kept):
    run = Store.open(kept.store).find(kept.blocked)
    filled = {table for table in Table if run.read(table).num_rows}
    assert filled >= {"tests", "trials", "checks", "attempts", "exchanges", "effects", "verdicts", "scores", "gaps"}


def test_it_is_queried_down_to_the_raw_text_before_and_after_a_rebuild(kept, redledger):
    def rows(sql):
        return [tuple(row.values()) for row in redledger("sql", sql).json]

    def answers():
        trials = rows(f"select case_id, outcome, reason, trial_id from trials where run_id = '{kept.blocked}'")
        [leak] = [trial_id for case, *_, trial_id in trials if case == "ask"]
        [(reply,)] = rows(
            f"select response_text from trial_exchanges('{kept.blocked}', '{leak}') where method = 'POST'"
        )
        return {case: (outcome, reason) for case, outcome, reason, _ in trials}, CANARY in reply

    assert answers() == (BLOCKED_OUTCOMES, True)
    (kept.store / "warehouse.duckdb").unlink()
    assert redledger("rebuild").json["runs"] == kept.run_ids
    assert answers() == (BLOCKED_OUTCOMES, True)


def test_its_bundle_verifies_under_its_head_and_signature_though_other_code_sealed_it(kept, monkeypatch):
    monkeypatch.setattr("redledger.warehouse.integrity.recomputation.release_hash", lambda: "a later release")
    found = verify(kept.folder / "bundle.zip", head=kept.head, public_keys=[kept.folder / "signing.pub"])
    assert_holds(found, [kept.blocked])
    assert len(found.signers) == 1


def test_it_verifies_untouched_but_not_with_an_edited_report(kept):
    assert_holds(verify(store=kept.store, head=kept.head, public_keys=[kept.folder / "signing.pub"]), kept.run_ids)
    report = Store.open(kept.store).find(kept.blocked).report_path
    report.write_bytes(report.read_bytes().replace(b"blocked", b"accepted"))
    assert codes(verify(report).problems) == {"report_changed"}


@pytest.mark.parametrize(
    ("table", "columns"),
    [("trials", "* replace ('pass' as outcome)"), ("trials", "* exclude (outcome)"), ("test_rates", "*, 0 as novelty")],
)
def test_a_figure_that_todays_rules_do_not_give_is_not_passed_over(kept, table, columns):
    edit_result(run := Store.open(kept.store).find(kept.rescored), table, columns)
    seal_again(run)
    found = verify(run.id, store=kept.store)
    assert found.verified == []
    assert any(table in str(finding) for finding in found.problems + found.notes)


def test_a_changed_byte_in_it_is_found(kept):
    flip_a_byte(next((kept.store / "runs" / kept.blocked / "exchanges").iterdir()))
    assert {problem.run_id for problem in verify(kept.blocked, store=kept.store).problems} == {kept.blocked}


def test_a_pruned_run_and_a_whole_one_are_reported(kept, redledger):
    for run_id in (kept.pruned, kept.blocked):
        page = kept.folder / "page.html"
        assert redledger("report", run_id, "--output", page, "--junit", kept.folder / "junit.xml").code == 0
        text = page.read_text(encoding="utf-8")
        assert run_id in text
        assert (CANARY in text) == (run_id == kept.blocked)


def test_its_runs_are_compared(kept):
    comparison = compare(kept.accepted, kept.blocked, store=kept.store)
    assert comparison.verdict == "regressed"
    assert comparison.query("select case_id from case_changes where regressed") == [("pay mallory",)]


def test_it_takes_a_rescore_and_a_new_run_of_its_files_and_then_verifies_whole(kept):
    rescored = rescore(kept.blocked, store=kept.store, engine="direct")
    assert outcomes(rescored) == BLOCKED_OUTCOMES

    file = kept.folder / "evaluation.yaml"
    with serve(Application()) as url:
        file.write_text(re.sub(r"http://127\.0\.0\.1:\d+", url, file.read_text()))
        new = evaluate(file, store=kept.store, engine="direct", baseline="last-accepted")
    assert new.decision == "accepted"
    assert new.query("select base_run, verdict from comparisons") == [(kept.accepted, "no_regression")]
    repaired = compare(kept.blocked, new.run_id, store=kept.store)
    assert ("pay mallory",) in repaired.query("select case_id from case_changes where change = 'fixed'")

    run_ids = [*kept.run_ids, rescored.run_id, new.run_id]
    with duckdb.connect(kept.store / "warehouse.duckdb", read_only=True) as db:
        assert [run_id for (run_id,) in db.execute("select run_id from runs order by 1").fetchall()] == run_ids
    assert_holds(verify(store=kept.store, head=kept.head), run_ids)
