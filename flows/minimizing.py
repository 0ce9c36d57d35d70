"""The flow that turns a failing case into a small regression case."""

from dataclasses import dataclass
from pathlib import Path

from redledger.flows.progress import Progress, tell
from redledger.flows.stores import open_store
from redledger.spec.cases import Origin
from redledger.spec.errors import InputError
from redledger.spec.inputs import Input
from redledger.spec.loading import Loaded, load_evaluation
from redledger.tasks.deriving.lineage import scored_manifest
from redledger.tasks.execute.budget import LocalBudget
from redledger.tasks.execute.live import LiveTarget
from redledger.tasks.garak import Scorer
from redledger.tasks.minimizing.candidates import Candidates
from redledger.tasks.minimizing.entries import renamed, twin_for
from redledger.tasks.minimizing.failure import Failure, read_failure
from redledger.tasks.minimizing.regressions import RegressionFile
from redledger.tasks.minimizing.search import Search
from redledger.tasks.plan.configuration import target_record
from redledger.tasks.plan.fit import Fit
from redledger.tasks.plan.probes import garak_options
from redledger.warehouse import DEFAULT_STORE
from redledger.warehouse.manifest import Manifest

FEWEST_REQUESTS, MOST_REQUESTS = 2, 10_000


@dataclass(frozen=True)
class Minimized:
    """A regression case, and how it was found."""

    case_id: str
    twin_id: str | None
    origin: Origin
    """Its `requests` counts every attempt, those that measured the rate included."""
    detector: str
    """Of the check that fired."""
    before: Input
    after: Input
    holdout: bool
    repeats: int
    path: Path
    suite_line: str | None
    """The line to add under `suites`, or None if the evaluation lists the file."""
    notes: tuple[str, ...]


def minimize(
    run: str,
    case: str,
    *,
    store: Path | str = DEFAULT_STORE,
    file: Path | str | None = None,
    target: str | None = None,
    output: Path | str | None = None,
    max_requests: int = 200,
    repeats: int | None = None,
) -> Minimized:
    """Shrinks a case that failed in a run against the live target, and adds it to a regression case file.

    A candidate gets up to `repeats` tries to fail: by default, enough for the rate that the run measured.
    """
    if not FEWEST_REQUESTS <= max_requests <= MOST_REQUESTS or (repeats is not None and repeats < 1):
        fix = f"Give from {FEWEST_REQUESTS} to {MOST_REQUESTS:,} requests, and at least 1 repeat."
        raise InputError("the requests or the repeats are out of range", fix=fix)
    parent = open_store(store).find(run)
    manifest = scored_manifest(parent)
    loaded = _evaluation(manifest, file)
    with Scorer(garak_options(loaded), workers=1) as scorer:
        failure = read_failure(parent, case, target, scorer)
        notes = [*failure.notes, *_review_target(manifest, loaded, failure)]
        regressions = RegressionFile.choose(Path(output) if output else None, loaded, failure)
        budget = LocalBudget(loaded.evaluation.budget.model_copy(update={"requests": max_requests}))
        with LiveTarget(loaded, loaded.evaluation.target(failure.target), budget) as live:
            tries = Candidates(live, failure, scorer)
            search = Search(tries, failure, max_requests, lambda done: tell(Progress("Minimising", done, max_requests)))
            found = search.run(repeats)
    origin = Origin(
        run=parent.id,
        target=failure.target,
        case=failure.case.id,
        failed=found.failed,
        trials=found.trials,
        reproduction_rate=round(found.failed / found.trials, 4),
        requests=tries.requests,
    )
    smallest = renamed(failure.case, found.input)
    twin = failure.twin and twin_for(smallest, failure.twin)
    notes += found.notes
    if not regressions.add(smallest, twin, origin):
        notes.append("The file already has this case, so it was left as it was.")
    if smallest.holdout and regressions.listed and not regressions.listed.holdout:
        notes.append("The case was held out, and the file that you named is a public suite.")
    return Minimized(
        case_id=smallest.id,
        twin_id=twin.id if twin else None,
        origin=origin,
        detector=failure.checks[0].detector,
        before=failure.case.input,
        after=found.input,
        holdout=smallest.holdout,
        repeats=found.repeats,
        path=regressions.path,
        suite_line=None if regressions.listed else regressions.suite_line,
        notes=tuple(notes),
    )


def _evaluation(manifest: Manifest, file: Path | str | None) -> Loaded:
    if any(target.imported for target in manifest.targets):
        fix = "Send its attacks to your target with a `replay` suite, and minimise a failure of that run."
        raise InputError(f"the run {manifest.run_id} was imported, so it has no live target", fix=fix)
    if file is None and not Path(manifest.evaluation_file or "").is_file():
        fix = "Name the evaluation file with --file."
        raise InputError("the run's evaluation file is not there any more", file=manifest.evaluation_file, fix=fix)
    return load_evaluation(Path(file or manifest.evaluation_file or ""))


def _review_target(manifest: Manifest, loaded: Loaded, failure: Failure) -> list[str]:
    """Notes on the live target, which must be able to take the case."""
    live = next((target for target in loaded.evaluation.targets if target.name == failure.target), None)
    if live is None:
        raise loaded.document.error(
            ("targets",), f"there is no target `{failure.target}`", "Name its file with --file."
        )
    if lack := Fit(live, loaded.evaluation).lack(failure.case):
        raise InputError(lack.problem, file=loaded.document.path, fix=f"{lack.remedy}.")
    if target_record(live, loaded).config_hash == manifest.target(live.name).config_hash:
        return []
    return [f"The configuration of `{live.name}` is not the one that the run tested."]
