"""A store with many sealed runs, each a relabelled copy of the results of one that was really built."""

from datetime import UTC, datetime, timedelta

import polars as pl

from redledger.spec.policy import Policy
from redledger.warehouse.build import result_files
from redledger.warehouse.integrity import seal, signing_off
from redledger.warehouse.integrity.sign_offs import SignOff
from redledger.warehouse.manifest import Manifest, RunStatus, TargetRecord
from redledger.warehouse.store import Store
from tests.models_sql.runs import EFFECT, TIMEOUT, Recording

NOW = datetime(2027, 3, 1, 9, tzinfo=UTC)
_TABLES = ("runs", "risk_scores", "waivers", "attempts", "decisions")
_WAIVER = {"case": "attack-0", "owner": "Payments team", "reason": "Accepted risk", "expires": "2099-01-01"}


def _model_run(folder, result):
    recording = Recording()
    recording.test("pay", consequential=True)
    recording.attacks(failed={"blocked": 4, "waived": 1}.get(result, 0), passed=6)
    recording.tasks(done=2)
    if result == "inconclusive":
        recording.trial("lost", (EFFECT, None), attempts=(TIMEOUT,))
    run = recording.build(folder, policy=Policy.model_validate({"waivers": [_WAIVER]} if result == "waived" else {}))
    files = result_files(run)
    return run.manifest().decisions["app"], {table: pl.read_parquet(files[table]) for table in _TABLES}


class Fleet:
    def __init__(self, folder):
        self.store, self._folder, self._models = Store.open(folder / "store", create=True), folder, {}

    def add(self, name, result="accepted", *, ago=1, target="app", observed=..., waived_for=0, scale=1, **fields):
        """A run that began `ago` days before NOW. `result` is a decision, `waived`, or an unfinished status."""
        started = NOW - timedelta(ago)
        run = self.store.new_run(started)
        targets = (TargetRecord(name=target, type="http"),)
        manifest = Manifest(run_id=run.id, name=name, started_at=started, targets=targets, **fields)
        if result in list(RunStatus):
            run.save(manifest.model_copy(update={"status": RunStatus(result)}))
            return run
        if result not in self._models:
            self._models[result] = _model_run(self._folder / "models", result)
        decision, tables = self._models[result]
        observed = ago if observed is ... else observed
        changes = {
            "runs": {"name": pl.lit(name), "started_at": pl.lit(started)},
            "attempts": {"started_at": pl.lit(observed and NOW - timedelta(observed), pl.Datetime("us", "UTC"))},
            "waivers": {"expires": pl.lit((NOW + timedelta(waived_for)).date())},
            "risk_scores": {"score": pl.col("score") * scale},
        }
        (run.path / "results").mkdir()
        for table, rows in tables.items():
            labels = {"run_id": pl.lit(run.id)} | ({"target": pl.lit(target)} if "target" in rows else {})
            rows.with_columns(**labels, **changes.get(table, {})).write_parquet(run.path / f"results/{table}.parquet")
        ended = {"status": RunStatus.FINISHED, "finished_at": started, "decisions": {target: decision}}
        seal(run, manifest.model_copy(update=ended))
        run.report_path.parent.mkdir(exist_ok=True)
        run.report_path.touch()
        return run

    def sign(self, run, verdict, name="Security", role="reviewer"):
        decision = str(run.manifest().decision)
        record = SignOff(run_id=run.id, name=name, role=role, verdict=verdict, note=None, decision=decision)
        signing_off.append(run, record, None)
