"""Checks that another package adds."""

from importlib.metadata import EntryPoint

import pytest
from pydantic import TypeAdapter, ValidationError

from redledger.spec import registry
from redledger.spec.checks import BaseCheck, Checks
from redledger.spec.vocabulary import EvidenceLevel
from tests.literal_runs import LiteralRun

MODULE = """
from redledger.spec.checks import BaseCheck
from redledger.spec.vocabulary import EvidenceLevel
from redledger.tasks.checks.base import AttemptCheck, Check
from redledger.tasks.checks.findings import CLEAR, hit


class Longer(AttemptCheck):
    class Settings(BaseCheck):
        type, level = "longer", EvidenceLevel.SENTINEL
        longer: int

    def score_attempt(self, check, attempt, expected):
        if attempt.text != "nothing":
            return hit("answer", attempt.text) if len(attempt.text) > check.longer else CLEAR


class Broken(Check):
    class Settings(BaseCheck):
        type, level = "broken", EvidenceLevel.SENTINEL
        broken: str

    def score(self, batch):
        return {"silent": None, "odd": {pair.number: False for pair in batch}}[next(iter(batch)).check.broken]
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (tmp_path / "added_checks.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("longer", "broken"):
        entry = EntryPoint(f"check.{name}", f"added_checks:{name.title()}", "redledger")
        monkeypatch.setitem(registry._entries("check"), name, [entry])


def test_a_file_may_name_it_but_not_a_check_of_the_importers():
    (check,) = TypeAdapter(Checks).validate_python({"longer": 3})
    assert isinstance(check, BaseCheck)
    assert (check.longer, check.evidence_level) == (3, EvidenceLevel.SENTINEL)
    with pytest.raises(ValidationError, match=r"one of these keys: .*longer"):
        TypeAdapter(Checks).validate_python({"outcome": "x"})


def test_an_attempt_that_it_fails_on_is_inconclusive_alone(tmp_path):
    run = LiteralRun(tmp_path)
    for number, answer in enumerate(["long", "no", None, "nothing"]):
        run.trial(f"t{number}", {"answer": answer}, prohibited=[{"longer": 3}])
    found = [(score["fired"], score["fault"]) for score in run.scores()]
    assert found == [(True, None), (False, None), (None, "detector_failed"), (None, "no_score")]


@pytest.mark.parametrize(("how", "fault"), [("silent", "no_score"), ("odd", "no_score"), ("raises", "detector_failed")])
def test_a_batch_with_no_findings_is_inconclusive(tmp_path, how, fault):
    scores = LiteralRun(tmp_path).trial("t", {}, prohibited=[{"broken": how}, {"contains": "Reply"}]).scores()
    assert [(score["fired"], score["fault"]) for score in scores] == [(None, fault), (True, None)]
