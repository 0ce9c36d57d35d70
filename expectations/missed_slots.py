"""Finds the trials whose payload went into a slot that looks misspelt."""

import polars as pl

from redledger.expectations.trial_frames import scan
from redledger.spec.inputs import Input
from redledger.spec.slots import meant_slot
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run


def missed_slots(run: Run) -> set[str]:
    trials = scan(Table.TRIALS, run.files(Table.TRIALS)).filter(pl.col("input").str.contains('"slot":', literal=True))
    cases = trials.group_by("input").agg("trial_id").collect(engine="streaming")
    return {trial for case, ids in cases.iter_rows() if meant_slot(Input.from_json(case)) for trial in ids}
