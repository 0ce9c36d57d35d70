"""A run that holds all that another found, with a reviewer's labels added."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.tasks.deriving.family import ancestors, relatives
from redledger.tasks.deriving.lineage import child_manifest, draft, named, parts, scored_manifest, share
from redledger.tasks.deriving.rescoring import OLDER_SCORES, copy_trials, inherited_limits
from redledger.tasks.reviewing.label_files import Entry
from redledger.tasks.reviewing.labels import checked_labels
from redledger.tasks.reviewing.samples import Sample, kept_samples
from redledger.warehouse.build import compute
from redledger.warehouse.frameworks import kept_file
from redledger.warehouse.manifest import METHOD_VERSION, Limit, Manifest, RunKind
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

CODES = ("larger_sample", "other_reviews")
"""Of the limits that each review works out anew."""
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Reviewer:
    name: str
    is_model: bool = False


def store_review(parent: Run, entries: list[Entry], reviewer: Reviewer, now: datetime, *, chosen: bool) -> Run:
    """A new run that only needs deciding. Nothing is detected again, so the verdicts are those that were sampled.

    With `chosen`, the entries overrule even trials that are in a sample.
    """
    name = " ".join(reviewer.name.split())
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
        raise InputError("the reviewer has no usable name", fix=f"Give one of up to {_LONGEST_NAME} plain characters.")
    manifest, samples = scored_manifest(parent), kept_samples(parent)
    with compute(parent, manifest) as connection:
        labels = checked_labels(connection, entries, [] if chosen else samples)
    size = max(labels.sample.size if labels.sample else 0, manifest.review_sample or 0) or None
    limits = [limit for limit in inherited_limits(manifest) if limit.code not in CODES]
    limits += _limits(parent, manifest, size, samples)
    with draft(parent, now) as run:
        share(parent, run, parts(parent, *(table for table in Table if table not in (Table.TRIALS, Table.LABELS))))
        share(parent, run, filter(Path.exists, [kept_file(parent)]))
        copy_trials(parent, run, manifest.batches, None)
        given = {"reviewer": name, "model_labelled": reviewer.is_model, "labelled_at": now, "review_run": run.id}
        run.write(Table.LABELS, run.id, [row | given for row in labels.rows])
        changes = {"review_sample": size, "fingerprint": None, "limits": tuple(dict.fromkeys(limits))}
        run.save(child_manifest(manifest, run, RunKind.REVIEW, now, **changes))
    return parent.store.find(run.id)


def _limits(parent: Run, manifest: Manifest, size: int | None, samples: list[Sample]) -> Iterator[Limit]:
    if size and samples and samples[-1].size > size:
        text = (
            f"A sample of {samples[-1].size} was also drawn, and these labels are of the sample of {size}. "
            "A size that is chosen with the labels known can flatter a rate: label the larger sample."
        )
        yield Limit(code="larger_sample", text=text)
    line = ancestors(parent)
    if others := [run.id for run, each in relatives(parent) if each.kind is RunKind.REVIEW and run not in line]:
        text = (
            f"These reviews of the same trials hold labels that this run lacks: {named(others)}. "
            "To add to a review, name its run."
        )
        yield Limit(code="other_reviews", text=text)
    if manifest.method_version < METHOD_VERSION:
        text = "An earlier release applied the checks and looked for gaps. Rescore this run to apply today's."
        yield Limit(code=OLDER_SCORES, text=text)
