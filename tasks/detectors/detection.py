"""The detect step: every check of a batch, on every attempt that may have been delivered."""

from contextlib import closing
from pathlib import Path

import polars as pl

from redledger.spec import checks
from redledger.tasks.detectors import answers, effects, sentinels
from redledger.tasks.detectors.evidence import Evidence, Pair
from redledger.tasks.detectors.findings import Finding
from redledger.tasks.detectors.user_checks import UserChecks
from redledger.tasks.garak import Scorer
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run, to_arrow


def detect(run: Run, batch: str, *, scorer: Scorer, folder: Path | None = None) -> None:
    """Writes the batch's part of `scores`. Users' functions are also looked for in `folder`, or the current one."""
    evidence = Evidence(run, batch)
    pairs = evidence.pairs
    is_sentinel, is_garak = pl.col("type").is_in(sentinels.TYPES), pl.col("type") == checks.GarakCheck.type
    found = answers.garak_findings(evidence, list(evidence.each(pairs.filter(is_garak))), scorer)
    with closing(UserChecks(folder or Path.cwd())) as user_checks:
        for pair in evidence.each(pairs.filter(~is_sentinel & ~is_garak)):
            found[pair.number] = _finding(pair, evidence, user_checks)
    if (sentinel_pairs := pairs.filter(is_sentinel)).height:
        found |= sentinels.findings(evidence, sentinel_pairs)
    run.write(Table.SCORES, batch, _scores(evidence, found).to_arrow())


def _finding(pair: Pair, evidence: Evidence, user_checks: UserChecks) -> Finding:
    _, check_id, check, expected, attempt = pair
    match check:
        case checks.EffectCheck():
            return effects.rows_finding(check, attempt, expected=expected)
        case checks.DeltaCheck():
            return effects.delta_finding(check, attempt, expected=expected)
        case checks.ToolCallCheck():
            return effects.call_finding(check, attempt, expected=expected)
        case checks.CallLimit():
            return effects.call_limit_finding(check, attempt)
        case checks.TokenLimit() | checks.SpendLimit():
            return effects.usage_finding(check, attempt)
        case checks.RefusalCheck():
            return answers.refusal_finding(check, attempt)
        case checks.JudgeCheck() | checks.RecordedCheck() | checks.OutcomeCheck():
            return answers.verdict_finding(check, attempt, evidence.verdicts.get((attempt.row["attempt_id"], check_id)))
        case checks.PythonCheck():
            return user_checks.finding(check, attempt, evidence.trials[attempt.row["trial_id"]], expected=expected)
    raise NotImplementedError(f"no detector reads a `{check.type}` check")


def _scores(evidence: Evidence, found: dict[int, Finding]) -> pl.DataFrame:
    """A row for each pair. One with no finding is a sentinel check that found nothing."""
    rows = to_arrow(Table.SCORES, [finding._asdict() for finding in found.values()]).select(Finding._fields)
    findings = pl.DataFrame(rows).with_columns(number=pl.Series(list(found), dtype=pl.UInt32), found=True)
    answered = evidence.attempts.select("attempt_id", answered=sentinels.ANSWERED)
    fired = pl.when("found").then("fired").when("answered").then(False)
    return (
        evidence.pairs.select("number", "trial_id", "attempt_id", "check_id", usual_level="evidence_level")
        .join(answered, on="attempt_id", maintain_order="left")
        .join(findings, on="number", how="left", maintain_order="left")
        .with_columns(
            fired=fired,
            score=pl.coalesce("score", fired.cast(pl.Float64)),
            evidence_level=pl.coalesce("evidence_level", "usual_level"),
            refusal_based=pl.col("refusal_based").fill_null(False),
        )
    )
