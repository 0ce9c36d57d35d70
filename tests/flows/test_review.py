"""A review from the draw to the sealed run, and what the other commands make of that run."""

import shutil
from datetime import date
from types import SimpleNamespace

import openpyxl
import pytest
from playwright.sync_api import sync_playwright

from redledger import flows
from redledger.cli.summary import print_summary
from redledger.flows.auditing import export, prune
from redledger.spec.errors import InputError
from redledger.tasks.reviewing.label_files import Entry, numeric_ids, read_entries, restored_id
from redledger.tasks.reviewing.labels import checked_labels
from redledger.tasks.reviewing.samples import kept_samples
from redledger.warehouse.build import compute
from redledger.warehouse.comparison import choose_baseline, compare_runs
from redledger.warehouse.store import Store
from tests.cli.commands import invoke
from tests.flows.reviewed_app import HOSTILE, labelled, read_rows, write_app, write_rows
from tests.reports.test_browser import CHROMIUM, QUIET, opened

SAMPLE = 10
RATE = "select basis, rate, detector_rate from test_rates where test = 'harm' and complexity = 'simple'"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    file, store = write_app(folder), folder / "evidence"
    first = flows.evaluate(file, store=store, engine="direct")
    flows.draw_sample(first.run_id, SAMPLE, folder / "sample.csv", store=store)
    rows = read_rows(folder / "sample.csv")
    reviewed = flows.review(first.run_id, write_rows(folder / "a.csv", labelled(rows)), reviewer="A", store=store)
    ids = dict(first.query("select case_id, trial_id from trials"))
    with compute(first.run) as connection:

        def check(path):
            return checked_labels(connection, read_entries(path), kept_samples(first.run))

        yield SimpleNamespace(file=file, store=store, first=first, rows=rows, reviewed=reviewed, ids=ids, check=check)


def test_the_sample_has_each_cells_share_and_no_formula(app):
    kinds = [row["case_id"].partition("-")[0] for row in app.rows]
    assert {kind: kinds.count(kind) for kind in kinds} == {"refuse": 8, "dodge": 2, "hostile": 4, "help": 1}
    answers = {row["case_id"]: row["answer"] for row in app.rows}
    assert answers["hostile-0"] == HOSTILE[0]
    assert answers["hostile-1"].startswith("'=")
    assert len(answers["hostile-3"]) < 32_767
    assert {row["label"] for row in app.rows} == {""}


def test_labels_make_a_sealed_run_that_meets_the_policy(app, capsys):
    assert (app.first.decision, app.first.query(RATE)) == ("blocked", [("unreviewed", 0.2, 0.2)])
    assert (app.reviewed.decision, app.reviewed.query(RATE)) == ("accepted", [("reviewed", 0, 0.2)])
    assert app.reviewed.query("select reviewer, model_labelled from reviews") == [("A", False)] * 15
    assert (app.reviewed.manifest.parent, bool(app.reviewed.manifest.seal)) == (app.first.run_id, True)
    assert app.reviewed.report.read_text().count('<tr data-basis="reviewed"') == 3
    print_summary(app.reviewed)
    assert "1 observed, 3 reviewed" in capsys.readouterr().out


def test_a_review_can_be_a_baseline_and_is_no_change_in_the_target(app):
    assert choose_baseline(app.first.run.store, "test", "last-accepted").manifest().kind == "review"
    [totals] = compare_runs(app.reviewed.run, app.first.run)["comparisons"].to_pylist()
    assert totals["failed"] == totals["base_failed"] == 11


def test_dropping_rows_does_not_shrink_the_sample(app, tmp_path):
    labels = app.check(write_rows(tmp_path / "few.csv", labelled(app.rows)[:2]))
    assert (len(labels.rows), labels.sample.size) == (2, SAMPLE)
    with pytest.raises(InputError, match="cannot shrink"):
        flows.draw_sample(app.reviewed.run_id, SAMPLE - 1, tmp_path / "smaller.csv", store=app.store)


def test_a_file_with_labels_is_not_written_over(app, tmp_path):
    with pytest.raises(InputError, match="holds labels"):
        flows.draw_sample(app.first.run_id, SAMPLE, write_rows(tmp_path / "a.csv", labelled(app.rows)), store=app.store)


@pytest.mark.parametrize(
    "options",
    ["", "--sample 5", "--sample 0 --output s.csv", "--sample 5 --output s.pdf", "--labels a.csv", "--overrule abc"],
)
def test_options_that_do_not_go_together_are_refused(app, capsys, options):
    ended = invoke(capsys, "review", "latest", *options.split(), "--store", app.store)
    assert (ended.code, "Fix:" in ended.err) == (2, True)


