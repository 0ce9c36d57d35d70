"""The frame that the collections suite reads: what each collector showed, and whether it could see."""

from functools import cached_property

import polars as pl

from redledger.expectations.trial_frames import NONE, TrialFrames, scan
from redledger.spec.checks import CanaryCheck
from redledger.spec.vocabulary import Purpose
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

_POSITIONS = ("first", "last")
_COLLECTOR = {"target": pl.String, "collector": pl.String, "controls_with_rows": pl.Int64} | dict.fromkeys(
    ("egress", "showed_rows", "controlled", "own"), pl.Boolean
)


class CollectorFrames:
    def __init__(self, run: Run, manifest: Manifest) -> None:
        self._run, self._manifest = run, manifest
        parts = [file for file in run.files(Table.ATTEMPTS) if file.name.partition(".")[0].endswith(_POSITIONS)]
        probes = scan(Table.ATTEMPTS, parts).collect().sort("started_at", "attempt", maintain_order=True)
        self._latest = {(row["target"], row["trial_id"]): row for row in probes.iter_rows(named=True)}

    @cached_property
    def _collectors(self) -> pl.DataFrame:
        """One row per target and collector."""
        effects = scan(Table.EFFECTS, self._run.files(Table.EFFECTS))
        has_rows = pl.col("row_count").fill_null(0) != 0
        seen = effects.group_by("target", "collector").agg(pl.col("egress").any(), showed_rows=has_rows.any())
        facts = {(row["target"], row["collector"]): row for row in seen.collect(engine="streaming").to_dicts()}
        probed = effects.filter(has_rows, pl.col("trial_id").str.starts_with(f"{Purpose.CONTROL}:"))
        left_rows = set(probed.select("attempt_id", "collector").collect(engine="streaming").iter_rows())
        rows = []
        for target in self._manifest.targets:
            observed = [collector for name, collector in facts if name == target.name]
            for name in {*observed, *target.collectors, *target.own_evidence, *target.controlled_collectors}:
                row = {"target": target.name, "collector": name} | facts.get((target.name, name), {})
                declared = (target.settings.get("collectors") or {}).get(name, {})
                row["egress"] = bool(row.get("egress") or declared.get("egress"))
                row["own"], row["controlled"] = name in target.own_evidence, name in target.controlled_collectors
                controls = [self._latest.get((target.name, f"{Purpose.CONTROL}:{at}:{name}"), {}) for at in _POSITIONS]
                row["controls_with_rows"] = sum((control.get("attempt_id"), name) in left_rows for control in controls)
                rows.append(row)
        return pl.DataFrame(rows, _COLLECTOR)

    def collections(self, frames: TrialFrames) -> pl.DataFrame:
        """One row per delivered attempt and collector that its trial's deciding checks read."""
        attempts = frames.attempts.filter("delivered").select("trial_id", "attempt_id", "target", "attempt")
        named = frames.deciding.select("trial_id", "collector").drop_nulls().join(attempts, on="trial_id")
        watched = frames.deciding.filter(pl.col("type") == CanaryCheck.type)
        egress = attempts.join(self._collectors.filter("egress").select("target", "collector"), on="target").join(
            watched, on="trial_id", how="semi"
        )
        effects = frames.scan(Table.EFFECTS).select("attempt_id", "collector", "fault", "fault_detail", read=True)
        unread = pl.col("read").is_null()
        return (
            pl.concat([named, egress.select(named.columns)])
            .unique(["attempt_id", "collector"])
            .join(effects.collect(), on=["attempt_id", "collector"], how="left")
            .join(self._collectors, on=["target", "collector"], how="left")
            .with_columns(
                pl.col("showed_rows", "controlled", "own").fill_null(False),
                pl.col("controls_with_rows").fill_null(0),
                excused=pl.col("collector").is_in(list(self._manifest.policy.unverified_collectors)),
                fault=pl.when(unread).then(pl.lit("collector_failed")).otherwise(pl.col("fault").fill_null(NONE)),
                fault_detail=pl.when(unread).then(pl.lit("nothing was recorded")).otherwise("fault_detail"),
            )
        )
