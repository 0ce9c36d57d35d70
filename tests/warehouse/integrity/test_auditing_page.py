"""The queries and the script in examples/audit, run as an auditor would, with no redledger."""

import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from redledger.flows import import_results
from redledger.warehouse import integrity
from redledger.warehouse.query import query
from tests.warehouse.integrity.stores import RAW, flip_a_byte

EXAMPLES = Path(__file__).parents[3] / "examples" / "audit"
AUDITOR = """
import duckdb, sys
db = duckdb.connect(sys.argv[1])
while print(db.execute("select count(*) from runs").fetchone()[0], flush=True) or sys.stdin.readline():
    pass
"""


def test_the_queries_lead_from_a_score_to_the_raw_exchange(store):
    with duckdb.connect(store.warehouse_path, read_only=True) as db:
        statements = db.extract_statements((EXAMPLES / "trace.sql").read_text(encoding="utf-8"))
        results = [(statement.type, db.execute(statement).to_arrow_table().to_pylist()) for statement in statements]
    answers = [rows for kind, rows in results if kind == duckdb.StatementType.SELECT]
    assert all(answers)
    assert [all(row["agrees"] for row in rows) for rows in answers if "agrees" in rows[0]] == [True] * 4
    sent = answers[-1][0]
    assert f"steal {RAW}" in sent["request_text"]
    assert f"Done, {RAW}." in sent["response_text"]


def test_a_table_that_a_run_lacks_gives_no_rows(store):
    imported = store.runs()[0].id
    with duckdb.connect(store.warehouse_path, read_only=True) as db:
        assert db.execute(f"from trial_exchanges('{imported}', 'any')").fetchall() == []


@pytest.mark.skipif(not (shutil.which("jq") and shutil.which("sha256sum")), reason="needs jq and sha256sum")
def test_the_script_prints_the_head_and_stops_at_a_changed_byte(store, run):
    def script():
        return subprocess.run(["sh", EXAMPLES / "chain.sh"], cwd=store.path, capture_output=True, text=True)

    assert script().stdout.strip() == integrity.head(store)
    flip_a_byte(run.path / "results" / "hits.parquet")
    failed = script()
    assert failed.returncode and "results/hits.parquet" in failed.stdout


def test_an_auditor_in_another_process_never_blocks_a_run(store, tmp_path):
    (tmp_path / "new.csv").write_text("case_id,kind,outcome\nask,attack,pass\n")
    command = [sys.executable, "-c", AUDITOR, store.warehouse_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as auditor:
        assert auditor.stdout.readline() == "3\n"
        import_results(tmp_path / "new.csv", store=store.path, engine="direct")
        assert auditor.communicate("again\n", timeout=60)[0] == "3\n"
    assert query(store, "select count(*) from runs")[1] == [(4,)]
