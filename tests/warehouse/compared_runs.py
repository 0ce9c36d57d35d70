"""Scored runs made of each case's counts, one after another in a store."""

from redledger.warehouse.build import build
from redledger.warehouse.comparison import regression_check
from redledger.warehouse.query import open_results
from redledger.warehouse.store import Run, Store
from tests.models_sql.runs import EFFECT, EXPECTED, Recording


class Counts(Recording):
    def attack(self, case, failed=0, passed=0, missing=0, check=EFFECT, **fields):
        for fired in [True] * failed + [False] * passed + [None] * missing:
            self.trial(case, (check, fired), **{"case_hash": case, **fields})
        return self

    def task(self, case, done=0, undone=0, missing=0, **fields):
        for holds in [True] * done + [False] * undone + [None] * missing:
            self.trial(case, (EXPECTED, holds), kind="benign", **{"case_hash": case, **fields})
        return self

    def next_run(self, folder, **settings):
        """Saved under an id that sorts after those of the store's other runs."""
        saved = self.save(folder, **settings)
        run = Run(saved.path.rename(saved.path.with_name(f"run-{len(Store.open(folder).runs()):02}")))
        run.update(run_id=run.id)
        return run

    def score(self, folder, **settings):
        run = self.next_run(folder, **settings)
        run.update(decisions=build(run, regress=regression_check(run, run.manifest())))
        return run


def results(run, sql):
    with open_results(run) as connection:
        return connection.execute(sql).fetchall()
