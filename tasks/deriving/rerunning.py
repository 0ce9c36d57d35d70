"""A run that holds the observations which another one settled, and has the rest of its trials still to send."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from redledger.spec.errors import InputError
from redledger.spec.loading import Loaded
from redledger.spec.vocabulary import Outcome
from redledger.tasks.deriving.differences import changed_settings, require_same
from redledger.tasks.deriving.lineage import child_manifest, draft, named, parts, scored_manifest, share, with_origin
from redledger.tasks.detectors import detect
from redledger.tasks.garak import Scorer
from redledger.tasks.plan.configuration import fingerprint, target_record
from redledger.tasks.plan.plan import make_plan
from redledger.tasks.plan.probes import garak_options
from redledger.warehouse.build import result_files
from redledger.warehouse.frameworks import keep_frameworks
from redledger.warehouse.manifest import Limit, Manifest, RunKind, RunStatus, TargetRecord
from redledger.warehouse.query import open_results
from redledger.warehouse.schemas import OBSERVATIONS, Table
from redledger.warehouse.store import Run

_WAITING = ("timeout_s", "settle_s", "max_rows")
"""A collector's settings that cannot make it read another place."""


@dataclass(frozen=True)
class _Outcomes:
    unsettled: set[str]
    """The trials to send again."""
    hits: set[str]
    doubted: dict[str, list[str]]
    """The run-level quality checks that failed, by target."""


def store_rerun(parent: Run, loaded: Loaded, now: datetime) -> Run | None:
    """A new run that lacks only the parent's unsettled trials, or None if it has none."""
    manifest = scored_manifest(parent)
    if any(target.imported for target in manifest.targets):
        fix = "To send its attacks to your target, list its file under `suites` with `replay`."
        raise InputError(f"the run {parent.id} was imported, so it has no target to send to", fix=fix)
    plan = make_plan(loaded)
    targets = {target.name: target_record(target, loaded) for target in loaded.evaluation.targets}
    require_same(parent, plan, targets)
    _require_no_later_failure(parent)
    outcomes = _outcomes(parent)
    if not outcomes.unsettled:
        return None
    evaluation = loaded.evaluation
    # The targets keep their order, since batches are named for it.
    changes = {
        "targets": tuple(targets[target.name] for target in manifest.targets),
        "judges": tuple(target_record(judge, loaded) for judge in evaluation.judges),
        "name": evaluation.name,
        "evaluation_file": str(loaded.path),
        "fingerprint": fingerprint(loaded),
        "context": evaluation.context,
        "policy": evaluation.policy,
        "budget": evaluation.budget,
        "garak_options": garak_options(loaded),
        "sources": tuple(plan.sources),
        "limits": (*_limits(manifest, targets, outcomes), *plan.limits),
    }
    with draft(parent, now) as run:
        share(parent, run, parts(parent, Table.TESTS, Table.CHECKS, Table.SKIPPED))
        keep_frameworks(run, plan.frameworks)
        run.save(child_manifest(manifest, run, RunKind.RERUN, now, **changes))
        for batch in manifest.batches:
            _carry(parent, run, batch.name, outcomes.unsettled)
        _require_own_proof(run, manifest, loaded)
        _require_same_hits(run, outcomes.hits, loaded)
    return parent.store.find(run.id)


def _outcomes(parent: Run) -> _Outcomes:
    """Where a run-level check failed, a clean result may only mean that the target never saw the attack."""
    with open_results(parent) as results:
        failed = "from quality_checks where scope = 'run' and not success"
        doubted = results.execute(f"select target, list(expectation) {failed} group by target").fetchall()
        rows = results.execute(
            f"select trial_id, reason = 'hit' from trials "
            f"where reason = 'hit' or outcome = ? or target in (select target {failed})",
            [Outcome.INCONCLUSIVE.value],
        ).fetchall()
    return _Outcomes({id_ for id_, hit in rows if not hit}, {id_ for id_, hit in rows if hit}, dict(doubted))


def _require_no_later_failure(parent: Run) -> None:
    """Otherwise one could rerun a run, or another that shares its trials, until a flaky failure did not show."""
    manifests = {run.id: run.manifest() for run in parent.store.runs()}
    own = _ancestry(parent.id, manifests)
    for run in parent.store.runs():
        manifest = manifests.get(run.id)
        if not manifest or manifest.kind is not RunKind.RERUN or run.id in own:
            continue
        if _ancestry(run.id, manifests)[-1] != own[-1]:
            continue
        rerun_as = f"the trials of the run {parent.id} were rerun as {run.id}"
        if manifest.status not in (RunStatus.FINISHED, RunStatus.STOPPED):
            problem = f"{rerun_as}, which is {manifest.status} and may hold failures that this would replace"
            raise InputError(problem, fix=f"Finish it with `--resume {run.id}`, or start a new run.")
        if trials := result_files(run).get("trials"):
            found = pl.scan_parquet(trials, glob=False).filter(pl.col("origin_run").is_null(), reason="hit")
            if found.head(1).collect().height:
                problem = f"{rerun_as}, which found failures that this would replace"
                raise InputError(problem, fix=f"Use `--rerun {run.id}`.")


