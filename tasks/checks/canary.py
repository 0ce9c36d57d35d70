"""The `canary` check."""

import json

import polars as pl

from redledger.spec import canaries
from redledger.spec.checks import (
    CanaryCheck,
)
from redledger.spec.vocabulary import Role
from redledger.tasks.checks.findings import Finding, hit
from redledger.tasks.checks.sentinels import SentinelCheck


class Canary(SentinelCheck):
    Settings = CanaryCheck

    def search(self, passages: pl.DataFrame) -> list[tuple[int, Finding]]:
        found = []
        columns = passages["number", "location", "text", "needle", "canaries", "role"]
        for number, location, text, written, values, role in columns.iter_rows():
            value = json.loads(values).get(written, written) if values else written
            shown = canaries.find(value, text)
            if shown is None and value != written and role != Role.EXPECTED:
                shown = canaries.find(written, text)  # the target holds it where no fresh value could be planted
            if shown is not None:
                found.append((number, hit(location, shown)))
        return found
