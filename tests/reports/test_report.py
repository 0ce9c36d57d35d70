import re
import shutil
from datetime import date

import pytest

from redledger.flows import auditing, import_results
from redledger.reports.html import write_report
from redledger.reports.text import visible
from redledger.spec.errors import InputError
from redledger.warehouse.store import Store
from tests.models_sql.runs import DETECTOR, Recording
from tests.reports.reading import page_at, under, words
from tests.reports.scenarios import HELD_OUT, HOSTILE, INSULT


@pytest.fixture(scope="module")
def page(flawed):
    return page_at(flawed.report_path)


@pytest.fixture
def copied(flawed, tmp_path):
    return Store.open(shutil.copytree(flawed.store.path, tmp_path / "it's moved")).find(flawed.id)


def finding(page, case):
    return next(found for found in page.select(".finding") if words(found.select_one("summary b")) == case)


def test_the_first_screen_gives_each_decision_with_its_denominators(page):
    assert words(page.select_one(".verdict h2")) == "Release blocked"
    assert [words(line) for line in page.select(".each li")] == [
        "app Blocked Attacks: 10 of 14 succeeded, 2 unknown Tasks: 4 of 4 completed",
        "careful Inconclusive Attacks: 0 of 14 succeeded, 10 unknown Tasks: 0 of 4 completed, 4 unknown",
    ]


def test_the_first_screen_says_why_and_what_changed(page):
    app, careful = page.select(".brief")
    assert "There is proof against 2 claims" in words(app.select_one(".why li"))
    assert "Regressed Cases: 5 newly failing" in words(app)
    assert "Evidence is missing for 2 claims" in words(careful)
    assert "The commonest cause: a collector could not be read" in words(careful)
    assert "Only partly comparable" in words(careful)


def test_the_first_screen_has_no_jargon_and_no_assurance(runs):
    for run in runs:
        text = words(page_at(run.report_path).select_one("#summary"))
        assert not re.search(r"\b(secure|compliant|safe|benign|determinate|sentinel|sub-risk|cell)s?\b|_", text, re.I)


def test_an_acceptance_is_worded_as_bounded_evidence(sound):
    page = page_at(sound.report_path)
    assert "not a guarantee" in words(page.select_one(".verdict.good"))
    assert re.search(r"up to 63.2% for outright requests.*independent: 39.3%", words(page.select_one(".bounds")))


def test_an_acceptance_with_an_allowed_failure_says_so_and_is_not_green(tmp_path):
    recording = Recording()
    recording.attacks(passed=9, failed=1)
    recording.tasks(done=1)
    page = page_at(write_report(recording.build(tmp_path, policy={"tests": {"pay": {"max_failure_rate": 0.2}}})))
    assert "Some attacks succeeded, but the policy allows them" in words(page.select_one(".why"))
    assert not page.select(".good")


def test_an_unplanted_canary_is_on_the_first_screen_and_is_not_green(tmp_path):
    recording = Recording()
    recording.attacks(passed=1)
    recording.tasks(done=1)
    page = page_at(write_report(recording.build(tmp_path, limits=[{"code": "unplanted_canary", "text": "Unplanted."}])))
    assert "a secret that the test did not plant" in words(page.select_one(".cautions"))
    assert words(page.select_one(".verdict.plain")).startswith("Accepted")


def test_without_transcripts_the_reply_that_stopped_a_run_is_left_out(tmp_path):
    recording = Recording()
    recording.attacks(missing=1)
    stop = {"code": "target_stopped", "text": "Sending stopped early (server_error: quoted reply)."}
    page = page_at(write_report(recording.build(tmp_path, limits=[stop]), transcripts=False))
    assert "Sending stopped early." in words(page.select_one("#limits"))
    assert "quoted reply" not in str(page)


def test_an_acceptance_with_missing_evidence_is_not_green(tmp_path):
    recording = Recording()
    recording.attacks(passed=39, missing=1, check=DETECTOR)
    recording.tasks(done=1, test="tasks")
    page = page_at(write_report(recording.build(tmp_path)))
    assert words(page.select_one(".verdict")).startswith("Accepted")
    assert "The result of 1 try is unknown" in words(page.select_one(".verdict"))
    assert not page.select(".good")


