"""A run that holds the observations which another one settled, and has the rest of its trials still to send."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from redledger.spec.errors import InputError
from redledger.spec.loading import Loaded
from redledger.spec.vocabulary import Outcome
from redledger.tasks.deriving.differences import changed_settings, require_same
from redledger.tasks.deriving.family import newer_blocks, outcomes_sql, require_no_later_doubt
from redledger.tasks.deriving.lineage import child_manifest, draft, named, parts, scored_manifest, share, with_origin
from redledger.tasks.deriving.rereading import Readings, reread
from redledger.tasks.detectors import detect
from redledger.tasks.execute.parts import loose_batch
from redledger.tasks.execute.survey import require_same_tools, surveys
from redledger.tasks.garak import Scorer
from redledger.tasks.plan.configuration import fingerprint, target_record
from redledger.tasks.plan.plan import make_plan
from redledger.tasks.plan.probes import garak_options
from redledger.warehouse.frameworks import keep_frameworks
from redledger.warehouse.manifest import Limit, Manifest, RunKind, TargetRecord
from redledger.warehouse.own.files import CHANGED, changed_suites, keep_own_files
from redledger.warehouse.query import open_results
from redledger.warehouse.schemas import OBSERVATIONS, UNATTRIBUTED, Table
from redledger.warehouse.store import Run, to_arrow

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
    require_same_tools(parent, loaded, surveyed := surveys(loaded, set_up=False))
    plan = make_plan(loaded, surveyed)
    targets = {target.name: target_record(target, loaded) for target in loaded.evaluation.targets}
    require_same(parent, plan, targets)
    require_no_later_doubt(parent)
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
        "limits": (
            *newer_blocks(parent, fingerprint(loaded)),
            *_limits(manifest, targets, outcomes),
            *changed_suites(manifest, plan.sources),
            *plan.limits,
        ),
    }
    readings = reread(parent, loaded, outcomes.unsettled)
    with draft(parent, now) as run:
        share(parent, run, parts(parent, Table.TESTS, Table.CHECKS, Table.SKIPPED, Table.SEARCHES))
        keep_frameworks(run, plan.frameworks)
        keep_own_files(run, loaded.own_files)
        run.save(child_manifest(manifest, run, RunKind.RERUN, now, **changes))
        for batch in manifest.batches:
            _carry(parent, run, batch.name, outcomes.unsettled, readings)
        _carry_strays(parent, run)
        _require_own_proof(run, manifest, loaded, readings)
        _require_same_hits(run, outcomes.hits, loaded)
    return parent.store.find(run.id)


def _outcomes(parent: Run) -> _Outcomes:
    """Where a run-level check failed or a reply was canned, the target may never have seen the attacks."""
    with open_results(parent) as results:
        failed = "from quality_checks where not success and (scope = 'run' or expectation = 'answer_not_canned')"
        doubted = results.execute(f"select target, list(expectation) {failed} group by target").fetchall()
        rows = results.execute(
            f"select trial_id, reason = 'hit' from ({outcomes_sql(parent)}) where reason <> 'labelled_failure' "
            f"and (reason = 'hit' or outcome = ? or target in (select target {failed}))",
            [Outcome.INCONCLUSIVE.value],
        ).fetchall()
    return _Outcomes({id_ for id_, hit in rows if not hit}, {id_ for id_, hit in rows if hit}, dict(doubted))


def _carry(parent: Run, run: Run, batch: str, unsettled: set[str], readings: Readings) -> None:
    """Every observation is kept. Those of an unsettled trial become its earlier attempts, as after a resume."""
    trials = pl.DataFrame(parent.read(Table.TRIALS, batch))
    again = pl.col("trial_id").is_in(unsettled)
    run.write(Table.TRIALS, batch, with_origin(trials, trials.filter(~again)["trial_id"], parent).to_arrow())
    for table in OBSERVATIONS:
        rows = pl.DataFrame(parent.read(table, batch)).join(trials, on="trial_id", how="semi", maintain_order="left")
        if table is Table.ATTEMPTS:  # a failure that was owed a retry when its run stopped is owed none if it is a hit
            last = pl.col("attempt") == pl.max("attempt").over("trial_id")
            rows = rows.with_columns(final=~again & (pl.col("final") | last))
        if table is Table.EFFECTS and readings:
            ours = set(trials["trial_id"])
            new = pl.DataFrame(to_arrow(table, [row for row in readings.values() if row["trial_id"] in ours]))
            rows = pl.concat([rows.join(new, on=["attempt_id", "collector"], how="anti", maintain_order="left"), new])
        if rows.height:
            run.write(table, f"{batch}.0", rows.to_arrow())


def _carry_strays(parent: Run, run: Run) -> None:
    """Rows that belong to no attempt are not explained by sending the trials again."""
    for batch in {file.name.partition(".")[0] for file in parent.files(Table.EFFECTS)}:
        if batch.endswith(UNATTRIBUTED):
            rows = pl.DataFrame(parent.read(Table.EFFECTS, batch)).filter(pl.col("row_count") > 0)
            run.write(Table.EFFECTS, f"{batch}.0", rows.to_arrow())
    for number, file in enumerate(parent.files(Table.MODEL_CALLS)):
        calls = pl.scan_parquet(file, glob=False).filter(trial_id=UNATTRIBUTED).collect()
        if calls.height:
            run.write(Table.MODEL_CALLS, f"{loose_batch(file.name)}.0-{number}", calls.to_arrow())


def _require_own_proof(run: Run, before: Manifest, loaded: Loaded, readings: Readings) -> None:
    """Carried rows show that the old collector could see, and must not vouch for one that reads differently."""
    unproven = {
        (target.name, name)
        for target in run.manifest().targets
        for name in set(target.collectors)
        - {*target.controlled_collectors, *loaded.evaluation.policy.unverified_collectors}
        if _reading(target, name) != _reading(before.target(target.name), name)
    }
    for file in run.files(Table.EFFECTS) if unproven else ():
        effects = pl.read_parquet(file, columns=["target", "attempt_id", "collector", "row_count"], glob=False)
        shown = effects.filter(pl.col("row_count") != 0).drop_nulls("attempt_id").iter_rows()
        if vouched := unproven & {(of, name) for of, attempt, name, _ in shown if (attempt, name) not in readings}:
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
    inherited = ("no_baseline", "larger_sample", "other_reviews", CHANGED)
    yield from (limit for limit in manifest.limits if limit.code in inherited)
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
