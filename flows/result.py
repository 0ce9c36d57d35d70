"""What a flow returns."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from redledger.spec.vocabulary import Decision
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.query import open_results
from redledger.warehouse.store import Run


@dataclass(frozen=True)
class Result:
    """A scored run."""

    run: Run
    notes: tuple[str, ...] = ()
    """Things to tell the user that are about this invocation, and not about the evidence."""

    @cached_property
    def manifest(self) -> Manifest:
        return self.run.manifest()

    @property
    def run_id(self) -> str:
        return self.run.id

    @property
    def decision(self) -> Decision:
        """The worst decision of any target."""
        return self.manifest.decision or Decision.INCONCLUSIVE

    @property
    def exit_code(self) -> int:
        return self.decision.exit_code

    @property
    def report(self) -> Path:
        return self.run.report_path

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows of a query over this run's tables."""
        with open_results(self.run) as connection:
            return connection.execute(sql).fetchall()
