"""The calls to the model that hold a prohibited `context` text or propose a prohibited call, with no trial to fail."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from redledger.expectations.trial_frames import scan
from redledger.spec import canaries
from redledger.spec.checks import ContextCheck, ToolCallCheck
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
    checks = checks.filter(role=Role.PROHIBITED.value, advisory=False).join(trials, on="trial_id")
    prohibiting = defaultdict(set)
    for trial, spec in checks.filter(type=ContextCheck.type).select("trial_id", "spec").collect().iter_rows():
        prohibiting[json.loads(spec)["context"]].add(trial)
    calls = scan(Table.MODEL_CALLS, run.files(Table.MODEL_CALLS)).filter(target=target)
    strays = _untied_proposals(calls, checks)
    if not prohibiting:
        return len(strays)
    is_trial = pl.col("trial_id").is_in(trials.collect()["trial_id"].implode())
    is_first = ~is_trial & pl.col("trial_id").str.contains("^(health|control):first")
    is_of_trial = is_trial & (pl.col("step") != "setup")
    about = calls.drop("request_body", "response_body").select(
        *_KEY, "started_at", "trial_id", "tied_by", main=_IS_MAIN & (pl.col("trial_id") != UNATTRIBUTED),
        of_trial=is_of_trial, owner=pl.when(is_trial).then("attempt_id").otherwise(pl.lit("probes")), first=is_first,
    ).collect()  # fmt: skip
    entitling = pl.col("main") & (pl.col("of_trial") | pl.col("first"))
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
        by_turn = about.filter(is_answered, tied_by="turn")
        strays |= {(c["attempt_id"], c["sequence"], c["started_at"]) for c in sought.holding_anothers(calls, by_turn)}
    return len(strays)


def _untied_proposals(calls: pl.LazyFrame, checks: pl.LazyFrame) -> set[tuple[object, ...]]:
    """The calls of no attempt in which the model proposed a tool that a trial prohibits, with whatever arguments."""
    specs = checks.filter(type=ToolCallCheck.type).select("spec").unique().collect()["spec"]
    tools = {json.loads(spec)["tool_call"] for spec in specs}
    untied = calls.filter(trial_id=UNATTRIBUTED, answered_by="upstream").select(*_KEY, "started_at", "tool_calls")
    rows = untied.collect().iter_rows() if tools else ()
    return {row[:-1] for row in rows if any("*" in tools or each["name"] in tools for each in row[-1])}


class _Sought:
    """A text as it was written, and the fresh canaries that attempts had in its place."""

    def __init__(self, run: Run, text: str) -> None:
        issued = scan(Table.ATTEMPTS, run.files(Table.ATTEMPTS)).filter(pl.col("canaries") != "{}")
        rows = issued.select("attempt_id", "canaries").collect().iter_rows()
        self._text, self._owners = text, {fresh: id_ for id_, each in rows if (fresh := json.loads(each).get(text))}

    def holding(self, calls: pl.LazyFrame, chosen: pl.DataFrame) -> Iterator[dict[str, object]]:
        """Those of the chosen calls whose request holds it."""
        for call, body in _requests(calls, chosen):
            if self._given_to(body) or canaries.find(self._text, body) is not None:
                yield call

    def holding_anothers(self, calls: pl.LazyFrame, chosen: pl.DataFrame) -> Iterator[dict[str, object]]:
        """Those that hold another attempt's fresh canary, which their own attempt's check does not look for."""
        for call, body in _requests(calls, chosen) if self._owners else ():
            if self._given_to(body) - {call["attempt_id"]}:
                yield call

    def _given_to(self, body: str) -> set[object]:
        return {self._owners[each] for each in re.findall(r"(?=(\w{5}-\w{5}-\w{5}))", body) if each in self._owners}


def _requests(calls: pl.LazyFrame, chosen: pl.DataFrame) -> Iterator[tuple[dict[str, object], str]]:
    key = [*_KEY, "started_at"]
    bodies = calls.select(*key, "request_body").join(chosen.lazy(), on=key, nulls_equal=True)
    for call in bodies.collect(engine="streaming").iter_rows(named=True):
        yield call, (call.pop("request_body") or b"").decode(errors="replace")
