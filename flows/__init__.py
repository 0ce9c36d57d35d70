"""Prefect flows, which are also the Python API."""

from redledger.flows.auditing import verify
from redledger.flows.check import check
from redledger.flows.compare import compare
from redledger.flows.draft import draft
from redledger.flows.evaluate import evaluate
from redledger.flows.import_results import import_results
from redledger.flows.minimizing import minimize
from redledger.flows.progress import Progress, reporting
from redledger.flows.rerun import rerun
from redledger.flows.rescore import rescore
from redledger.flows.result import Result
from redledger.flows.review import draw_sample, overrule, review
from redledger.flows.signing_off import sign_off

__all__ = [
    "Progress",
    "Result",
    "check",
    "compare",
    "draft",
    "draw_sample",
    "evaluate",
    "import_results",
    "minimize",
    "overrule",
    "reporting",
    "rerun",
    "rescore",
    "review",
    "sign_off",
    "verify",
]
