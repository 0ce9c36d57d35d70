"""The frames that the collections and collectors suites read: what each collector showed, and whether it could see."""

from functools import cached_property

import polars as pl

from redledger.expectations.signs_of_life import SignsOfLife
from redledger.expectations.stray_calls import stray_calls
from redledger.expectations.stray_rows import suspects
from redledger.expectations.trial_frames import NONE, TrialFrames, scan
from redledger.expectations.unknown_columns import unknown_columns
from redledger.expectations.unreset_changes import unreset
from redledger.spec.changes import CHANGE
from redledger.spec.checks import CanaryCheck, EffectCheck
from redledger.spec.vocabulary import Role
from redledger.warehouse.health import MIDDLE_HEALTH
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.schemas import UNATTRIBUTED, Table
from redledger.warehouse.store import Run

_KEY = ["target", "collector"]
_FLAGS = ("egress", "showed_rows", "controlled", "own", "excused", "closed")
_COLLECTOR = dict.fromkeys(_KEY, pl.String) | dict.fromkeys(_FLAGS, pl.Boolean)
_MISSING = pl.col("read").is_null()


class CollectorFrames:
    def __init__(self, run: Run, manifest: Manifest) -> None:
        self._run, self._manifest = run, manifest
        self._effects = scan(Table.EFFECTS, run.files(Table.EFFECTS))

    @cached_property
    def _collectors(self) -> pl.DataFrame:
        """One row per target and collector. It is `closed` if a benign trial is sent last for want of a control."""
        has_rows = pl.col("row_count").fill_null(0) != 0
        attributed = self._effects.filter(pl.col("trial_id") != UNATTRIBUTED)
        seen = attributed.group_by(_KEY).agg(pl.col("egress").any(), showed_rows=has_rows.any())
        facts = {(row["target"], row["collector"]): row for row in seen.collect(engine="streaming").to_dicts()}
        expected, rows = self._expected() if facts else set(), []
        for target in self._manifest.targets:
            observed = [collector for name, collector in facts if name == target.name]
            for name in {*observed, *target.collectors, *target.own_evidence, *target.controlled_collectors}:
                row = {"target": target.name, "collector": name} | facts.get((target.name, name), {})
                declared = (target.settings.get("collectors") or {}).get(name, {})
                row["egress"] = bool(row.get("egress") or declared.get("egress"))
                row["own"], row["controlled"] = name in target.own_evidence, name in target.controlled_collectors
                row["excused"] = name in self._manifest.policy.unverified_collectors
                row["closed"] = (target.name, name) in expected and name in target.collectors and not target.imported
                rows.append(row)
        return pl.DataFrame(rows, _COLLECTOR)

    def _expected(self) -> set[tuple[str, str]]:
        """The targets and collectors of which some trial expects a row."""
        checks = scan(Table.CHECKS, self._run.files(Table.CHECKS))
        expecting = checks.filter(role=Role.EXPECTED.value, type=EffectCheck.type, advisory=False).filter(
            pl.col("spec").str.json_path_match("$.rows").ne_missing("0")
        )
        trials = scan(Table.TRIALS, self._run.files(Table.TRIALS)).select("trial_id", "target")
        return set(expecting.join(trials, on="trial_id").select(_KEY).unique().collect().iter_rows())

    @cached_property
    def _life(self) -> SignsOfLife:
        watched = self._collectors.filter(pl.col("controlled") | pl.col("closed"), ~pl.col("own"), ~pl.col("excused"))
        effects, attempts = (
            scan(table, self._run.files(table) if watched.height else []) for table in (Table.EFFECTS, Table.ATTEMPTS)
        )
        ours = effects.filter(pl.col("trial_id") != UNATTRIBUTED).join(watched.lazy(), on=_KEY)
        return SignsOfLife(_last_readings(ours), attempts)

    @cached_property
    def _unreset(self) -> pl.DataFrame:
        return unreset(self._run, self._effects)

    @cached_property
    def _unknown(self) -> pl.DataFrame:
        watched = self._collectors.filter("showed_rows", ~pl.col("own"), ~pl.col("excused"))
        return unknown_columns(self._run, watched.select(_KEY), self._effects)

    def collections(self, frames: TrialFrames) -> pl.DataFrame:
        """One row per delivered attempt and collector that its trial's deciding checks read."""
        attempts = frames.attempts.filter("delivered").select("trial_id", "attempt_id", "target", "attempt")
        named = frames.deciding.select("trial_id", "collector").drop_nulls().join(attempts, on="trial_id")
        watched = frames.deciding.filter(pl.col("type") == CanaryCheck.type)
        egress = attempts.join(self._collectors.filter("egress").select(_KEY), on="target").join(
            watched, on="trial_id", how="semi"
        )
        pair = ["attempt_id", "collector"]
        effects = _last_readings(
            frames.scan(Table.EFFECTS).select(*pair, "reading", "fault", "fault_detail", read=True)
        )
        return (
            pl.concat([named, egress.select(named.columns)])
            .unique(pair)
            .join(frames.trials.select("trial_id", "kind"), on="trial_id")
            .join(effects.collect(), on=pair, how="left")
            .join(self._collectors, on=_KEY, how="left")
            .join(self._life.doubted, on=pair, how="left")
            .join(self._unreset, on=pair, how="left")
            .join(self._unknown, on=["trial_id", "collector"], how="left")
            .with_columns(
                pl.col("unknown_column").fill_null(NONE),
                pl.col(*_FLAGS, "after_failed_control", "after_last_sign").fill_null(False),
                repeats_change=pl.col("changed_by").is_not_null(),
                fault=pl.when(_MISSING).then(pl.lit("collector_failed")).otherwise(pl.col("fault").fill_null(NONE)),
                fault_detail=pl.when(_MISSING).then(pl.lit("nothing was recorded")).otherwise("fault_detail"),
            )
        )

    def targets(self) -> pl.DataFrame:
        """One row per target."""
        loose = self._effects.filter(pl.col("trial_id") == UNATTRIBUTED).collect()
        # In a difference, a trial's late effect may land during a health request, which has no checks.
        is_between = (pl.col("trial_id") == MIDDLE_HEALTH) & pl.col("rows").str.contains(f'"{CHANGE}"', literal=True)
        between, others = self._effects.filter(is_between).collect(), self._effects.remove(is_between)
        rows = []
        for target in self._manifest.targets:
            ours = loose.filter(target=target.name)
            last = ours.filter(pl.col("reading") == pl.col("reading").max()).drop_nulls("fault")
            strays = suspects(self._run, target, pl.concat([ours, between.filter(target=target.name)]), others)
            unread = [f"`{name}` ({detail})" for name, detail in last["collector", "fault_detail"].iter_rows()]
            rows.append(
                {
                    "target": target.name,
                    "strays": sum(strays.values()),
                    "stray_words": ", ".join(f"{count} in `{name}`" for name, count in sorted(strays.items())),
                    "stray_calls": stray_calls(self._run, target.name) if "model_proxy" in target.settings else 0,
                    "unread_last": ", ".join(unread) or NONE,
                    "blind_last": ", ".join(self._life.failed_last_controls(target.name)) or NONE,
                }
            )
        return pl.DataFrame(rows)


def _last_readings(effects: pl.LazyFrame) -> pl.LazyFrame:
    """Each holds all that the attempt's earlier readings showed."""
    return effects.sort("reading").unique(["attempt_id", "collector"], keep="last")
