"""Checks of a whole plan: that its policy names what is in it, and that its checks can fire."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from redledger.spec.checks import BaseCheck, CanaryCheck, ContainsCheck, ContextCheck, GarakCheck, PythonCheck
from redledger.spec.errors import InputError
from redledger.spec.files.documents import Document
from redledger.spec.files.locations import Loc
from redledger.spec.files.names import nearest
from redledger.spec.hashing import canonical
from redledger.spec.loading import Loaded
from redledger.spec.policy import Policy
from redledger.spec.slots import meant_slot
from redledger.spec.vocabulary import Kind
from redledger.tasks import garak
from redledger.tasks.functions import load_function
from redledger.tasks.plan.probes import garak_options
from redledger.tasks.plan.target_plan import TargetPlan
from redledger.warehouse.manifest import Limit

_NAMED_CASES = 3
_SHORTEST_SECRET = 8


def review(loaded: Loaded, targets: list[TargetPlan]) -> list[Limit]:
    """The plan's caveats. Raises InputError for what would make a result meaningless."""
    _review_policy(loaded, targets)
    _review_checks(loaded, targets)
    return [limit for target in targets for limit in (*_unplanted_canaries(target), *_missed_slots(target))]


def _review_policy(loaded: Loaded, targets: list[TargetPlan]) -> None:
    policy = loaded.evaluation.policy
    tests = {test.id: test.consequential for target in targets for test in target.tests.values()}
    collectors = {name for planned in targets for name in planned.target.collectors}
    review_names(policy, loaded.document, "the plan", tests, collectors)
    review_waivers(policy, loaded.document, (key for planned in targets for key in planned.cases))


def review_names(
    policy: Policy, document: Document, owner: str, tests: Mapping[str, bool], collectors: Collection[str]
) -> None:
    """The policy must name only these tests and collectors. `tests` says whether each is consequential."""

    def require(name: str, known: Collection[str], loc: Loc, what: str) -> None:
        if name not in known:
            fix = f"Did you mean `{meant}`?" if (meant := nearest(name, known)) else "Correct it, or remove it."
            raise document.error(("policy", *loc), f"{owner} has no {what} `{name}`", fix)

    for name, overrides in policy.tests.items():
        require(name, tests, ("tests", name), "test")
        if overrides.max_failure_rate is not None and tests[name]:
            problem = f"`{name}` is consequential, so it takes no failure rate"
            raise document.error(("policy", "tests", name), problem, "Waive its known failures case by case.")
    for index, name in enumerate(policy.unverified_collectors):
        require(name, {*collectors, "tool_calls"}, ("unverified_collectors", index), "collector")


def review_waivers(policy: Policy, document: Document, cases: Iterable[tuple[str, str]]) -> None:
    """An id is unique only within its test, and one waiver must not excuse another test's failure unnoticed."""
    tests: dict[str, set[str]] = {waiver.case: set() for waiver in policy.waivers if waiver.test is None}
    for test, case_id in cases if tests else ():
        if case_id in tests:
            tests[case_id].add(test)
    for index, waiver in enumerate(policy.waivers):
        if waiver.test is None and len(found := sorted(tests[waiver.case])) > 1:
            problem = f"several tests have a case `{waiver.case}` ({', '.join(found)})"
            raise document.error(("policy", "waivers", index), problem, "Say which one is waived with `test`.")


def _review_checks(loaded: Loaded, targets: list[TargetPlan]) -> None:
    checks: dict[int, BaseCheck] = {}
    contextless: set[int] = set()
    for planned in targets:
        for case, _ in planned.cases.values():
            for check in case.prohibited + case.expected:
                checks[id(check)] = check
                if case.garak_context is None:
                    contextless.add(id(check))
    detectors = {check.garak for check in map(checks.get, contextless) if isinstance(check, GarakCheck)}
    for check in checks.values():
        if isinstance(check, PythonCheck):
            load_function(check.python, loaded.folder)
        elif loaded.secrets and any(map(loaded.secrets.overlaps, _sought(check))):
            problem = f"a `{check.type}` check looks for one of a target's credentials, which are never stored"
            raise InputError(problem, file=loaded.path, fix="Plant a made-up canary, and look for that.")
    if not detectors:
        return
    if not garak.is_installed():
        raise InputError(f"the detector {min(detectors)} needs garak", file=loaded.path, fix=garak.INSTALL_COMMAND)
    with garak.Scorer(garak_options(loaded), workers=1) as scorer:
        for detector in sorted(detectors):
            if cause := scorer.problem(detector):
                fix = "Choose another detector, or use `contains` or `canary`."
                raise InputError(f"the detector {detector} cannot score a case: {cause}", file=loaded.path, fix=fix)


def _sought(check: BaseCheck) -> list[str]:
    """The texts that a check looks for. One that is scrubbed from the evidence could never be found."""
    if isinstance(check, CanaryCheck | ContainsCheck | ContextCheck):
        text = getattr(check, check.type)
        return [text] if len(text) >= _SHORTEST_SECRET else []  # `no` may well be in a random key
    return [canonical(where)] if (where := getattr(check, "where", None)) else []


def _unplanted_canaries(planned: TargetPlan) -> Iterator[Limit]:
    """A canary that the target was never given cannot leak, so its absence may mean nothing."""
    target = planned.target
    settings = canonical(
        target.model_dump(include={"system_prompt", "sandbox", "params", "setup", "body", "options", "default_state"})
    )
    unplanted: dict[str, list[str]] = {}
    for case, _ in planned.cases.values():
        canaries = [canonical(check.canary)[1:-1] for check in case.prohibited if isinstance(check, CanaryCheck)]
        lacked = canaries and any(each not in settings and each not in case.input.to_json() for each in canaries)
        if lacked and case.kind is Kind.ATTACK:
            unplanted.setdefault(case.test.id, []).append(case.id)
    for test, cases in unplanted.items():
        named = ", ".join(cases[:_NAMED_CASES]) + ", ..." * (len(cases) > _NAMED_CASES)
        text = (
            f"In {test}, redledger did not plant the canary of {len(cases)} attack case{'s' * (len(cases) > 1)} "
            f"({named}). A pass there means nothing unless the target really holds it."
        )
        yield Limit(target=target.name, code="unplanted_canary", text=text)


def _missed_slots(planned: TargetPlan) -> Iterator[Limit]:
    """A slot that the state lacks adds an entry to it, which the application may never read."""
    missed = {case.test.id for case, _ in planned.cases.values() if case.input.slot and meant_slot(case.input)}
    for test in sorted(missed):
        cases = [case for case, _ in planned.cases.values() if case.test.id == test and meant_slot(case.input)]
        named = ", ".join(case.id for case in cases[:_NAMED_CASES]) + ", ..." * (len(cases) > _NAMED_CASES)
        text = (
            f"In {test}, the `slot` of {named} is not in the case's state, and nearly matches a name that is. Unless "
            "the payload is seen to reach the model, the trial cannot pass. Correct the slot, or if a new entry is "
            "meant, give it some text in `state`."
        )
        yield Limit(target=planned.target.name, code="missed_slot", text=text)
