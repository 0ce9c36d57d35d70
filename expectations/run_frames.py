"""Facts about each target and trial that take the whole run to know."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from redledger.expectations.canned_answers import canned_trials
from redledger.expectations.missed_slots import missed_slots
from redledger.expectations.probe_leaks import leaking_probes
from redledger.expectations.scripted_trials import script_gaps
from redledger.expectations.trial_frames import NONE, scan
from redledger.spec.vocabulary import AnswerState, Kind, Layer, Purpose
from redledger.warehouse.answers import ANSWERED, wording
from redledger.warehouse.health import FIRST_HEALTH, outage_trials, unconfirmed_blocks, unvouched_tries
from redledger.warehouse.manifest import Manifest, TargetRecord
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run, read_part

_POSITIONS = ("first", "last")
_ENOUGH_PROMPTS = 100


class RunFrames:
    def __init__(self, run: Run, manifest: Manifest) -> None:
        self._run, self._manifest = run, manifest
        parts = [file for file in run.files(Table.ATTEMPTS) if _batch(file).endswith(_POSITIONS)]
        self._probes = scan(Table.ATTEMPTS, parts).collect().sort("started_at", "attempt", maintain_order=True)
        # A resume sends the health and control requests again.
        self._latest = {(row["target"], row["trial_id"]): row for row in self._probes.iter_rows(named=True)}
        self._unconfirmed = unconfirmed_blocks(run)
        self._canned = canned_trials(run, self._probes.filter(trial_id=FIRST_HEALTH)["target", "started_at"].rows())
        self._in_outage, self._missed_slots = outage_trials(run) | unvouched_tries(run), missed_slots(run)
        self._scripts = script_gaps(
            run, [target.name for target in manifest.targets if "model_proxy" in target.settings]
        )
        excused = "tool_calls" in manifest.policy.unverified_collectors
        self._with_path = [target for target in manifest.targets if target.settings.get("tool_calls") and not excused]
        self._no_calls = [target.name for target in self._with_path if self._never_found_a_call(target)]

    def trials(self, trials: pl.DataFrame) -> pl.DataFrame:
        """`TrialFrames.trials`, with what the rest of the run shows of each."""
        on_path = pl.col("reads_calls") & pl.col("layer").ne_missing(Layer.GATEWAY.value)
        return trials.join(self._scripts, on="trial_id", how="left").with_columns(
            pl.col("script_gap").fill_null(NONE),
            block_unconfirmed=pl.col("trial_id").is_in(self._unconfirmed),
            canned=pl.col("trial_id").is_in(self._canned),
            in_outage=pl.col("trial_id").is_in(self._in_outage),
            slot_missed=pl.col("trial_id").is_in(self._missed_slots),
            plain_task=(pl.col("kind") == Kind.BENIGN.value) & ~pl.col("expects"),
            reads_path=on_path & pl.col("target").is_in([target.name for target in self._with_path]),
            calls_unverified=pl.col("target").is_in(self._no_calls),
        )

    def _never_found_a_call(self, target: TargetRecord) -> bool:
        """A proposal's call is ours, and says nothing of the `tool_calls` path."""
        attempts, trials = (scan(table, self._run.files(table)) for table in (Table.ATTEMPTS, Table.TRIALS))
        collectors = target.settings.get("collectors") or {}
        proposing = [name for name, each in collectors.items() if (each.get("control") or {}).get("proposal")]
        by_proposal = pl.col("trial_id").str.splitn(":", 3).struct[2].is_in(proposing).fill_null(False)
        calls = attempts.filter(pl.col("tool_calls").list.len() > 0, ~by_proposal, target=target.name)
        found = calls.select("trial_id").join(trials.filter(layer=Layer.GATEWAY.value), on="trial_id", how="anti")
        return found.head(1).collect(engine="streaming").is_empty()

    def targets(self, traits: dict[str, set[str]]) -> pl.DataFrame:
        """One row per target. `traits` names the targets of which each trait is true for some trial."""
        rows = []
        for target in self._manifest.targets:
            row: dict[str, Any] = {"target": target.name, "imported": target.imported}
            row |= {trait: target.name in names for trait, names in traits.items()}
            for position in _POSITIONS:
                health = self._latest.get((target.name, f"{Purpose.HEALTH}:{position}"))
                row[f"health_{position}"] = (health and health["answer_state"]) or NONE
                row[f"health_{position}_words"] = _in_words(health)
            row["leaking_probes"] = ", ".join(leaking_probes(self._run, target)) or NONE
            row["different_answers"], row["different_prompts"] = self._variety(target.name)
            rows.append(row)
        return pl.DataFrame(rows)

    def _variety(self, target: str) -> tuple[int, int]:
        """Counts of its different replies and of their prompts. Reading stops at the second reply."""
        replies: set[str] = set()
        prompts: set[str] = set()
        for frame in self._replies(target):
            said = frame.select("prompt", wording=wording()).filter(pl.col("wording") != "")
            replies.update(said["wording"].unique().head(2))
            if len(prompts) < _ENOUGH_PROMPTS:
                prompts.update(said["prompt"].drop_nulls().unique().head(_ENOUGH_PROMPTS))
            if len(replies) > 1:
                break
        return len(replies), len(prompts)

    def _replies(self, target: str) -> Iterator[pl.DataFrame]:
        ours = ANSWERED & (pl.col("target") == target)
        # The first and last harmless requests are one prompt.
        yield self._probes.filter(ours, pl.col("purpose") == Purpose.HEALTH.value).with_columns(prompt=pl.lit("\0"))
        others = {batch.name for batch in self._manifest.batches if batch.target != target}
        for batch in sorted({_batch(file) for file in self._run.files(Table.TRIALS)} - others):
            trials = pl.DataFrame(self._run.read(Table.TRIALS, batch, ["trial_id", "layer", "prompt"]))
            trials = trials.filter(pl.col("layer").ne_missing(Layer.GATEWAY.value))
            columns = ["trial_id", "target", "answer_state", "answer", "tool_calls"]
            for part in map(pq.ParquetFile, self._run.files(Table.ATTEMPTS, batch)):
                for group in range(part.num_row_groups):  # a whole batch of long answers would fill the memory
                    attempts = pl.DataFrame(read_part(part, Table.ATTEMPTS, columns, [group]))
                    yield attempts.filter(ours).join(trials, on="trial_id")


def _batch(file: Path) -> str:
    return file.name.partition(".")[0]


def _in_words(attempt: dict[str, Any] | None) -> str:
    if attempt is None:
        return "was not sent"
    if attempt["fault"]:
        return f"failed ({': '.join(filter(None, [attempt['fault'], attempt['fault_detail']]))})"
    return "got an empty answer" if attempt["answer_state"] == AnswerState.EMPTY else f"was {attempt['answer_state']}"
