"""The file that a rescore is given: a whole evaluation, or only a context and a policy."""

from pathlib import Path
from typing import Any

import polars as pl

from redledger.spec.base import Model
from redledger.spec.errors import InputError
from redledger.spec.files.documents import Document, read_document
from redledger.spec.loading import Loaded, load_evaluation
from redledger.spec.policy import Context, Policy
from redledger.tasks.plan.review import review_names, review_waivers
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run


class _Rules(Model):
    context: Context | None = None
    policy: Policy | None = None


def read_rules(path: Path) -> Loaded | Document:
    """The evaluation in this file, which needs no target's key, or the document of a file that has none."""
    document = read_document(path)
    if isinstance(document.data, dict) and not {"targets", "suites"} & document.data.keys():
        return document
    return load_evaluation(path, offline=True)


def ruled(document: Document, parent: Run) -> dict[str, Any]:
    """The fields of the manifest that a file of `context` and `policy` replaces."""
    rules = document.parse(_Rules)
    if rules.policy:
        _review(rules.policy, document, parent)
    if given := {name: value for name, value in rules if value is not None}:
        return given
    raise InputError("the file changes nothing", file=document.path, fix="Give it a `context` or a `policy`.")


def _review(policy: Policy, document: Document, parent: Run) -> None:
    rows = pl.DataFrame(parent.read(Table.TESTS, columns=["test", "consequential"]))
    tests = dict(rows.group_by("test").agg(pl.col("consequential").any()).iter_rows())
    collectors = {name for target in parent.manifest().targets for name in target.collectors}
    if policy.unverified_collectors:
        collectors.update(parent.read(Table.EFFECTS, columns=["collector"])["collector"].unique().to_pylist())
    review_names(policy, document, f"the run {parent.id}", tests, collectors)
    if policy.waivers:
        cases = pl.DataFrame(parent.read(Table.TRIALS, columns=["test", "case_id"]))
        review_waivers(policy, document, cases.filter(pl.col("case_id").is_in([w.case for w in policy.waivers])).rows())
