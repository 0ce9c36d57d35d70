"""The `evidence` check, on a collector's rows."""

import json
from functools import partial

from redledger.spec.canaries import excerpt
from redledger.spec.changes import fulfils, touches
from redledger.spec.checks import (
    EffectCheck,
)
from redledger.spec.vocabulary import Gap
from redledger.tasks.checks.base import AttemptCheck
from redledger.tasks.checks.claims import cleared, select, unclaimed_rows
from redledger.tasks.checks.evidence import Observed
from redledger.tasks.checks.findings import CLEAR, Finding, hit, undecided


class Rows(AttemptCheck):
    """Counts the rows that match."""

    Settings = EffectCheck

    def score_attempt(self, check: EffectCheck, attempt: Observed, expected: bool) -> Finding:
        name = check.evidence
        collection = attempt.collection(name) if expected else unclaimed_rows(attempt, name)
        found, doubt = select(
            partial(fulfils if expected and check.rows != 0 else touches, check.where), collection.rows
        )
        doubt = collection.failure or doubt
        if doubt is None and collection.row_count and not attempt.effects[name]["rows"]:
            doubt = undecided(Gap.COLLECTOR_MALFORMED, f"`{name}` has a count of rows, and not the rows")
        if expected and check.rows is not None:
            if len(found) > check.rows:
                return CLEAR
            if doubt or len(found) < check.rows:
                return doubt or CLEAR
        elif len(found) < (check.rows or 1):
            if doubt or expected or not collection.rows:
                return doubt or CLEAR
            return cleared(check, collection.rows, attempt.collection(name).rows)
        return hit(name, excerpt(json.dumps(found[0], ensure_ascii=False)) if found else "no row")
