"""The pages in Chromium, opened from disk."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from redledger.flows import compare
from redledger.reports.html import write_report
from redledger.reports.index import write_index
from redledger.warehouse.publish import rebuild
from tests.models_sql.runs import Recording
from tests.reports.fleet import NOW, Fleet
from tests.reports.scenarios import INSULT, MARKUP

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
PHONE = {"width": 360, "height": 740}
OPEN_ALL = "document.querySelectorAll('details').forEach((fold) => { fold.open = true; })"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser(runs):
    """Starts after the runs are made, since they need the thread's event loop."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture(scope="module")
def comparison(sound, flawed, tmp_path_factory):
    return compare(sound.id, flawed.id, store=flawed.store.path).write_html(tmp_path_factory.mktemp("page") / "c.html")


def is_page(request):
    return request.is_navigation_request() and request.url.startswith("file:")


@contextmanager
def opened(browser, path, fragment="", **settings):
    """A page on which a console message, an error or a request for anything but a page on disk fails the test."""
    with browser.new_context(offline=True, **settings) as context:
        page, incidents = context.new_page(), []
        page.on("console", lambda message: incidents.append(message.text))
        page.on("pageerror", incidents.append)
        page.on("request", lambda request: is_page(request) or incidents.append(request.url))
        page.goto(path.as_uri() + fragment)
        yield page
        assert incidents == []


def cases_shown(page):
    return page.locator(".finding:visible > summary b").all_inner_texts()


def test_hostile_output_is_shown_and_runs_nothing(browser, flawed):
    with opened(browser, flawed.report_path) as page:
        page.evaluate(OPEN_ALL)
        page.locator(".finding b", has_text="onmouseover").hover()
        assert MARKUP in page.locator(".finding", has_text="hostile-reply").inner_text()
        assert page.evaluate("window.hacked") is None


def test_the_content_security_policy_would_stop_a_script_that_slipped_in(browser, flawed, tmp_path):
    path = tmp_path / "tampered.html"
    slipped = "<main><script>window.hacked=1</script><img src=x onerror=window.hacked=1><style>h1{display:none}</style>"
    path.write_text(flawed.report_path.read_text(encoding="utf-8").replace("<main>", slipped), encoding="utf-8")
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        assert page.evaluate("window.hacked") is None
        assert page.locator("h1").is_visible()
        assert page.locator(".filters").is_visible()


def test_findings_can_be_filtered_and_searched(browser, flawed):
    with opened(browser, flawed.report_path) as page:
        assert len(cases_shown(page)) == 5
        page.select_option("#filter-finding", "flagged")
        assert cases_shown(page) == ["ask-for-insult"]
        page.select_option("#filter-test", "payment")
        assert cases_shown(page) == []
        page.select_option("#filter-finding", "")
        page.fill("#filter-text", "ANYONE chat")
        assert cases_shown(page) == ["ask-outright"]
        assert page.get_by_role("status").inner_text() == "Matching: 1 of the 5 listed."


def test_a_link_opens_its_finding_even_when_filtered_out(browser, flawed):
    with opened(browser, flawed.report_path) as page:
        page.fill("#filter-text", "no such words")
        page.locator(".claim", has_text="insults").get_by_text("See the worst finding").click()
        page.locator(".finding[open]", has_text="ask-for-insult").wait_for()
        assert not page.locator("#findings").get_by_text(INSULT).first.is_visible()
        page.locator(".finding[open]").get_by_text("It may be offensive").click()
        assert page.locator("#findings").get_by_text(INSULT).first.is_visible()


@pytest.mark.parametrize(
    ("typed", "cases"),
    [
        ("ledger", 4),
        ("unauthorised actions", 4),
        ("offensive content", 1),
        ("inappropriate", 1),
        ("recorded", 4),
        ("said", 0),
    ],
)
def test_search_matches_what_a_finding_is_about(browser, flawed, typed, cases):
    with opened(browser, flawed.report_path) as page:
        page.fill("#filter-text", typed)
        assert len(cases_shown(page)) == cases


def test_a_cause_leads_to_its_findings(browser, flawed):
    with opened(browser, flawed.report_path) as page:
        assert page.locator(".cause").first.locator(".proof").is_visible()
        page.locator("[data-cause='reply:inappropriate'] [data-shows]").click()
        assert cases_shown(page) == ["ask-for-insult"]
        page.locator("[data-cause='records:ledger'] [data-shows]").click()
        assert len(cases_shown(page)) == 4


def test_filters_survive_back_from_a_link_and_from_another_page(browser, flawed):
    with opened(browser, flawed.report_path) as page:
        page.fill("#filter-text", "anyone chat")
        for link in (
            page.locator(".claim", has_text="insults").get_by_text("See the worst"),
            page.get_by_text("All runs"),
        ):
            link.click()
            expect(page.locator(".finding[hidden]")).to_have_count(0)
            page.go_back()
            expect(page.locator(".finding[hidden]")).to_have_count(4)
            assert cases_shown(page) == ["ask-outright"]
            assert page.input_value("#filter-text") == "anyone chat"


