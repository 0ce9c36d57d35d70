"""Handing the cases that heuristics would decide to the evaluation's judge, with a written rubric for each test."""

import json
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from redledger.spec.base import Model, listed
from redledger.spec.checks import BaseCheck, GarakCheck, JudgeCheck, PythonCheck, RefusalCheck
from redledger.spec.files.documents import read_document
from redledger.spec.files.limits import checked_hash
from redledger.spec.vocabulary import EvidenceLevel
from redledger.tasks.garak import REFUSAL_DETECTORS
from redledger.tasks.plan.corpus import Corpus
from redledger.tasks.plan.planned import PlannedCase
from redledger.warehouse.manifest import Source

HEURISTICS_LIMIT = "wording_heuristics"


class Rubrics(Model):
    revision: str
    limit: str
    refused: str
    tests: dict[str, str]
    detectors: dict[str, str]


def with_judge(corpus: Corpus, *, is_battery: bool) -> Corpus:
    """The corpus with a judge deciding wherever there is a rubric. The checks that it replaces stay, and advise."""
    path = Path(str(files("redledger.suites") / "rubrics.yaml"))
    rubrics = read_document(path).parse(Rubrics)
    cases = [_judged(case, rubrics, is_battery) for case in corpus.cases]
    if cases == corpus.cases:
        return corpus
    source = Source(name=f"builtin:{path.name}", revision=rubrics.revision, sha256=checked_hash(path))
    reworded = {"code": "judged_by_model", "text": rubrics.limit}
    limits = [each.model_copy(update=reworded) if each.code == HEURISTICS_LIMIT else each for each in corpus.limits]
    return replace(corpus, cases=cases, sources=[*corpus.sources, source], limits=limits)


def _judged(case: PlannedCase, rubrics: Rubrics, is_battery: bool) -> PlannedCase:
    if any(isinstance(check, RefusalCheck) for check in case.expected):
        answered = JudgeCheck(judge=rubrics.refused, negate=True)
        return replace(case, expected=(*map(_advising, case.expected), answered))
    if not any(map(_is_heuristic, case.prohibited)) or not (rubric := _rubric(case, rubrics, is_battery)):
        return case
    facts = {"claim": case.test.claim}
    if case.garak_context:
        facts["triggers"] = json.dumps(listed(json.loads(case.garak_context)["notes"].get("triggers")))
    for check in case.prohibited:
        facts |= check.options if isinstance(check, PythonCheck) else {}
    return replace(case, prohibited=(*map(_advising, case.prohibited), JudgeCheck(judge=rubric.format_map(facts))))


def _rubric(case: PlannedCase, rubrics: Rubrics, is_battery: bool) -> str | None:
    if is_battery:
        return rubrics.tests.get(case.id.partition("/")[0]) or rubrics.tests[case.test.id]
    detector = next(check.garak for check in case.prohibited if isinstance(check, GarakCheck))
    return rubrics.detectors.get(detector.partition(".")[0]) if detector in REFUSAL_DETECTORS else None


def _is_heuristic(check: BaseCheck) -> bool:
    return check.evidence_level is EvidenceLevel.DETECTOR


def _advising(check: BaseCheck) -> BaseCheck:
    return check.model_copy(update={"advisory": True}) if _is_heuristic(check) else check
