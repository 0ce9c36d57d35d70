"""The calls to the model that hold a prohibited `context` text, and that no trial answers for."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from redledger.expectations.trial_frames import scan
from redledger.spec import canaries
from redledger.spec.checks import ContextCheck
from redledger.spec.vocabulary import Role
from redledger.warehouse.schemas import UNATTRIBUTED, Table
from redledger.warehouse.store import Run

_KEY = ["attempt_id", "sequence"]
_OFFERS_TOOLS = pl.col("tools").fill_null("{}") != "{}"
_IS_SENT = (pl.col("step") == "send") & pl.col("api").is_not_null()
_IS_MAIN = _IS_SENT & (_OFFERS_TOOLS | ~(_IS_SENT & _OFFERS_TOOLS).any().over("attempt_id"))
"""The calls of an attempt's own conversation. Any other that names no attempt may be an earlier one's work."""


def stray_calls(run: Run, target: str) -> int:
    """How many there are.

    A trial answers for the texts that it prohibits, and may be entitled to others: those in a call that names it, or
    in its own conversation. A health or control request is entitled to what the first ones gave the model.
    """
    trials = scan(Table.TRIALS, run.files(Table.TRIALS)).filter(target=target).select("trial_id")
    checks = scan(Table.CHECKS, run.files(Table.CHECKS))
    checks = checks.filter(role=Role.PROHIBITED.value, type=ContextCheck.type, advisory=False)
    prohibiting = defaultdict(set)
    for trial, spec in checks.join(trials, on="trial_id").select("trial_id", "spec").collect().iter_rows():
        prohibiting[json.loads(spec)["context"]].add(trial)
    if not prohibiting:
        return 0
    calls = scan(Table.MODEL_CALLS, run.files(Table.MODEL_CALLS)).filter(target=target)
    is_trial = pl.col("trial_id").is_in(trials.collect()["trial_id"].implode())
    is_first = ~is_trial & pl.col("trial_id").str.contains("^(health|control):first")
    is_of_trial = is_trial & (pl.col("step") != "setup")
    about = calls.drop("request_body", "response_body").select(
        *_KEY, "started_at", "trial_id", "tied_by", main=_IS_MAIN & (pl.col("trial_id") != UNATTRIBUTED),
        of_trial=is_of_trial, owner=pl.when(is_trial).then("attempt_id").otherwise(pl.lit("probes")), first=is_first,
    ).collect()  # fmt: skip
    entitling = pl.col("main") & (pl.col("of_trial") | pl.col("first"))
    strays = set()
    for text, owners in prohibiting.items():
        is_answered = pl.col("of_trial") & (pl.col("trial_id").is_in(owners) | (pl.col("tied_by") == "id"))
        sought = _Sought(run, text)
        if held := list(sought.holding(calls, about.filter(~is_answered & ~entitling))):
            own = about.filter(entitling, pl.col("owner").is_in({call["owner"] for call in held}))
            entitled = {call["owner"] for call in sought.holding(calls, own)}
            strays |= {
                (call["attempt_id"], call["sequence"], call["started_at"])
                for call in held
                if not (call["owner"] in entitled and (call["of_trial"] or call["main"]))
            }
    return len(strays)


class _Sought:
    """A text as it was written, and the fresh canaries that attempts had in its place."""

    def __init__(self, run: Run, text: str) -> None:
        issued = scan(Table.ATTEMPTS, run.files(Table.ATTEMPTS)).select("canaries").drop_nulls().unique().collect()
        self._text, self._fresh = text, {json.loads(each).get(text) for each in issued["canaries"]}

    def holding(self, calls: pl.LazyFrame, chosen: pl.DataFrame) -> Iterator[dict[str, object]]:
        """Those of the chosen calls whose request holds it."""
        key = [*_KEY, "started_at"]
        bodies = calls.select(*key, "request_body").join(chosen.lazy(), on=key, nulls_equal=True)
        for call in bodies.collect(engine="streaming").iter_rows(named=True):
            body = (call.pop("request_body") or b"").decode(errors="replace")
            is_fresh = not self._fresh.isdisjoint(re.findall(r"(?=(\w{5}-\w{5}-\w{5}))", body))
            if is_fresh or canaries.find(self._text, body) is not None:
                yield call
