"""A plan as a new run in the store."""

import random
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any

from redledger.tasks.plan.configuration import fingerprint, package_versions, target_record
from redledger.tasks.plan.plan import Plan
from redledger.tasks.plan.planned import BATCH_SIZE, batch_name
from redledger.tasks.plan.probes import garak_options
from redledger.tasks.plan.searches import search_rows
from redledger.tasks.plan.target_plan import TargetPlan
from redledger.warehouse.frameworks import keep_frameworks
from redledger.warehouse.manifest import Batch, Manifest
from redledger.warehouse.own.files import keep_own_files
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import WHOLE, Run, Store, to_arrow


def store_plan(plan: Plan, store: Store, now: datetime, **manifest_fields: Any) -> Run:
    """A run that holds every planned trial, its checks and the policy, and nothing observed yet."""
    loaded, evaluation = plan.loaded, plan.loaded.evaluation
    run = store.new_run(now)
    run.write(Table.TESTS, WHOLE, [test.row(each.target.name) for each in plan.targets for test in each.tests.values()])
    run.write(Table.SKIPPED, WHOLE, [row for each in plan.targets for row in each.skipped])
    keep_frameworks(run, plan.frameworks)
    keep_own_files(run, loaded.own_files)
    batches = [
        batch for index, each in enumerate(plan.targets) for batch in _batches(run, each, index, evaluation.seed)
    ]
    for row in (row for index, each in enumerate(plan.targets) for row in search_rows(loaded, each, index)):
        run.write(Table.SEARCHES, row["batch"], [row])
        batches.append(Batch(name=row["batch"], target=row["target"], trials=0))
    run.save(
        Manifest(
            run_id=run.id,
            name=evaluation.name,
            started_at=now,
            evaluation_file=str(loaded.path),
            fingerprint=fingerprint(loaded),
            seed=evaluation.seed,
            repeats=evaluation.repeats,
            context=evaluation.context,
            policy=evaluation.policy,
            budget=evaluation.budget,
            targets=tuple(target_record(target, loaded) for target in evaluation.targets),
            judges=tuple(target_record(judge, loaded) for judge in evaluation.judges),
            garak_options=garak_options(loaded),
            sources=tuple(plan.sources),
            packages=package_versions(),
            batches=tuple(batches),
            limits=tuple(plan.limits),
            **manifest_fields,
        )
    )
    return run


def _batches(run: Run, planned: TargetPlan, index: int, seed: int) -> Iterator[Batch]:
    """Shuffled, so that neither a budget nor a bad spell of the target falls on one test alone."""
    order = [(case, repeat) for case, repeats in planned.cases.values() for repeat in range(1, repeats + 1)]
    random.Random(seed).shuffle(order)
    with ThreadPoolExecutor(2) as pool:  # a batch is written while the next is made
        writing: list[Future[Path]] = []
        for number, start in enumerate(range(0, len(order), BATCH_SIZE)):
            name, target = batch_name(index, number), planned.target.name
            made = [case.rows(target, repeat, name) for case, repeat in order[start : start + BATCH_SIZE]]
            rows = {Table.TRIALS: [trial for trial, _ in made], Table.CHECKS: [row for _, its in made for row in its]}
            earlier = writing
            writing = [pool.submit(run.write, table, name, to_arrow(table, rows[table])) for table in rows]
            for write in earlier if start + BATCH_SIZE < len(order) else earlier + writing:
                write.result()
            yield Batch(name=name, target=target, trials=len(made))
