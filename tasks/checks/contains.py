"""The `contains` check."""

from dataclasses import replace

import polars as pl

from redledger.spec.checks import ContainsCheck, stored_check
from redledger.tasks.checks.base import Batch
from redledger.tasks.checks.findings import CLEAR, Finding
from redledger.tasks.checks.sentinels import PatternCheck, first_hit
from redledger.warehouse.received.passages import Passage
from redledger.warehouse.received.screening import may_spell

_WORTH_SCREENING = 20
"""For fewer attempts, compiling a needle's patterns takes longer than reading each in full."""


class Contains(PatternCheck):
    Settings = ContainsCheck

    def score(self, batch: Batch) -> dict[int, Finding]:
        """Reads in full only the attempts that could hold the text."""
        clear: list[int] = []
        shared = batch.pairs.filter(pl.len().over("spec") >= _WORTH_SCREENING)
        for (spec,), pairs in shared.partition_by("spec", as_dict=True).items():
            check = stored_check(ContainsCheck.type, str(spec))
            assert isinstance(check, ContainsCheck)
            plain = pairs.select("number", "attempt_id").join(batch.evidence.plain_texts, on="attempt_id")
            clear += plain["number"].filter(~may_spell(check.contains, plain["text"])).to_list()
        left = batch.pairs.filter(~pl.col("number").is_in(clear))
        return dict.fromkeys(clear, CLEAR) | super().score(replace(batch, pairs=left))

    def search(self, work: list[tuple[ContainsCheck, list[Passage]]]) -> list[Finding | None]:
        return [first_hit(check.find, passages) for check, passages in work]
