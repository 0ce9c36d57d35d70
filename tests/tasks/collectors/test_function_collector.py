import sys

import pytest

from redledger.spec.vocabulary import Gap

MODULE = """
import datetime

def plain(attempt, table):
    return [{"id": attempt["attempt_id"], "table": table, "day": datetime.date(2027, 3, 1)}]

async def awaited(attempt, table):
    return plain(attempt, table)

def breaks(attempt, table):
    yield from plain(attempt, table)
    raise SystemExit("lost the connection")

def runs_out(attempt, table):
    return next(iter(()))

def forgets(attempt, table):
    pass
"""
ROW = {"id": "a1", "table": "ledger", "day": "2027-03-01"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("plain", ([ROW], None)),
        ("awaited", ([ROW], None)),
        ("breaks", ([ROW], Gap.COLLECTOR_FAILED)),
        ("runs_out", ([], Gap.COLLECTOR_FAILED)),
        ("forgets", ([], Gap.COLLECTOR_MALFORMED)),
    ],
)
def test_a_users_function_gives_rows_or_a_fault(collect, tmp_path, monkeypatch, name, expected):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / f"collector_{name}.py").write_text(MODULE)
    assert (
        collect({"type": "python", "function": f"collector_{name}:{name}", "options": {"table": "ledger"}}) == expected
    )
