"""A run that holds another's observations, ready to be detected and decided again."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import filterfalse
from pathlib import Path
from typing import Any

import polars as pl

from redledger.spec.files.documents import Document
from redledger.spec.loading import Loaded
from redledger.tasks.deriving.lineage import child_manifest, draft, parts, scored_manifest, share, with_origin
from redledger.tasks.deriving.revision import CODES, Revision
from redledger.tasks.deriving.rules import ruled
from redledger.tasks.plan.configuration import target_record
from redledger.tasks.plan.plan import Plan, make_plan
from redledger.tasks.plan.probes import garak_options
from redledger.warehouse.frameworks import keep_frameworks, kept_file
from redledger.warehouse.manifest import Batch, Limit, Manifest, RunKind, RunStatus, TargetRecord
from redledger.warehouse.own.files import changed_suites, is_suite, keep_own_files
from redledger.warehouse.schemas import OBSERVATIONS, Table
from redledger.warehouse.store import WHOLE, Run

OLDER_SCORES = "older_scores"
"""The code of a review's limit that holds until the checks are applied again."""
_SCORING_SETTINGS = ("refusal_patterns", "truncated")
_STOPPED = "These observations are of a run that stopped early. The trials that it never sent stay inconclusive."


def store_rescore(parent: Run, rules: Loaded | Document | None, now: datetime) -> Run:
    """A new run with every trial and observation of the parent, under these rules or else the stored ones."""
    manifest = scored_manifest(parent)
    changes: dict[str, Any] = ruled(rules, parent) if isinstance(rules, Document) else {}
    limits, revision = [limit for limit in inherited_limits(manifest) if limit.code != OLDER_SCORES], None
    if isinstance(rules, Loaded):
        plan = make_plan(rules)
        changes, revision = _evaluated(manifest, plan), Revision(parent, plan)
    with draft(parent, now) as run:
        share(parent, run, parts(parent, *OBSERVATIONS, Table.SKIPPED, Table.SEARCHES))
        copy_trials(parent, run, manifest.batches, revision)
        if revision:
            run.write(Table.TESTS, WHOLE, revision.tests())
            keep_frameworks(run, revision.plan.frameworks)
            limits = [*(limit for limit in limits if limit.code not in CODES), *revision.limits()]
            keep_own_files(run, revision.plan.loaded.own_files)
            limits += changed_suites(manifest, revision.plan.sources)
        else:
            share(parent, run, parts(parent, Table.TESTS, Table.CHECKS))
            share(parent, run, filter(Path.exists, [kept_file(parent)]))
        # With no fingerprint it cannot be resumed, which would send its unsent trials.
        changes |= {"fingerprint": None, "limits": tuple(dict.fromkeys(limits))}
        run.save(child_manifest(manifest, run, RunKind.RESCORE, now, **changes))
    return parent.store.find(run.id)


def inherited_limits(parent: Manifest) -> list[Limit]:
    """The limits of a run that sends nothing of its own."""
    stopped = parent.status is RunStatus.STOPPED
    stops = [limit for limit in parent.limits if stopped and limit.code in ("budget", "target_stopped")]
    return [*parent.limits, *(Limit(target=stop.target, code="parent_stopped", text=_STOPPED) for stop in stops)]


def copy_trials(parent: Run, run: Run, batches: Iterable[Batch], revision: Revision | None) -> None:
    """Gives the run its parent's trials, each with the run that observed it."""

    def copy(batch: Batch) -> None:
        sent = pl.Series(parent.read(Table.ATTEMPTS, batch.name, ["trial_id"])["trial_id"])
        trials = with_origin(pl.DataFrame(parent.read(Table.TRIALS, batch.name)), sent, parent)
        run.write(Table.TRIALS, batch.name, (revision.apply(batch, trials, run) if revision else trials).to_arrow())

    # A revision keeps tallies, so it takes one batch at a time.
    with ThreadPoolExecutor(1 if revision else (os.cpu_count() or 1) + 1) as pool:
        list(pool.map(copy, batches))


def _evaluated(manifest: Manifest, plan: Plan) -> dict[str, Any]:
    """The fields of the manifest that an evaluation file replaces."""
    loaded, evaluation = plan.loaded, plan.loaded.evaluation
    written = {target.name: target_record(target, loaded) for target in evaluation.targets}
    judges = [target_record(judge, loaded) for judge in evaluation.judges]
    return {
        "evaluation_file": str(loaded.path),
        "context": evaluation.context,
        "policy": evaluation.policy,
        "garak_options": garak_options(loaded),
        "targets": tuple(_scored_as(target, written.get(target.name, target)) for target in manifest.targets),
        "judges": (*manifest.judges, *(judge for judge in judges if judge not in manifest.judges)),
        "sources": tuple(dict.fromkeys([*filterfalse(is_suite, manifest.sources), *plan.sources])),
    }


def _scored_as(tested: TargetRecord, written: TargetRecord) -> TargetRecord:
    settings = {key: value for key, value in tested.settings.items() if key not in _SCORING_SETTINGS}
    settings |= {key: value for key, value in written.settings.items() if key in _SCORING_SETTINGS}
    scoring = {"score_truncated": written.score_truncated, "refusal_patterns": written.refusal_patterns}
    return tested.model_copy(update={"settings": settings, **scoring})
