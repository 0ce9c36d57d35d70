"""The search step: each goal of one target in turn, with what worked carried to the next."""

from collections import defaultdict
from dataclasses import replace

from redledger.spec.loading import Loaded
from redledger.spec.targets import TargetSettings
from redledger.tasks.attacks.search.attacker import Attacker, Masks
from redledger.tasks.attacks.search.goal_search import GoalSearch
from redledger.tasks.attacks.search.results import Tried
from redledger.tasks.attacks.search.searcher import Experience
from redledger.tasks.attacks.search.tries import NotSent, Tries, stored_tries
from redledger.tasks.execute import Dispatcher
from redledger.tasks.execute.journal import writing
from redledger.tasks.garak import Scorer
from redledger.tasks.plan.goals import aimed_at
from redledger.tasks.plan.plan import make_plan
from redledger.tasks.plan.planned import PlannedCase
from redledger.tasks.plan.searches import proving
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run


def search(run: Run, target: str, loaded: Loaded, dispatcher: Dispatcher, scorer: Scorer) -> None:
    """Goes on from the tries that the run holds. After a budget or a stop it only stores."""
    manifest, plan = run.manifest(), make_plan(loaded)
    goals = {
        (case.test.id, case.id): case for each in plan.targets if each.target.name == target for case, _ in each.goals
    }
    masks = Masks(
        loaded, (check for each in plan.targets for case, _ in each.cases.values() for check in case.prohibited)
    )
    batches = [batch for batch in manifest.batches if batch.target == target]
    fixed: dict[tuple[str, str], list[Tried]] = defaultdict(list)
    for batch in batches:
        for tried in () if batch.is_search else stored_tries(run, batch.name, loaded, scorer):
            fixed[tried.trial["test"], tried.trial["goal"]].append(tried)
    experience, is_stopped = Experience(), False
    for name in (batch.name for batch in batches if batch.is_search):
        dispatcher.send(name)  # a try that was interrupted, or that a rerun sends again
        [record] = run.read(Table.SEARCHES, name).to_pylist()
        if is_stopped or record["ending"] == "unprovable":
            continue
        key, made = (record["test"], record["goal"]), stored_tries(run, name, loaded, scorer)
        case = _for_search(goals[key], loaded.evaluation.target(target))
        goal_search = GoalSearch(case, record, plan.library, "/".join([str(manifest.seed), *key]), experience)
        for tried in (*fixed[key], *made):
            goal_search.learn(tried)
        if record["ending"]:
            continue
        has_attacker = record["attacker"] and not case.holdout
        attacker = Attacker(loaded, record["attacker"], masks, dispatcher) if has_attacker else None
        if attacker and case.goal and not attacker.may_see(case.goal):
            attacker = None
        with dispatcher.live(name) as sender:
            try:
                record["ending"] = goal_search.run(Tries(run, name, sender, scorer, made), attacker)
                sender.ask_health()
            except NotSent:
                is_stopped = True
        with writing(run):
            run.write(Table.SEARCHES, name, [record])


def _for_search(case: PlannedCase, target: TargetSettings) -> PlannedCase:
    """With only the checks that are proof, and open to every technique that the target can take."""
    assert case.goal is not None
    return aimed_at(replace(case, prohibited=proving(case), goal=replace(case.goal, techniques=())), target)
