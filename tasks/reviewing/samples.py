"""The samples that were drawn from a run. The store keeps each, so that no one chooses its rows afterwards."""

from pathlib import Path

from redledger.spec.base import Model
from redledger.spec.errors import InputError, StoreError
from redledger.tasks.deriving.family import ancestors
from redledger.tasks.deriving.lineage import scored_manifest
from redledger.warehouse.build import compute
from redledger.warehouse.store import Run, replacing

MOST_TRIALS = 1_000_000


class Sample(Model):
    size: int
    """The most trials that it takes of one cell."""
    trials: tuple[str, ...]
    """The ids of those that need a label, in an order that says nothing of their verdicts."""


def draw(run: Run, size: int) -> Sample:
    """The sample that the SQL models draw from the run's seed."""
    if not 1 <= size <= MOST_TRIALS:
        raise InputError(f"a sample of {size} trials cannot be drawn", fix=f"Give a size from 1 to {MOST_TRIALS:,}.")
    manifest = scored_manifest(run)
    if size < (manifest.review_sample or 0):
        problem = f"the run {run.id} is reviewed on a sample of {manifest.review_sample}, which cannot shrink"
        raise InputError(problem, fix=f"Use `--sample {manifest.review_sample}` or more.")
    with compute(run, manifest.model_copy(update={"review_sample": size})) as connection:
        drawn = "select trial_id from review_draws where reviewable order by test, part = 'benign', shuffled"
        trials = tuple(trial_id for (trial_id,) in connection.execute(drawn).fetchall())
    if not trials:
        problem = f"the run {run.id} has no verdict of a detector or a judge to draw"
        raise InputError(problem, fix="Effects and sentinels need no review. Rerun trials that are inconclusive.")
    return Sample(size=size, trials=trials)


def keep(run: Run, sample: Sample) -> None:
    with replacing(path := _folder(run) / f"{sample.size}.json") as scratch:
        scratch.write_text(sample.model_dump_json() + "\n", encoding="utf-8")
    run.store.share(path)


def kept_samples(run: Run) -> list[Sample]:
    """Those of the run and of the runs that it was made from, smallest first."""
    files = (file for each in ancestors(run) for file in run.store.fetch_folder(_folder(each)).glob("*.json"))
    return sorted(map(_read, files), key=lambda sample: sample.size)


def _folder(run: Run) -> Path:
    """Outside the run's own folder, which is sealed."""
    return run.store.path / "samples" / run.id


def _read(file: Path) -> Sample:
    try:
        return Sample.model_validate_json(file.read_bytes())
    except ValueError:
        raise StoreError("is not a sample", file=file, fix="Draw it again, with the size in its name.") from None
