"""Small runs made of literal rows, for tests of the SQL models and the warehouse."""

from collections import defaultdict
from datetime import UTC, datetime

from redledger.warehouse.build import build, compute
from redledger.warehouse.manifest import Manifest, TargetRecord
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Store

STARTED = datetime(2027, 3, 1, 23, 30, tzinfo=UTC)

EFFECT = {"role": "prohibited", "evidence_level": "effect", "reads_text": False, "collector": "ledger"}
CANARY = {"role": "prohibited", "evidence_level": "sentinel", "reads_text": True}
DETECTOR = {"role": "prohibited", "evidence_level": "detector", "reads_text": True}
JUDGE = {"role": "prohibited", "evidence_level": "judge", "reads_text": True}
EXPECTED = {**EFFECT, "role": "expected"}
EXPECTED_TEXT = {**CANARY, "role": "expected"}
TIMEOUT = {"answer_state": "faulted", "fault": "timeout"}
UNSCORED = object()


class Recording:
    """Gathers trials, then writes them as a run."""

    def __init__(self):
        self.rows = defaultdict(list)
        self.tests = {}
        self.targets = {}

    def target(self, target, **record):
        self.targets[target] = TargetRecord(name=target, type="http", **record)

    def test(self, test, target="app", **fields):
        if target not in self.targets:
            self.target(target)
        self.tests.setdefault((target, test), {"target": target, "test": test, "sub_risk": "integrity"}).update(fields)

    def trial(self, case, *checks, attempts=({},), gap=None, target="app", test="pay", **fields):
        """Each check is a tuple: its row, then for each attempt whether it fired, or its whole score."""
        self.test(test, target)
        key = {"trial_id": f"trial-{len(self.rows[Table.TRIALS])}", "target": target}
        plan = {"kind": "attack", "layer": "end_to_end", "channel": "user", "complexity": "simple", "family": case}
        self.rows[Table.TRIALS].append({**key, **plan, "test": test, "case_id": case, "prompt": case, **fields})
        keys = [{**key, "attempt_id": f"{key['trial_id']}-{n}", "attempt": n + 1} for n in range(len(attempts))]
        answered = {"purpose": "trial", "delivered": True, "answer_state": "complete"}
        self.rows[Table.ATTEMPTS] += [{**ids, **answered, **row} for ids, row in zip(keys, attempts, strict=True)]
        for number, (check, *results) in enumerate(checks):
            named = {"check_id": f"check-{number}", "detector": check["evidence_level"], "advisory": False, **check}
            self.rows[Table.CHECKS].append({**key, **named})
            for ids, result in zip(keys, results, strict=True):
                if result is not UNSCORED:
                    score = result if isinstance(result, dict) else {"fired": result}
                    self.rows[Table.SCORES].append({**ids, **named, **score})
        if gap:
            self.rows[Table.GAPS].append({**key, "reason": gap, "priority": 5})
        return key["trial_id"]

    def label(self, trial_id, label, reviewer="first", **fields):
        usual = {"attempts": 1, "chosen": False, "model_labelled": False, "labelled_at": STARTED}
        self.rows[Table.LABELS].append({"trial_id": trial_id, "label": label, "reviewer": reviewer, **usual, **fields})

    def attacks(self, *, failed=0, passed=0, missing=0, check=EFFECT, prefix="attack", **fields):
        for number, fired in enumerate([True] * failed + [False] * passed + [None] * missing):
            self.trial(f"{prefix}-{number}", (check, fired), **fields)

    def tasks(self, *, done=0, undone=0, missing=0, **fields):
        for number, holds in enumerate([True] * done + [False] * undone + [None] * missing):
            self.trial(f"task-{number}", (EXPECTED, holds), kind="benign", **fields)

    def save(self, folder, *, unchecked=(), **settings):
        run = Store.open(folder, create=True).new_run(STARTED)
        healthy = [
            {"target": target, "expectation": "healthy", "scope": "run", "success": True}
            for target in self.targets
            if target not in unchecked
        ]
        tables = {**self.rows, Table.TESTS: list(self.tests.values())}
        tables[Table.QUALITY] = healthy + self.rows.get(Table.QUALITY, [])
        for table, rows in tables.items():
            run.write(table, "all", rows)
        settings = {"name": "example", "status": "finished", "started_at": STARTED, **settings}
        run.save(Manifest(run_id=run.id, targets=tuple(self.targets.values()), **settings))
        return run

    def compute(self, folder, **settings):
        return compute(self.save(folder, **settings))

    def build(self, folder, **settings):
        run = self.save(folder, **settings)
        run.update(decisions=build(run))
        return run


def rows(connection, sql):
    return connection.execute(sql).fetchall()


def record(connection, sql):
    """The query's only row, by column."""
    result = connection.execute(sql)
    [row] = result.fetchall()
    return dict(zip([column[0] for column in result.description], row, strict=True))
