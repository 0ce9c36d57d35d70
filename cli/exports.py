"""The files for CI that `run`, `import` and `report` can write."""

from pathlib import Path

from redledger.reports.ci import write_junit, write_markdown
from redledger.warehouse.store import Run


def write_exports(run: Run, junit: Path | None, markdown: Path | None) -> None:
    if junit:
        write_junit(run, junit)
    if markdown:
        write_markdown(run, markdown)
