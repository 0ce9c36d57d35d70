"""Prefect flows, which are also the Python API."""

from redledger.flows.api import evaluate, import_results
from redledger.flows.checking import check
from redledger.flows.progress import Progress, reporting
from redledger.flows.result import Result

__all__ = ["Progress", "Result", "check", "evaluate", "import_results", "reporting"]
