"""The `contains` check."""

from redledger.spec.checks import ContainsCheck
from redledger.tasks.checks.findings import Finding
from redledger.tasks.checks.sentinels import PatternCheck, first_hit
from redledger.warehouse.received.passages import Passage


class Contains(PatternCheck):
    Settings = ContainsCheck

    def search(self, work: list[tuple[ContainsCheck, list[Passage]]]) -> list[Finding | None]:
        return [first_hit(check.find, passages) for check, passages in work]
