"""What can be found wrong with the user's own models and suites before any request."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from redledger.expectations.own_suites import suite_problems
from redledger.spec.loading import Loaded
from redledger.tasks.plan.configuration import target_record
from redledger.warehouse.build import build
from redledger.warehouse.comparison import regression_check
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.own.building import build_models, problem_lines
from redledger.warehouse.store import Store


def own_problems(loaded: Loaded) -> list[str]:
    """A sentence for each. They are tried on a run with no trials, which has every table and column."""
    if not loaded.own_files:
        return []
    models = [file for file in loaded.own_files if file.kind == "model"]
    with TemporaryDirectory(prefix="redledger-") as folder:
        now = datetime.now(UTC)
        run = Store(Path(folder)).new_run(now)
        targets = tuple(target_record(target, loaded) for target in loaded.evaluation.targets)
        manifest = Manifest(run_id=run.id, name=loaded.evaluation.name, started_at=now, targets=targets)
        if models:
            build(run, manifest, regression_check(run, manifest))
        return [
            *problem_lines(build_models(models, run, Path(folder), bind_only=True)),
            *suite_problems([file for file in loaded.own_files if file.kind == "suite"], run, manifest),
        ]
