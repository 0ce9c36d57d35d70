"""A run's findings for code scanning and governance tools. Neither holds a prompt, a reply or a held-out case."""

from redledger.reports.exports.oscal import write_oscal
from redledger.reports.exports.sarif import write_sarif

__all__ = ["write_oscal", "write_sarif"]