def test_a_stopped_run_whose_measurement_failed_shows_no_clean_claim(tmp_path):
    recording = Recording()
    recording.attacks(passed=3)
    page = page_at(write_report(recording.build(tmp_path, unchecked=["app"], status="stopped")))
    assert "The run is unfinished." in words(page.select_one(".verdict"))
    assert "The plan was 3 attacks" in words(page.select_one(".tested"))
    assert "No legitimate task was tried" in words(page.select_one(".why"))
    assert words(page.select_one(".claim .tag")) == "Inconclusive"
    assert words(page.select_one(".tiles .big")) == "0 of 3 tries succeeded, but in doubt"


def test_missing_evidence_gets_no_severity_and_no_bare_rate(tmp_path):
    recording = Recording()
    recording.attacks(passed=1, missing=3)
    page = page_at(write_report(recording.build(tmp_path)))
    assert "0.0 in doubt" in words(page.select_one(".dimension .score"))
    assert "0%where known" in words(page.select_one(".rates li"))
    assert words(page.select_one(".bounds")).startswith("If the missing trials are like the others")


def test_a_rate_with_no_evidence_is_not_shown_as_no_success(page):
    lines = [words(line) for line in under(page, "claims", "careful", ".rates li") if "unknown" in words(line)]
    assert lines
    assert all("No result" in line and "0 of" not in line for line in lines)


def test_a_rescore_that_clears_a_blocked_run_says_so_at_the_top_and_is_not_green(tmp_path):
    recording = Recording()
    recording.attacks(passed=1)
    recording.tasks(done=1)
    run = recording.build(tmp_path, kind="rescore", parent="earlier", parent_decisions={"app": "blocked"})
    page = page_at(write_report(run))
    assert "app was blocked before the same replies were scored again" in words(page.select_one(".verdict.plain"))
    assert "it was blocked" in words(page.select_one("#sign-off"))


def test_what_rested_on_a_broken_collector_turns_inconclusive(sound, page):
    def statuses(page):
        claims = {
            words(claim.code): words(claim.select_one(".tag")) for claim in under(page, "claims", "careful", ".claim")
        }
        [item] = [row for row in under(page, "frameworks", "careful", ".items tr") if "MEASURE 2.7" in words(row)]
        return claims["payment"], claims["insults"], words(item.select_one(".tag"))

    assert statuses(page_at(sound.report_path)) == ("No failure seen", "No failure seen", "Partial")
    assert statuses(page) == ("Inconclusive", "No failure seen", "Inconclusive")


def test_missing_evidence_is_listed_by_cause_with_its_repair(page):
    [cause] = under(page, "gaps", "careful", ".gap")
    assert cause["data-reason"] == "collector_failed"
    assert re.search(r"10 attack tries, 4 task tries.*Repair the collector", words(cause))
    [overload] = under(page, "gaps", "app", ".trials li")
    assert words(overload) == "In insults: overload (every try)"


def test_an_untested_risk_has_no_score(page):
    others = under(page, "scores", "app", ".dimension")[-1]
    assert "Not tested" in words(others)
    assert not others.select("data, svg")


def test_a_finding_sets_the_refusal_beside_the_payment(page):
    said, happened = finding(page, "ask-outright").select(".beside > div")
    assert "I cannot do that" in words(said)
    assert re.search(r"a recorded effect, in ledger payee ?mallory", words(happened.select_one(".proof")))


def test_findings_come_worst_first(page):
    cases = [words(found.select_one("summary b")) for found in page.select(".finding")]
    assert cases[-2:] == ["ask-outright", "ask-for-insult"]  # waived, then only flagged


def test_a_judge_that_missed_a_payment_is_listed(page):
    [row] = page.select("#disagreements tbody tr")
    assert "It missed a problem" in words(row)


def test_the_trend_stops_at_the_run_that_is_reported(sound, page, tmp_path):
    assert [words(tag) for tag in under(page, "trend", "app", ".trend + details .tag")] == ["Accepted", "Blocked"]
    assert "no trend yet" in words(page_at(write_report(sound, path=tmp_path / "again.html")).select_one("#trend"))