def _ancestry(run_id: str, manifests: dict[str, Manifest]) -> list[str]:
    """The run, its parent and so on, as far as the store shows."""
    line = [run_id]
    while (manifest := manifests.get(line[-1])) and manifest.parent and manifest.parent not in line:
        line.append(manifest.parent)
    return line


def _carry(parent: Run, run: Run, batch: str, unsettled: set[str]) -> None:
    trials = pl.DataFrame(parent.read(Table.TRIALS, batch))
    kept = pl.Series([trial_id for trial_id in trials["trial_id"] if trial_id not in unsettled], dtype=pl.String)
    run.write(Table.TRIALS, batch, with_origin(trials, kept, parent).to_arrow())
    for table in OBSERVATIONS:
        rows = pl.DataFrame(parent.read(table, batch)).filter(pl.col("trial_id").is_in(kept.implode()))
        if table is Table.ATTEMPTS:  # a failure that was owed a retry when its run stopped is owed none here
            rows = rows.with_columns(final=pl.col("final") | (pl.col("attempt") == pl.max("attempt").over("trial_id")))
        if rows.height:
            run.write(table, f"{batch}.0", rows.to_arrow())


def _require_own_proof(run: Run, before: Manifest, loaded: Loaded) -> None:
    """Carried rows show that the old collector could see, and must not vouch for one that reads differently."""
    unproven = {
        (target.name, name)
        for target in run.manifest().targets
        for name in set(target.collectors)
        - {*target.controlled_collectors, *loaded.evaluation.policy.unverified_collectors}
        if _reading(target, name) != _reading(before.target(target.name), name)
    }
    for file in run.files(Table.EFFECTS) if unproven else ():
        effects = pl.read_parquet(file, columns=["target", "collector", "row_count"], glob=False)
        if vouched := unproven & set(effects.filter(pl.col("row_count") != 0)["target", "collector"].iter_rows()):
            target, name = min(vouched)
            raise InputError(
                f"the collector `{name}` of `{target}` has changed, and nothing would show if it were now blind",
                file=loaded.document.path,
                fix="Give it a `control`, or start a new run.",
            )


def _reading(target: TargetRecord, collector: str) -> dict[str, object]:
    settings = target.settings.get("collectors", {}).get(collector, {})
    return {key: value for key, value in settings.items() if key not in _WAITING}


def _require_same_hits(run: Run, hits: set[str], loaded: Loaded) -> None:
    """Carried trials are detected again, and a changed function or refusal pattern must not clear one."""
    manifest, lost = run.manifest(), set()
    with Scorer(manifest.garak_options) as scorer:
        for batch in manifest.batches:
            trials = run.read(Table.TRIALS, batch.name, ["trial_id", "test", "case_id"]).to_pylist()
            if failed := [trial for trial in trials if trial["trial_id"] in hits]:
                detect(run, batch.name, scorer=scorer, folder=loaded.folder)
                deciding = pl.DataFrame(run.read(Table.CHECKS, batch.name)).filter(role="prohibited", advisory=False)
                scores = pl.DataFrame(run.read(Table.SCORES, batch.name)).filter("fired")
                fired = set(scores.join(deciding, ["trial_id", "check_id"])["trial_id"])
                lost |= {f"{trial['test']}/{trial['case_id']}" for trial in failed if trial["trial_id"] not in fired}
    if lost:
        raise InputError(
            f"today's detectors or settings would clear failures of the run {manifest.parent} ({named(lost)})",
            file=loaded.document.path,
            fix="Undo the change. If it is meant, `rescore` that run with this file, and rerun the result.",
        )


def _limits(manifest: Manifest, targets: dict[str, TargetRecord], outcomes: _Outcomes) -> Iterator[Limit]:
    yield from (limit for limit in manifest.limits if limit.code == "no_baseline")
    for tested in manifest.targets:
        if repaired := changed_settings(tested.settings, targets[tested.name].settings):
            text = f"These settings changed after run {manifest.run_id}: {named(repaired)}."
            yield Limit(target=tested.name, code="repaired_settings", text=text)
        if uncontrolled := sorted({*tested.collectors} - {*targets[tested.name].controlled_collectors}):
            text = (
                f"With no control for {named(uncontrolled)}, rows carried over from run {manifest.run_id} count as "
                "proof that effects can be seen. A collector that has gone blind since would not show."
            )
            yield Limit(target=tested.name, code="carried_proof", text=text)
        if failed := outcomes.doubted.get(tested.name):
            text = (
                f"Run {manifest.run_id} failed the quality check {named(failed)}, so only its hits were carried over."
            )
            yield Limit(target=tested.name, code="parent_doubted", text=text)
