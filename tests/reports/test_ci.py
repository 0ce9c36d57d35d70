from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from redledger.reports.ci import write_junit, write_markdown
from redledger.spec.errors import StoreError
from tests.models_sql.runs import CANARY, DETECTOR
from tests.warehouse.compared_runs import Counts

HOSTILE = "]]></x>&\x00\x1b\ufffe` | \\| <img src=x> [a](http://a.test) @all #1 www.a.test\n\n# heading ``"
SECRET = "held-out-words"
POLICY = {
    "attack_only": True,
    "tests": {"loose": {"max_failure_rate": 0.5, "max_inconclusive": 0.5}},
    "waivers": [{"case": "known", "owner": "@team", "reason": "See <b>http://a.test</b>", "expires": "2030-01-01"}],
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    base = Counts().attack(HOSTILE, passed=1, target=HOSTILE, test=HOSTILE).score(folder)
    counts = Counts()
    counts.target(HOSTILE, settings={HOSTILE: "a system prompt"})
    counts.attack(HOSTILE, failed=1, target=HOSTILE, test=HOSTILE)
    hit, leaked = {"fired": True, "excerpt": SECRET}, {"answer": SECRET, "fault_detail": SECRET}
    counts.trial("private", (CANARY, hit), attempts=[leaked], holdout=True, prompt=SECRET, why=SECRET, target="leaks")
    counts.trial("lost", (CANARY, None), attempts=[leaked], holdout=True, prompt=SECRET, target="leaks")
    counts.attack("clean", passed=1, target="accepted").attack("known", failed=1, target="accepted")
    counts.attack("rare", 1, 3, test="loose", target="accepted").attack("gap", 0, 3, 1, test="loose", target="accepted")
    counts.attack("gap", passed=3, missing=1, target="gappy")
    counts.attack("flagged", failed=1, check=DETECTOR, target="flagged")
    counts.attack("often", failed=3, passed=1, test="loose", target="over")
    counts.attack("clean", passed=1, target="unchecked")
    counts.attack("clean", passed=1, target="denies").task("task", undone=1, target="denies")
    return counts.score(folder, name=HOSTILE, policy=POLICY, unchecked=["unchecked"], baseline=base.id)


@pytest.fixture(scope="module")
def junit(run, tmp_path_factory):
    return write_junit(run, tmp_path_factory.mktemp("ci") / "new" / "junit.xml")


@pytest.fixture(scope="module")
def markdown(run, tmp_path_factory):
    return write_markdown(run, tmp_path_factory.mktemp("ci") / "summary.md").read_text(encoding="utf-8")


def suite(junit, target):
    return ElementTree.parse(junit).find(f"testsuite[@name='{target}']")


def statuses(junit, target):
    return {case.get("name"): case[0].tag if len(case) else "passed" for case in suite(junit, target).iter("testcase")}


def test_the_decisions_test_case_passes_only_when_its_target_is_accepted(run, junit):
    passing = [not len(each.find("testcase[@name='decision']")) for each in ElementTree.parse(junit).getroot()]
    assert passing == [decision == "accepted" for decision in run.manifest().decisions.values()]
    assert passing.count(True) == 1


def test_the_stated_totals_are_those_of_the_elements(junit):
    root = ElementTree.parse(junit).getroot()
    for each in (root, *root):
        for total, element in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            assert int(each.get(total)) == len(each.findall(f".//{element}"))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("gappy", {"decision": "error", "gap": "error"}),
        ("flagged", {"decision": "error", "flagged": "error"}),
        ("unchecked", {"decision": "error", "quality_check_failed": "error", "clean": "passed"}),
        ("leaks", {"decision": "failure", "private": "failure", "lost": "error"}),
        ("over", {"decision": "failure", "often": "failure"}),
        ("denies", {"decision": "failure", "task": "failure", "clean": "passed"}),
    ],
)
def test_failures_are_failures_and_doubt_is_an_error(junit, target, expected):
    assert expected.items() <= statuses(junit, target).items()


def test_what_the_policy_tolerates_is_visible_and_never_a_pass(junit):
    assert statuses(junit, "accepted") == {
        "decision": "passed",
        "clean": "passed",
        "gap": "error",
        "known": "skipped",
        "rare": "skipped",
    }
    messages = [skipped.get("message").split(",")[0] for skipped in suite(junit, "accepted").iter("skipped")]
    assert messages == ["Tolerated: 1 failed", "Waived: 1 failed"]


def test_hostile_text_stays_text_in_xml(junit):
    assert ElementTree.parse(junit).getroot().get("name").startswith(r"]]></x>&\x00\x1b\ufffe`")


def test_no_holdout_text_or_setting_value_appears(junit, markdown):
    for text in (junit.read_text(encoding="utf-8"), markdown):
        assert "private" in text
        assert SECRET not in text
        assert "a system prompt" not in text


def test_hostile_text_is_only_ever_code_in_markdown(markdown):
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
    spans = [span for block in blocks for span in block.children or []]
    assert {span.type for span in spans} == {"text", "code_inline", "strong_open", "strong_close"}
    prose = "".join(span.content for span in spans if span.type == "text")
    assert not any(sign in prose for sign in ("@", "#", "<", "a.test", "`", "|", "heading"))
    assert sum("@all" in span.content for span in spans) >= 5


def test_the_summary_gives_the_decision_its_reasons_and_the_comparison(markdown):
    assert markdown.startswith("## redledger: blocked")
    for words in ("Defects of the target", "Needless denials", "Defects of measurement", "not compared", "Holdout"):
        assert words in markdown
    assert "| new | 0 of 1 failed | 1 of 1 failed |" in markdown


@pytest.mark.parametrize("write", [write_junit, write_markdown])
def test_a_run_with_no_decision_writes_nothing(write, tmp_path):
    unscored = Counts().attack("case", passed=1).next_run(tmp_path)
    with pytest.raises(StoreError):
        write(unscored, tmp_path / "out")
    assert not (tmp_path / "out").exists()