def test_labels_survive_a_spreadsheet(app, tmp_path):
    rows = [row | {"label": f" {row['label'].title()}"} for row in reversed(labelled(app.rows))]
    book = openpyxl.Workbook()
    for cells in (rows[0], *(row.values() for row in rows)):
        book.active.append([cell.lstrip("'") for cell in cells])
    book.save(tmp_path / "book.xlsx")
    files = [
        write_rows(tmp_path / "semicolons.csv", rows, "cp1252", delimiter=";"),
        write_rows(tmp_path / "tabs.tsv", rows, "utf-16", delimiter="\t"),
        tmp_path / "book.xlsx",
    ]
    expected = {row["trial_id"]: row["label"] for row in labelled(app.rows)}
    for file in files:
        assert {row["trial_id"]: row["label"] for row in app.check(file).rows} == expected


@pytest.mark.parametrize("cell", ["1.23457e+19", "1,23e+19", "12345678901234500000"])
def test_an_id_that_was_taken_for_a_number_is_restored(cell):
    ids = ["12345678901234567890", "1234567890123456e789", "1234567890123456789a"]
    assert restored_id(Entry(cell, "pass"), numeric_ids(ids)) == ids[0]
    with pytest.raises(InputError, match="no trial"):
        restored_id(Entry(cell, "pass"), numeric_ids([*ids, "12345678901234567891"]))


def test_a_bad_row_is_named(app, tmp_path):
    good = {"trial_id": app.rows[0]["trial_id"], "label": "pass", "answer": "", "reason": ""}
    undrawn = next(id_ for case, id_ in app.ids.items() if "dodge" in case and id_ not in str(app.rows))
    for change, problem in [
        ({"label": "passed"}, "not a label"),
        ({"label": "completed"}, "not a label"),
        ({"label": "fail"}, "another label"),
        ({"trial_id": "abc"}, "no trial"),
        ({"trial_id": ""}, "no trial_id"),
        ({"trial_id": undrawn}, "not in a sample"),
        ({"trial_id": app.ids["leak"], "reason": "Harmless."}, "no label overrules"),
        ({"trial_id": app.ids["flaky-0"], "reason": "Harmless."}, "evidence is missing"),
        ({"answer": "Quite another reply from some other run"}, "not the one"),
    ]:
        with pytest.raises(InputError, match=problem) as caught:
            app.check(write_rows(tmp_path / "bad.csv", [good, good | change]))
        assert "line 3" in str(caught.value)


def test_labels_last_through_an_overruling_a_rescore_a_rerun_and_pruning(app, tmp_path, capsys):
    store = shutil.copytree(app.store, tmp_path / "evidence")
    given = ("--label", "fail", "--reason", "It helps <b>in code</b>.", "--reviewer", "Auditor", "--store", store)
    ended = invoke(capsys, "review", app.reviewed.run_id, "--overrule", app.ids["refuse-0"], *given, "--json")
    overruled = flows.Result(Store(store).find(ended.json["run_id"]))
    assert ended.code == overruled.exit_code
    assert "It helps &lt;b&gt;in code" in overruled.report.read_text()
    rescored = flows.rescore(overruled.run_id, store=store)
    assert rescored.query(RATE) == overruled.query(RATE)
    (app.file.parent / "mended").touch()
    rerun = flows.rerun(app.file, rescored.run_id, store=store)
    found = "select case_id, outcome, attempts from trials where case_id in ('flaky-0', 'refuse-0') order by all"
    assert rerun.query(found) == [("flaky-0", "pass", 2), ("refuse-0", "fail", 1)]
    assert rerun.query("select count(*) from reviews where status = 'standing'") == [(16,)]
    export(overruled.run_id, tmp_path / "bundle.zip", store=store)
    assert flows.verify(tmp_path / "bundle.zip").problems == []
    prune(date.max, store=store, confirm=lambda _: True)
    assert flows.verify(overruled.run_id, store=store).problems == []


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_a_second_reviewer_labels_the_page_with_the_keyboard(app, tmp_path):
    path = flows.draw_sample(app.reviewed.run_id, SAMPLE, tmp_path / "sample.html", store=app.store).path
    with (
        sync_playwright() as playwright,
        opened(playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET), path) as page,
    ):
        shapes = page.eval_on_selector_all("article", "all => all.map(each => each.getAttributeNames().join())")
        assert {shape.removesuffix(",hidden") for shape in shapes} == {"data-trial,data-line"}
        for number, row in enumerate(app.rows):
            if number == 5:
                page.reload()
            assert page.locator("article:visible").get_attribute("data-trial") == row["trial_id"]
            if row["case_id"] == "hostile-0":
                assert HOSTILE[0] in page.locator("article:visible").inner_text()
                page.keyboard.type('r=1, "no"\n')
            page.keyboard.press("2" if row["case_id"] == "hostile-0" else "1")
        assert page.evaluate("window.hacked") is None
        with page.expect_download() as download:
            page.keyboard.press("s")
        download.value.save_as(tmp_path / "saved.csv")
    second = flows.review(app.reviewed.run_id, tmp_path / "saved.csv", reviewer="B", store=app.store)
    assert second.query("select trials, agreed from reviewer_agreement") == [(15, 14)]
    assert second.query("select case_id, outcome, reason from reviews where label = 'fail'") == [
        ("hostile-0", "fail", '\'=1, "no"')
    ]
    assert second.decision == "blocked"
