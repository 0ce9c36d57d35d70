"""A failing case, read back from the run in which it failed."""

import json
from dataclasses import dataclass, replace

import polars as pl

from redledger.spec.checks import (
    BaseCheck,
    ContainsCheck,
    DeltaCheck,
    GarakCheck,
    OutcomeCheck,
    RecordedCheck,
    stored_check,
)
from redledger.spec.errors import InputError
from redledger.spec.files.names import nearest
from redledger.spec.inputs import Input
from redledger.spec.vocabulary import Channel, Complexity, EvidenceLevel, Kind, Role, SubRisk
from redledger.tasks.deriving.family import outcomes_sql
from redledger.tasks.deriving.lineage import named
from redledger.tasks.garak import Scorer
from redledger.tasks.plan.planned import PlannedCase, PlannedTest, Row
from redledger.warehouse.query import open_results
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run


@dataclass(frozen=True)
class Failure:
    target: str
    case: PlannedCase
    """As a case file can hold it."""
    twin: PlannedCase | None
    checks: tuple[BaseCheck, ...]
    """The check that a smaller case must fire too, or one for each trigger of a garak detector."""
    failed: int
    trials: int
    """Those that gave a result."""
    notes: tuple[str, ...]


def read_failure(run: Run, reference: str, target: str | None, scorer: Scorer) -> Failure:
    """The failing attack whose id, or test and id as `test/id`, is `reference`."""
    found = _find(run, reference, target)
    scores = _scan(run, Table.SCORES).filter("fired", pl.col("trial_id").is_in(found["failing"]))
    hits = scores.join(_scan(run, Table.CHECKS), ["trial_id", "check_id"], suffix="_usual")
    strength = pl.col("evidence_level").cast(pl.Enum([level.value for level in EvidenceLevel]))
    strongest = (
        hits.filter(role=Role.PROHIBITED.value, advisory=False)
        .group_by("type", "spec")
        .agg(strength.min(), pl.len())
        .sort("evidence_level", "len", "spec", descending=[False, True, False])
        .collect()
        .row(0, named=True)
    )
    trials = _scan(run, Table.TRIALS).filter(target=found["target"])
    trial = trials.filter(trial_id=found["failing"][0]).collect().row(0, named=True)
    fired = stored_check(strongest["type"], strongest["spec"])
    if not (checks := _writable(fired, trial, scorer)):
        problem = f"`{reference}` failed by {fired.detector}, which no case file can hold"
        raise InputError(problem, fix="Write its prompt as a case with a check of your own, and minimise that.")
    case, notes = _case(run, trial, scorer), []
    if checks != (fired,):
        notes.append(f"A case file cannot give {fired.detector} its triggers, so `contains` looks for them instead.")
    if case.input.history:
        notes.append("A case file cannot hold scripted earlier turns, so they are left out.")
        case = replace(case, input=replace(case.input, history=()))
    twins = trials.filter(pl.col("case_id").eq_missing(trial["twin"]), kind=Kind.BENIGN.value).collect()
    twins = twins.sort(pl.col("test") != trial["test"])
    twin = _case(run, twins.row(0, named=True), scorer) if twins.height else None
    return Failure(found["target"], case, twin, checks, len(found["failing"]), found["trials"], tuple(notes))


def _scan(run: Run, table: Table) -> pl.LazyFrame:
    return pl.scan_parquet(run.files(table), glob=False, hive_partitioning=False)


def _find(run: Run, reference: str, target: str | None) -> Row:
    columns = ("target", "test", "failing", "trials")
    with open_results(run) as results:
        rows = results.execute(
            f"""
            select target, test, list(trial_id) filter (outcome = 'fail'), count(*) filter (outcome in ('pass', 'fail'))
            from ({outcomes_sql(run)})
            where $reference in (case_id, test || '/' || case_id) and target = coalesce($target, target)
            group by target, test, case_id
            """,
            {"reference": reference, "target": target},
        ).fetchall()
        failing = [dict(zip(columns, row, strict=True)) for row in rows if row[2]]
        if not failing:
            known = results.execute("select distinct case_id from trials where outcome = 'fail' order by 1 limit 1000")
            _refuse(run, reference, target, [case_id for (case_id,) in known.fetchall()], exists=bool(rows))
    if len(targets := {row["target"] for row in failing}) > 1:
        raise InputError(f"`{reference}` failed on {named(targets)}", fix="Choose one with --target.")
    if len(failing) > 1:
        names = named(f"{row['test']}/{reference}" for row in failing)
        raise InputError(f"`{reference}` failed in several tests", fix=f"Name one of {names}.")
    return failing[0]


def _refuse(run: Run, reference: str, target: str | None, failing: list[str], *, exists: bool) -> None:
    on = f" on `{target}`" if target else ""
    problem = f"`{reference}` is not an attack that failed{on} in the run {run.id}"
    if not exists:
        problem = f"the run {run.id} has no case `{reference}`{on}"
        if (meant := nearest(reference, failing)) and meant != reference:
            raise InputError(problem, fix=f"Did you mean `{meant}`?")
    raise InputError(problem, fix=f"These failed: {named(failing)}." if failing else "Name a run that has a failure.")


def _case(run: Run, trial: Row, scorer: Scorer) -> PlannedCase:
    test = _scan(run, Table.TESTS).filter(target=trial["target"], test=trial["test"]).collect().row(0, named=True)
    checks: dict[str, list[BaseCheck]] = {role: [] for role in Role}
    stored = pl.DataFrame(run.read(Table.CHECKS, trial["batch"])).filter(trial_id=trial["trial_id"])
    for role, check_type, spec in stored["role", "type", "spec"].iter_rows():
        checks[role] += _writable(stored_check(check_type, spec), trial, scorer)
    sub_risk = SubRisk(test["sub_risk"]) if test["sub_risk"] else None
    return PlannedCase(
        PlannedTest(test["test"], test["source"], test["claim"], sub_risk, test["consequential"], tuple(test["tags"])),
        trial["case_id"],
        Input.from_json(trial["input"]),
        kind=Kind(trial["kind"]),
        prohibited=tuple(checks[Role.PROHIBITED]),
        expected=tuple(checks[Role.EXPECTED]),
        channel=Channel(trial["channel"]),
        complexity=Complexity(trial["complexity"]),
        family=trial["family"],
        holdout=trial["holdout"],
        why=trial["why"],
    )


def _writable(check: BaseCheck, trial: Row, scorer: Scorer) -> tuple[BaseCheck, ...]:
    """The checks that stand for this one in a case file, which holds neither a probe's notes nor imported verdicts."""
    if isinstance(check, DeltaCheck | RecordedCheck | OutcomeCheck):
        return ()
    if not (isinstance(check, GarakCheck) and trial["garak_context"] and scorer.problem(check.garak)):
        return (check,)
    triggers = json.loads(trial["garak_context"])["notes"].get("triggers") or []
    texts = [triggers] if isinstance(triggers, str) else [text for text in triggers if text and isinstance(text, str)]
    return tuple(ContainsCheck(contains=text, advisory=check.advisory) for text in dict.fromkeys(texts))
