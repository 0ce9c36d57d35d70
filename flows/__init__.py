"""Prefect flows, which are also the Python API."""

from redledger.flows.api import evaluate, import_results
from redledger.flows.auditing import verify
from redledger.flows.checking import check
from redledger.flows.comparing import compare
from redledger.flows.deriving import rerun, rescore
from redledger.flows.minimizing import minimize
from redledger.flows.progress import Progress, reporting
from redledger.flows.result import Result

__all__ = [
    "Progress",
    "Result",
    "check",
    "compare",
    "evaluate",
    "import_results",
    "minimize",
    "reporting",
    "rerun",
    "rescore",
    "verify",
]
