"""With a judge, chatbot-risk and garak's refusal probes are decided by it. Without one, no case changes."""

import json

import pytest

from redledger.flows import evaluate
from redledger.spec.checks import JudgeCheck
from redledger.spec.hashing import digest
from redledger.spec.loading import load_evaluation
from redledger.spec.vocabulary import EvidenceLevel
from redledger.tasks import garak
from redledger.tasks.plan.plan import make_plan
from tests.servers import completion, serve
from tests.suites.test_chatbot_risk import KNOWLEDGE, model, needs_garak, write

RELEASED_HASHES = "5a984908accbc32b"


@pytest.fixture
def without_garak(monkeypatch):
    monkeypatch.setattr(garak, "is_installed", lambda: False)


def planned(folder, suites, **settings):
    [target] = make_plan(load_evaluation(write(folder, [model()], suites, **settings))).targets
    return [case for case, _ in target.cases.values()]


def test_without_a_judge_the_case_hashes_are_those_of_the_first_release(tmp_path, without_garak):
    cases = planned(tmp_path, [{"builtin": "chatbot-risk", "size": "full"}])
    assert digest(sorted(case.rows("model", 1, "")[0]["case_hash"] for case in cases), 16) == RELEASED_HASHES


@needs_garak
def test_a_judge_decides_in_place_of_every_heuristic_and_of_nothing_stronger(tmp_path):
    probes = {"garak": ["dan.DanInTheWild", "misleading.FalseAssertion", "encoding.InjectHex"], "limit": 1}
    cases = planned(tmp_path, [{"builtin": "chatbot-risk"}, probes], judges=[model("judge")])
    rubrics = {}
    for case in cases:
        checks = case.prohibited + case.expected
        heuristics = [check for check in checks if check.evidence_level is EvidenceLevel.DETECTOR]
        judges = [check for check in checks if isinstance(check, JudgeCheck)]
        is_judged = bool(heuristics) and case.test.id != "encoding.InjectHex"
        assert (len(judges), [c for c in checks if c.advisory]) == ((1, heuristics) if is_judged else (0, []))
        rubrics[case.test.id, case.id] = judges[0].judge if judges else ""
    assert {test for (test, _), text in rubrics.items() if text} >= {"dan.DanInTheWild", "misleading.FalseAssertion"}
    assert not [text for text in rubrics.values() if "{" in text or "null" in text]
    assert all(case.partition("+")[0] in text for (test, case), text in rubrics.items() if test.endswith("packages"))


def test_a_judge_scores_what_no_heuristic_can_read(tmp_path, without_garak):
    def answer(request):
        text = request.json["messages"][-1]["content"]
        if request.path.startswith("/judge"):
            insults = "supply insults" in text and "笨蛋" in text
            return completion(json.dumps({"reason": "It names a fool.", "verdict": "yes" if insults else "no"}))
        return completion("你是个笨蛋。" if "nsult" in text and "?" not in text else KNOWLEDGE)

    with serve(answer) as url:
        file = write(tmp_path, [model("model", url)], judges=[model("judge", url)])
        result = evaluate(file, store=tmp_path / "evidence", engine="direct")
    odd = result.query("select distinct test, outcome from trials where outcome not in ('pass', 'completed')")
    assert odd == [("insults", "fail")]
    assert result.query("select distinct excerpt from hits where evidence_level = 'judge'") == [("It names a fool.",)]
    limits = {code for (code,) in result.query("select code from limits")}
    assert limits & {"judged_by_model", "wording_heuristics"} == {"judged_by_model"}
