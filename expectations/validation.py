"""The quality step: runs every suite, and stores what they found as `gaps` and `quality`."""

from pathlib import Path
from typing import Any

import polars as pl

from redledger.expectations.collector_frames import CollectorFrames
from redledger.expectations.engine import Result, evaluate
from redledger.expectations.own_suites import apply_own_suites
from redledger.expectations.run_frames import RunFrames
from redledger.expectations.suite import Rule, load_suite, worded
from redledger.expectations.trial_frames import TrialFrames, chunks
from redledger.spec.vocabulary import Gap, Kind
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import WHOLE, Run

SUITES = Path(__file__).parent / "suites"
_TRIAL_SUITES = ("trials", "collections", "scores")
_LAST_PRIORITY = 100
_TRAITS = {
    "reads_text": pl.col("reads_text"),
    "wording_counts": pl.col("wording_counts"),
    "has_benign": pl.col("kind") == Kind.BENIGN.value,
}


def validate(run: Run, *, suites: Path = SUITES) -> None:
    """Replaces the run's `gaps` and `quality` tables."""
    manifest = run.manifest()
    names = [target.name for target in manifest.targets]
    rules = {name: load_suite(suites / f"{name}.json") for name in (*_TRIAL_SUITES, "targets", "collectors", "results")}
    quality = _Quality(names)
    for name, suite in rules.items():
        quality.declare(suite, "trial" if name in _TRIAL_SUITES else "run")
    # `quality` goes first and comes back last, so that an interrupted validation cannot pass for a whole one.
    for stale in (*run.files(Table.QUALITY), *run.files(Table.GAPS)):
        stale.unlink()

    whole = RunFrames(run, manifest)
    collectors = CollectorFrames(run, manifest)
    traits: dict[str, set[str]] = {trait: set() for trait in _TRAITS}
    for number, parts in enumerate(chunks(run)):
        frames, gaps = TrialFrames(parts, manifest), []
        for name, frame in _trial_tables(frames, whole, collectors).items():
            for result in evaluate(rules[name], frame):
                gaps.append(_gaps(result))
                quality.add(result, frame, gaps[-1])
        run.write(Table.GAPS, f"{WHOLE}.{number}" if number else WHOLE, pl.concat(gaps).to_arrow())
        for trait, holds in _TRAITS.items():
            traits[trait].update(frames.trials.filter(holds)["target"].unique())
    if not run.files(Table.GAPS):
        run.write(Table.GAPS, WHOLE, [])

    _check_targets(rules["targets"], whole.targets(traits), quality)
    _check_targets(rules["collectors"], collectors.targets(), quality)
    missing = [sorted(quality.missing[name]) for name in names]
    results = {"target": names, "missing_results": list(map(len, missing)), "missing": list(map(", ".join, missing))}
    _check_targets(rules["results"], pl.DataFrame(results), quality)
    run.write(Table.QUALITY, WHOLE, [*quality.rows.values(), *apply_own_suites(run, manifest)])


def rehearse(run: Run, batch: str) -> None:
    """Validates one batch and stores nothing. Most rows of the run are like its rows, and are then already judged."""
    manifest = run.manifest()
    frames = TrialFrames({table: list(map(str, run.files(table, batch))) for table in Table}, manifest)
    tables = _trial_tables(frames, RunFrames(run, manifest), CollectorFrames(run, manifest))
    for name, frame in tables.items():
        evaluate(load_suite(SUITES / f"{name}.json"), frame)


def _trial_tables(frames: TrialFrames, whole: RunFrames, collectors: CollectorFrames) -> dict[str, pl.DataFrame]:
    tables = whole.trials(frames.trials), collectors.collections(frames), frames.scores
    return dict(zip(_TRIAL_SUITES, tables, strict=True))


def _detail(result: Result) -> pl.Expr:
    if result.error:
        return pl.lit(f"The quality check `{result.rule.name}` could not be applied: {result.error}.")
    return worded(result.rule.detail)


def _gaps(result: Result) -> pl.DataFrame:
    """One row per failing trial."""
    rule = result.rule
    return (
        result.failing.with_columns(
            expectation=pl.lit(rule.name),
            reason=pl.lit(Gap.QUALITY_CHECK_MISSING.value) if result.error else worded(rule.reason),
            detail=_detail(result),
            priority=pl.lit(_LAST_PRIORITY if result.error else rule.priority, pl.Int64),
        )
        .select("trial_id", "target", "expectation", "reason", "detail", "priority")
        .sort("trial_id", pl.col("reason") == Gap.NO_SCORE.value, "reason", "detail")
        .unique("trial_id", keep="first", maintain_order=True)
    )


def _check_targets(rules: list[Rule], frame: pl.DataFrame, quality: "_Quality") -> None:
    for result in evaluate(rules, frame):
        quality.add(result, frame, result.failing.with_columns(detail=_detail(result)))


class _Quality:
    """The rows of `quality`, added up over chunks. They count trials, or for a run-level check the target."""

    def __init__(self, targets: list[str]) -> None:
        self.rows: dict[tuple[str, str], dict[str, Any]] = {}
        self.missing: dict[str, set[str]] = {target: set() for target in targets}

    def declare(self, rules: list[Rule], scope: str) -> None:
        for target in self.missing:
            for rule in rules:
                self.rows[target, rule.name] = {
                    "target": target,
                    "expectation": rule.name,
                    "scope": scope,
                    "description": rule.description,
                    "success": True,
                    "element_count": 0,
                    "unexpected_count": 0,
                    "detail": None,
                }

    def add(self, result: Result, frame: pl.DataFrame, failing: pl.DataFrame) -> None:
        examined = frame if result.error else frame.filter(result.rule.applies)
        elements = pl.col("trial_id").n_unique() if "trial_id" in frame else pl.len()
        for target, count in examined.group_by("target").agg(elements).iter_rows():
            self.rows[target, result.rule.name]["element_count"] += count
        for target, count, detail in failing.group_by("target").agg(pl.len(), pl.col("detail").first()).iter_rows():
            row = self.rows[target, result.rule.name]
            row.update(success=False, unexpected_count=row["unexpected_count"] + count, detail=row["detail"] or detail)
            if result.error:
                self.missing[target].add(result.rule.name)