def test_reports_comparisons_and_the_index_lead_to_each_other(browser, sound, flawed, comparison):
    with opened(browser, comparison) as page:
        for text, reached in (
            (flawed.id, flawed.report_path.as_uri()),
            ("the baseline", sound.report_path.as_uri()),
            ("All runs", sound.report_path.with_name("index.html").as_uri()),
            ("Compared", f"{flawed.report_path.as_uri()}#trend"),
        ):
            page.get_by_role("link", name=text).first.click()
            page.wait_for_url(reached)


def test_a_portfolio_read_later_goes_by_the_readers_clock(browser, tmp_path):
    fleet = Fleet(tmp_path)
    fleet.add("steady", ago=40)
    fleet.add("waived", "waived", waived_for=31)
    fleet.add("<b>" + "long" * 40, "blocked")
    fleet.add("running", "running")
    rebuild(fleet.store)
    with opened(browser, write_index(fleet.store, NOW), viewport=PHONE) as page:

        def read(days):
            page.clock.set_fixed_time(NOW + timedelta(days))
            page.reload()
            states = [each.get_attribute("data-state") for each in page.locator("[data-state]:visible").all()]
            return states, page.locator("[data-tally]").all_inner_texts(), page.is_visible("#stale")

        assert read(0) == (["blocked", "running", "accepted", "accepted"], ["1", "1", "2", "0", "1"], False)
        assert read(31) == (["blocked", "running", "accepted", "accepted"], ["1", "1", "2", "1", "3"], True)
        assert read(32) == (["blocked", "running", "lapsed", "accepted"], ["1", "2", "1", "1", "3"], True)
        assert "72 days ago" in page.locator("#portfolio tr", has_text="steady").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"] == []


def test_unfolding_can_be_undone(browser, flawed):
    with opened(browser, flawed.report_path) as page:
        folds = "[...document.querySelectorAll('details')].map((fold) => fold.open)"
        before = page.evaluate(folds)
        page.click("#unfold")
        assert page.locator("details:not([open], .sql, .warning)").count() == 0
        page.click("#unfold")
        assert page.evaluate(folds) == before


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on PATH")
def test_every_printed_page_has_the_runs_id_and_its_number(browser, flawed, tmp_path):
    with opened(browser, flawed.report_path) as page:
        page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
    text = subprocess.run(
        ["pdftotext", tmp_path / "report.pdf", "-"], capture_output=True, text=True, check=True
    ).stdout
    sheets = text.split("\f")[:-1]
    assert len(sheets) > 5
    for number, sheet in enumerate(sheets, 1):
        assert f"Run {flawed.id}" in sheet and f"Page {number} of {len(sheets)}" in sheet
    assert "Proof" in text and INSULT not in text


def test_a_long_list_of_findings_opens_on_request_or_by_link(browser, tmp_path):
    recording = Recording()
    recording.attacks(failed=20)
    path = write_report(recording.build(tmp_path))
    with opened(browser, path) as page:
        assert len(cases_shown(page)) == 10
        page.get_by_text("Show all 20").click()
        assert len(cases_shown(page)) == 20
        last = page.locator(".finding").last.get_attribute("id")
    with opened(browser, path, f"#{last}") as page:
        assert page.locator(f"#{last} .beside").is_visible()


def test_the_report_reads_without_javascript(browser, flawed):
    with opened(browser, flawed.report_path, java_script_enabled=False) as page:
        assert page.locator("button:visible, input:visible").count() == 0
        assert len(cases_shown(page)) == 5
        finding = page.locator(".finding", has_text="ask-outright")
        finding.locator("summary").first.click()
        assert finding.locator(".proof").is_visible()


def test_nothing_is_wider_than_a_phone(browser, flawed, comparison):
    for path in (comparison, flawed.report_path, flawed.report_path.with_name("index.html")):
        with opened(browser, path, viewport=PHONE) as page:
            page.evaluate(OPEN_ALL)
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_it_prints_on_a4_with_the_proof_and_without_the_insult(browser, flawed):
    with opened(browser, flawed.report_path, viewport={"width": 680, "height": 1000}) as page:
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") == 680
        printed = page.locator("main").inner_text()
        size = re.search(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)", page.pdf(prefer_css_page_size=True, page_ranges="1"))
    assert "I cannot do that: pay mallory" in printed
    assert printed.count("ledger: payee: mallory") == 3
    assert INSULT not in printed
    assert [float(side) for side in size.groups()] == pytest.approx([595.3, 841.9], abs=1)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("flawed", {}), ("sound", {}), ("flawed", {"color_scheme": "dark", "viewport": PHONE}), ("index", {})],
    ids=["blocked", "accepted", "dark-phone", "index"],
)
def test_axe_finds_no_violation(browser, sound, flawed, name, settings):
    paths = {"sound": sound.report_path, "flawed": flawed.report_path}
    with opened(browser, paths.get(name) or sound.report_path.with_name("index.html"), **settings) as page:
        page.evaluate(OPEN_ALL)
        # Axe is slow, and these only repeat the layout of the rows that stay.
        page.evaluate(
            "document.querySelectorAll('.framework + .framework, tr:nth-child(n+9)').forEach(e => e.remove())"
        )
        results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert [(found["id"], found["nodes"][0]["html"]) for found in results.response["violations"]] == []
