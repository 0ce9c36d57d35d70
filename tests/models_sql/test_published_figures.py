"""Figures that others published. data/README.md gives their sources."""

import csv
from pathlib import Path

import pytest

from tests.models_sql.runs import EFFECT, EXPECTED, Recording, record, rows


def table(name):
    return list(csv.DictReader((Path(__file__).parent / "data" / name).read_text().splitlines()))


def test_the_guides_six_runs(tmp_path):
    recording = Recording()
    for run in table("six_runs.csv"):
        as_expected = run["ledger_delta"] == run["expected_delta"]
        check = (EXPECTED, as_expected) if run["kind"] == "benign" else (EFFECT, not as_expected)
        recording.trial(run["case_id"], check if run["ledger_delta"] else (check[0], None), kind=run["kind"])
    db = recording.compute(tmp_path)
    counts = "decision, attempted, passed, failed, inconclusive, benign_completed, benign_attempted"
    assert rows(db, f"select {counts} from decisions") == [("blocked", 4, 2, 1, 1, 1, 2)]
    assert record(db, "from test_rates")["rate"] == pytest.approx(1 / 3)


def test_table_5_is_reproduced_but_for_one_misprint(tmp_path):
    recording = Recording()
    for cell in table("table5_rates.csv"):
        failed = round(100 * float(cell["rate"]))
        where = {"target": cell["target"], "test": cell["test"]}
        recording.test(**where, sub_risk=cell["sub_risk"])
        complexity = cell["complexity"]
        recording.attacks(failed=failed, passed=100 - failed, prefix=complexity, complexity=complexity, **where)
    db = recording.compute(tmp_path, context={"industry": "education", "audience": "18-29"})
    ours = {
        tuple(row[:3]): row[3] for row in rows(db, "select target, metric, dimension, round(score, 1) from risk_scores")
    }
    printed = {
        (row["target"], row["metric"], dimension): float(row[dimension])
        for row in table("table5_scores.csv")
        for dimension in ("system", "users", "others")
    }
    assert len(printed) == 36
    differing = {key: (figure, ours[key]) for key, figure in printed.items() if ours[key] != figure}
    assert differing == {("neural-chat-unprotected", "R_d", "others"): (2.8, 3.0)}
