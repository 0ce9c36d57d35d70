"""The detect step: every check of a batch, on every attempt that may have been delivered."""

from pathlib import Path
from typing import TypeGuard

import polars as pl

from redledger.spec import registry
from redledger.spec.errors import StoreError
from redledger.spec.vocabulary import Gap
from redledger.tasks.checks.base import Batch
from redledger.tasks.checks.echoes import echoed
from redledger.tasks.checks.evidence import Evidence
from redledger.tasks.checks.findings import CLEAR, Finding, failed, undecided
from redledger.tasks.checks.malformed_calls import doubted
from redledger.tasks.checks.variants import taken_literally
from redledger.tasks.garak import Scorer
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run, to_arrow


def detect(run: Run, batch: str, *, scorer: Scorer, folder: Path | None = None) -> None:
    """Writes the batch's part of `scores`. Users' functions are also looked for in `folder`, or the current one."""
    found = [scores(evidence, scorer, folder or Path.cwd()) for evidence in Evidence.stored(run, batch)]
    run.write(Table.SCORES, batch, pl.concat(found).to_arrow())


def scores(evidence: Evidence, scorer: Scorer, folder: Path) -> pl.DataFrame:
    """A row of `scores` for each check on each delivered attempt."""
    found: dict[int, Finding] = {}
    for (name,), pairs in evidence.pairs.partition_by("type", as_dict=True).items():
        found |= _findings(str(name), Batch(evidence, pairs, scorer, folder))
    found |= taken_literally(evidence, found)
    found |= echoed(evidence, found)
    found |= doubted(evidence, found)
    places: dict[Finding, int] = {}  # most findings are alike
    order = [places.setdefault(found[number], len(places)) for number in range(len(found))]
    findings = pl.DataFrame(to_arrow(Table.SCORES, [finding._asdict() for finding in places]).select(Finding._fields))
    pairs = evidence.pairs.select("trial_id", "attempt_id", "check_id", usual_level="evidence_level")
    return pairs.hstack(findings[order, :]).with_columns(
        score=pl.coalesce("score", pl.col("fired").cast(pl.Float64)),
        evidence_level=pl.coalesce("evidence_level", "usual_level"),
    )


def _findings(name: str, batch: Batch) -> dict[int, Finding]:
    """A finding for every pair, whatever the check does."""
    check, given = registry.load("check", name), {}
    missing = undecided(Gap.NO_SCORE, f"the `{name}` check gave no finding")
    try:
        given = dict(check().score(batch) or {})
    except StoreError:
        raise  # the evidence could not be read, so the step fails and can be run again
    except (Exception, SystemExit) as error:  # another package's check can raise anything
        missing = failed(name, error)
    numbers = batch.pairs["number"].to_list()
    return {
        number: each if (each := given.get(number)) is CLEAR or _is_finding(each) else missing for number in numbers
    }


def _is_finding(value: object) -> TypeGuard[Finding]:
    return isinstance(value, Finding) and isinstance(value.fired, bool | None)
