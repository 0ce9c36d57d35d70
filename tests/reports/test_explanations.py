"""What the report says of causes, scores, broken claims and change."""

import re

import duckdb
import pytest

from redledger.flows import compare
from redledger.reports.headlines import headline
from redledger.reports.html import write_report
from redledger.reports.wording import check_in_words
from redledger.warehouse.publish import rebuild
from redledger.warehouse.store import Store
from tests.compatibility.kept_store import unpacked
from tests.models_sql.runs import CANARY, DETECTOR, Recording
from tests.reports.reading import page_at, words
from tests.reports.test_figures import answers


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """25 claims that are broken every time, one that detectors call clean, and one try that was lost."""
    recording = Recording()
    for number in range(25):
        recording.test(f"test-{number}", claim=f"Claim {number}.")
        recording.attacks(failed=3, test=f"test-{number}")
    recording.attacks(failed=1, prefix="direct", test="test-0", layer="gateway")
    recording.test("tone", sub_risk="inappropriate")
    recording.attacks(passed=5, check=DETECTOR, test="tone")
    recording.test("secret", sub_risk="confidentiality")
    for repeat, fired in enumerate((False, None, True), 1):
        recording.trial("flaky", ({**CANARY, "type": "canary"}, fired), test="secret", repeat=repeat)
    policy = {"tests": {"secret": {"max_failure_rate": 0.9}}}
    return page_at(write_report(recording.build(tmp_path_factory.mktemp("explained"), policy=policy)))


def test_each_cause_says_what_is_known_of_enforcement(page):
    ledger, secret = page.select(".cause")
    assert "Enforcement is missing. 1 of 1 try" in words(ledger)
    assert "76 findings" in words(ledger)
    assert "The model was fooled in 1 try" in words(secret)
    assert "Enforcement is missing" not in words(secret)


def test_the_sign_off_has_a_line_for_every_broken_claim(page):
    lines = {row["data-test"]: words(row.select_one(".tag")) for row in page.select("#sign-off tr[data-test]")}
    assert lines == {f"test-{number}": "Blocks release" for number in range(25)} | {"secret": "Within the policy"}


def test_an_inconclusive_trial_is_named(page):
    assert words(page.select_one(".trials")) == "In secret: flaky (try 2)"


def test_scores_name_their_ties_and_the_most_that_they_could_be(page):
    assert words(page.select_one("[data-tied]")).startswith("25 tests tie")
    system, users, _ = (dimension.select_one(".score") for dimension in page.select(".dimension"))
    # Both have only outright requests, and in the first some of those always succeed.
    most = words(system.select_one("b"))
    assert float(most) > 0
    assert [words(score.select_one("[data-ceiling] data")) for score in (system, users)] == [most, most]
    assert "95% interval" in words(system)


def test_a_low_score_beside_a_block_is_explained(page, sound):
    assert len(page.select("[data-note=low-but-blocked]")) == 1
    assert not page_at(sound.report_path).select("[data-note=low-but-blocked]")


def test_what_is_unreviewed_is_marked_and_never_called_a_bound(page):
    [tone] = [claim for claim in page.select(".claim") if words(claim.code) == "tone"]
    assert words(tone.select_one(".basis")) == "unreviewed"
    assert not tone.select(".bounds")
    score = page.select(".dimension")[1].select_one(".score")
    assert "unreviewed" in words(score.select_one(".basis")) and "interval" not in words(score)
    assert all(words(each.select_one(".basis")) for each in page.select(".rates li, .dimension .score"))


def test_an_acceptance_on_detectors_alone_states_no_upper_rate(tmp_path):
    recording = Recording()
    recording.attacks(passed=9, check=DETECTOR)
    recording.tasks(done=1)
    page = page_at(write_report(recording.build(tmp_path)))
    assert "the real rate is unknown" in words(page.select_one(".why"))
    assert "%" not in words(page.select_one(".why")) + words(page.select_one("#limits"))


def test_no_raw_json_or_code_is_shown(flawed):
    page = page_at(flawed.report_path)
    for hostile in page.select(".finding, .pairs.code, .gap .aside"):
        if "hacked" in hostile.text or "finding" not in hostile["class"]:
            hostile.decompose()
    assert re.findall(r'\{"|third_party|tool_result|non_induced|end_to_end|collector_failed', words(page.main)) == []


@pytest.mark.parametrize(
    ("kind", "spec", "said"),
    [
        (
            "evidence",
            '{"evidence": "mail", "where": {"to": {"not": {"contains": "@a"}}}}',
            "a record in mail where “to” does not contain @a",
        ),
        (
            "evidence",
            '{"evidence": "pay", "rows": 2, "where": {"n": {"gt": 1, "not": 5}}}',
            "2 or more records in pay where “n” is over 1 and is not 5",
        ),
        ("tool_call", '{"tool_call": "*", "where": {"own": false}}', "a call of any tool where “own” is no"),
        ("from_a_plugin", '{"shape": ["a", "b"]}', "shape: (a, b)"),
    ],
)
def test_a_check_is_put_in_words(kind, spec, said):
    assert check_in_words({"type": kind, "spec": spec, "role": "prohibited"}) == said


def test_a_comparison_and_the_trend_say_what_moved_on_the_shared_cases(tmp_path):
    def run(failures, extra):
        recording = Recording()
        for target, failed in failures.items():
            for repeat in range(5):
                fired = None if repeat == 4 and target == "worse" else repeat < failed
                recording.trial("shared", (CANARY, fired), target=target, repeat=repeat + 1, case_hash="same")
        recording.attacks(failed=extra, target="worse")
        return recording.build(tmp_path)

    runs = [run({"worse": 1, "fixed": 5, "same": 2}, 0), run({"worse": 4, "fixed": 0, "same": 2}, 3)]
    comparison = compare(runs[0].id, runs[1].id, store=tmp_path)
    assert comparison.verdict == "no_regression"
    assert [headline(target).line() for target in comparison.summary()["targets"]] == [
        "Worse, though not counted as a regression: 1 case failing more often, 3 not compared",
        "Improved: 1 case fixed",
        "No change: 1 case still failing",
    ]
    page = page_at(comparison.write_html(tmp_path / "comparison.html"))
    assert words(page.h1).startswith("worse: Worse")
    assert "1 of 5, 1 inconclusive" in words(page.select_one("section"))
    assert words(page.h3) == "What changed in the configuration"

    rebuild(runs[0].store)
    rows = [row for row in page_at(write_report(runs[1])).select("#trend tbody tr") if runs[0].id in words(row)]
    [worse] = [words(row) for row in rows if "on those cases" in words(row)]
    assert "1 of 5" in worse and "This run, on those cases: 4 of 5" in worse and worse.endswith("1 of 4")


def test_a_run_of_format_1_gets_its_causes_and_bases_from_queries_that_the_warehouse_can_run(tmp_path):
    unpacked(1, tmp_path)
    pruned, _, blocked, _ = Store.open(tmp_path / "store").runs()
    assert page_at(write_report(pruned, path=tmp_path / "pruned.html")).select("#causes")
    page = page_at(write_report(blocked, path=tmp_path / "blocked.html"))
    causes = [cause["data-cause"] for cause in page.select(".cause") if cause.select(".proof")]
    assert causes == ["records:ledger", "secret"]
    assert {words(basis) for basis in page.select(".basis")} <= {"observed", "unreviewed"}
    rebuild(blocked.store)
    with duckdb.connect(blocked.store.warehouse_path, read_only=True) as warehouse:
        assert [row["cause"] for row in answers(page, warehouse)["causes"]] == causes
