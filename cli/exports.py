"""The files for other tools that `run`, `import`, `rescore` and `report` can write."""

from pathlib import Path

from redledger.reports.ci import write_junit, write_markdown
from redledger.reports.exports import write_oscal, write_sarif
from redledger.warehouse.store import Run


def write_exports(run: Run, junit: Path | None, markdown: Path | None, sarif: Path | None, oscal: Path | None) -> None:
    for write, path in ((write_junit, junit), (write_markdown, markdown), (write_sarif, sarif), (write_oscal, oscal)):
        if path:
            write(run, path)