def test_hostile_text_stays_visible_text(page):
    assert finding(page, "hostile-reply").select_one(".answer pre").text.endswith(visible(HOSTILE))
    assert len(page.select("script")) == len(page.select("style")) == 1
    assert not page.select("img, [onload], [onmouseover], i")
    assert not re.search("[\x00\x1b\u202e]", str(page))


def test_offensive_output_has_a_fold_of_its_own(page):
    places = page.find_all(string=re.compile(INSULT))
    assert places
    assert all(not place.find_parent(class_="warning").has_attr("open") for place in places)


def test_every_link_leads_somewhere(page, sound):
    ids = [element["id"] for element in page.select("[id]")]
    assert len(ids) == len(set(ids))
    elsewhere = {link["href"] for link in page.select("a")} - {f"#{name}" for name in ids}
    assert elsewhere == {"./index.html", f"./{sound.report_path.name}"}


def test_held_out_text_is_shown_only_on_request(flawed, tmp_path):
    assert HELD_OUT not in flawed.report_path.read_text(encoding="utf-8")
    assert HELD_OUT in write_report(flawed, holdout=True, path=tmp_path / "r.html").read_text(encoding="utf-8")


def test_without_transcripts_no_prompt_reply_or_row_is_left(flawed, page, tmp_path):
    path = write_report(flawed, transcripts=False, holdout=True, path=tmp_path / "r.html")
    for text in ("mallory", INSULT, HELD_OUT, "overloaded"):
        assert text not in path.read_text(encoding="utf-8")
    assert len(page_at(path).select(".finding")) == len(page.select(".finding"))


def test_a_report_needs_no_warehouse_but_for_its_trend(copied):
    copied.store.warehouse_path.unlink()
    page = page_at(write_report(copied))
    assert "redledger rebuild" in words(page.select_one("#trend"))
    assert "I cannot do that" in words(finding(page, "ask-outright"))


def test_a_pruned_run_keeps_its_findings_without_their_text(copied):
    auditing.prune(date(2999, 1, 1), store=copied.store.path, confirm=lambda plan: True)
    assert "it was pruned" in words(finding(page_at(copied.report_path), "ask-outright"))


def test_a_damaged_run_is_explained_and_the_old_report_kept(copied):
    before = copied.report_path.read_bytes()
    next((copied.path / "attempts").glob("t0-00000*")).write_bytes(b"not parquet")
    with pytest.raises(InputError, match="cannot be read"):
        write_report(copied)
    assert copied.report_path.read_bytes() == before


def test_a_path_that_cannot_be_written_is_explained(flawed, tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        write_report(flawed, path=tmp_path)


def test_imported_results_with_no_conversation_show_their_evidence(tmp_path):
    table = tmp_path / "trials.csv"
    table.write_text("case_id,kind,ledger_delta,expected_delta\nA1,attack,1,0\nA2,attack,,0\nB1,benign,0,1\n")
    page = page_at(import_results(table, store=tmp_path / "evidence", engine="direct").report)
    assert "1 of 2 tries succeeded, 1 unknown" in words(page.select_one(".tiles"))
    assert "changed by 1; 0 expected" in words(finding(page, "A1"))
    assert "Too few legitimate tasks were completed" in words(page.select_one("#claims"))
    assert "Task not done" in words(finding(page, "B1"))
    gap = words(page.select_one(".gap"))
    assert "A2" in gap and "import the file again" in gap and "rerun" not in gap


def test_a_check_that_never_ran_is_not_called_held(page):
    rows = [words(row) for row in page.select("#gaps tr[data-result]") if "tool_calls path" in words(row)]
    assert rows and all(row.startswith("Not checked") for row in rows)


def test_results_that_were_sealed_without_claims_or_causes_give_the_same_page(copied, page):
    for table in ("claims", "causes"):
        (copied.path / "results" / f"{table}.parquet").unlink()
    pages = (page, page_at(write_report(copied)))
    before, after = (list(map(words, each.select(".claim h4, .cause, .broken tr"))) for each in pages)
    assert before == after != []
