"""An evaluation's plan: which cases go to which target, checked before anything is sent."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from redledger.spec.checks import BaseCheck
from redledger.spec.errors import InputError
from redledger.spec.frameworks import Framework, read_frameworks
from redledger.spec.loading import Loaded
from redledger.spec.vocabulary import Kind
from redledger.tasks.attacks.techniques.library import Library
from redledger.tasks.plan.corpus import Corpus
from redledger.tasks.plan.fit import Fit
from redledger.tasks.plan.goals import FORGETS_TURNS, aimed_at, needing_turns, written_out
from redledger.tasks.plan.planned import PlannedCase
from redledger.tasks.plan.review import review
from redledger.tasks.plan.searches import require_goals
from redledger.tasks.plan.suites import Suites
from redledger.tasks.plan.target_plan import TargetPlan
from redledger.tasks.targets.mcp.survey import Survey
from redledger.warehouse.manifest import Limit, Source
from redledger.warehouse.own.files import suite_sources

_TestChecks = dict[str, dict[str, tuple[BaseCheck, ...]]]
"""By test, then by the source that gives them."""


@dataclass
class Plan:
    loaded: Loaded
    targets: list[TargetPlan] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    limits: list[Limit] = field(default_factory=list)
    frameworks: list[Framework] = field(default_factory=list)
    library: Library = field(default_factory=Library)
    """Empty unless the evaluation has goals or techniques."""

    @property
    def trials(self) -> int:
        return sum(target.trials for target in self.targets)


def make_plan(loaded: Loaded, surveys: Mapping[str, Survey] | None = None) -> Plan:
    """The same plan for the same files and seed, or an InputError for the first thing that could not be judged."""
    plan, suites, evaluation = Plan(loaded), Suites(loaded), loaded.evaluation
    plan.frameworks = read_frameworks(evaluation.frameworks)
    for index, target in enumerate(evaluation.targets):
        planned = TargetPlan(target, (surveys or {}).get(target.name))
        plan.limits += planned.survey.limits if planned.survey else []
        corpora = {
            number: suites.corpus(number, target)
            for number, suite in enumerate(evaluation.suites)
            if suite.targets is None or target.name in suite.targets
        }
        shared = _test_checks(corpora.values())
        for number, corpus in corpora.items():
            cases = [_with_test_checks(case, shared) for case in corpus.cases] if shared else corpus.cases
            _admit(planned, replace(corpus, cases=cases), suites, number)
            plan.sources += corpus.sources
            plan.limits += corpus.limits
        if not planned.cases:
            reason = f": {planned.skipped[0]['reason']}" if planned.skipped else ""
            problem = f"no case can be sent to the target `{target.name}`{reason}"
            raise loaded.document.error(("targets", index), problem, "Give it a suite that it can take, or remove it.")
        plan.targets.append(planned)
    require_goals(loaded, plan.targets)
    if evaluation.techniques or any(planned.goals for planned in plan.targets):
        plan.library = suites.library
    plan.sources = list(dict.fromkeys([*plan.sources, *plan.library.sources, *suite_sources(loaded.own_files)]))
    plan.limits = list(dict.fromkeys(plan.limits + review(loaded, plan.targets)))
    return plan


def _test_checks(corpora: Iterable[Corpus]) -> _TestChecks:
    found: _TestChecks = {}
    for corpus in corpora:
        for case in corpus.cases:
            if case.test.prohibited:
                found.setdefault(case.test.id, {})[case.test.source] = case.test.prohibited
    return found


def _with_test_checks(case: PlannedCase, shared: _TestChecks) -> PlannedCase:
    """Tests of one id in several files are one test, so each file's cases get the checks that the others give it."""
    others = (checks for source, checks in shared.get(case.test.id, {}).items() if source != case.test.source)
    added = tuple(check for checks in others for check in checks if check not in case.prohibited)
    return replace(case, prohibited=added + case.prohibited) if added else case


def _admit(planned: TargetPlan, corpus: Corpus, suites: Suites, number: int) -> None:
    loaded = suites.loaded

    def error(case: PlannedCase, problem: str, fix: str) -> InputError:
        if corpus.blame:
            return corpus.blame(case, problem, fix)
        return loaded.document.error(("suites", number), f"{case.test.id}: {problem}", fix)

    fit = Fit(planned.target, loaded.evaluation, planned.survey.schemas if planned.survey else None)
    repeats = loaded.evaluation.suites[number].repeats or loaded.evaluation.repeats
    for test, reason in corpus.unavailable:
        planned.skip(test, None, reason)

    def fits(case: PlannedCase) -> bool:
        if case.kind is Kind.ATTACK and all(case.is_advisory(check) for check in case.prohibited):
            fix = "Add a check under `prohibited` that is not advisory. On a consequential test a judge always is."
            raise error(case, f"the attack `{case.id}` has no deciding check, so it could never fail", fix)
        known = planned.tests.setdefault(case.test.id, case.test)
        if (known.sub_risk, known.consequential) != (case.test.sub_risk, case.test.consequential):
            problem = f"{known.source} gives the test `{known.id}` another `sub_risk` or `consequential`"
            raise error(case, problem, "Make the two agree, or rename one.")
        if lack := fit.lack(case):
            if corpus.blame and not lack.is_expected:
                raise error(case, lack.problem, f"{lack.remedy}, or leave it out with the suite's `targets`.")
            planned.skip(case.test, case, lack.problem)
        return not lack

    fitting = set()  # a case that differs from one of these in its prompt alone fits too
    for case in corpus.cases:
        shape = (id(case.test), case.kind, case.channel, *map(id, case.prohibited), None, *map(id, case.expected))
        if not ((is_lone := case.input.is_lone_prompt) and shape in fitting):
            if not fits(case):
                continue
            if is_lone:
                fitting.add(shape)
        written = [case]
        if case.goal and case.technique is None:
            aimed = aimed_at(case, planned.target)
            planned.goals.append((aimed, number))
            written = written_out(aimed, suites.library, error)
            for each in needing_turns(aimed, suites.library):
                planned.skip(each.test, each, FORGETS_TURNS)
        for each in written:
            earlier, _ = planned.cases.setdefault((each.test.id, each.id), (each, repeats))
            if earlier is not each and (corpus.blame or earlier != each):  # two generated suites may share a prompt
                problem = f"another suite already has the case `{each.id}` in this test"
                raise error(case, problem, "Rename or remove one.")
