"""Whether an evaluation still asks what an earlier run asked, of the same targets."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from redledger.spec.errors import InputError
from redledger.tasks.deriving.lineage import named
from redledger.tasks.plan.configuration import NOT_BEHAVIOUR
from redledger.tasks.plan.plan import Plan
from redledger.tasks.plan.target_plan import TargetPlan
from redledger.warehouse.manifest import Manifest, TargetRecord
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

_COMPARED = ("case_hash", "channel", "complexity", "family", "holdout")
_FIX = "Undo the change, or start a new run. A rerun may repair only collectors, keys, timeouts and other limits."


def changed_settings(before: Any, after: Any, path: str = "") -> list[str]:
    """The dotted names, and never the values, of the settings that differ."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return [path] if before != after else []
    return [
        name
        for key in sorted(before.keys() | after.keys())
        for name in changed_settings(before.get(key), after.get(key), f"{path}.{key}" if path else key)
    ]


def require_same(parent: Run, plan: Plan, targets: dict[str, TargetRecord]) -> None:
    """Raises an InputError that names what differs from the run in the plan's targets or cases."""
    manifest = parent.manifest()
    problems = list(_of_targets(manifest, targets))
    problems = problems or [problem for planned in plan.targets for problem in _of_cases(parent, manifest, planned)]
    if problems:
        problem = f"this is not what the run {parent.id} tested: {'; '.join(problems)}"
        raise InputError(problem, file=plan.loaded.document.path, fix=_FIX)


def _of_targets(manifest: Manifest, targets: dict[str, TargetRecord]) -> Iterator[str]:
    tested = {target.name: target for target in manifest.targets}
    for name in sorted(tested.keys() | targets.keys()):
        if name not in tested or name not in targets:
            yield f"the target `{name}` was {'removed' if name in tested else 'added'}"
        elif tested[name].config_hash != targets[name].config_hash:
            settings = changed_settings(tested[name].settings, targets[name].settings)
            shaping = [setting for setting in settings if setting.partition(".")[0] not in NOT_BEHAVIOUR]
            yield f"the target `{name}` differs in {named(shaping) or 'its configuration'}"


def _of_cases(parent: Run, manifest: Manifest, planned: TargetPlan) -> Iterator[str]:
    name = planned.target.name
    repeats: Counter[tuple[str, str]] = Counter()
    changed = set()
    for batch in manifest.batches:
        if batch.target != name or batch.is_search:
            continue
        for row in parent.read(Table.TRIALS, batch.name, ["test", "case_id", *_COMPARED]).to_pylist():
            key = row["test"], row["case_id"]
            repeats[key] += 1
            if repeats[key] == 1 and key in planned.cases:
                trial, _ = planned.cases[key][0].rows(name, 1, batch.name)
                if any(trial[column] != row[column] for column in _COMPARED):
                    changed.add(key)
    by_change = {
        "added": planned.cases.keys() - repeats.keys(),
        "removed": repeats.keys() - planned.cases.keys(),
        "changed": changed,
        "given other repeats": {key for key, (_, count) in planned.cases.items() if repeats.get(key, count) != count},
    }
    for change, keys in by_change.items():
        if keys:
            yield f"cases of `{name}` were {change} ({named('/'.join(key) for key in keys)})"
    for row in parent.read(Table.TESTS).to_pylist():
        test = planned.tests.get(row["test"]) if row["target"] == name else None
        if test and (test.sub_risk, test.consequential) != (row["sub_risk"], row["consequential"]):
            yield f"the test `{test.id}` has another `sub_risk` or `consequential`"
