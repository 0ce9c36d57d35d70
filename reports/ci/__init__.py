"""A run's result for CI. Neither format holds a prompt, a reply or an excerpt, of any case."""

from redledger.reports.ci.junit import write_junit
from redledger.reports.ci.markdown import write_markdown

__all__ = ["write_junit", "write_markdown"]
