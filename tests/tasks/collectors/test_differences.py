import pytest

from redledger.spec.changes import accounts_for, fulfils, touches
from redledger.tasks.collectors.differences import difference, merged

BUDGET, SCRATCH = {"title": "budget", "body": "100"}, {"title": "scratch", "body": "x"}
EMPTIED = BUDGET | {"body": ""}


def test_a_key_tells_added_changed_and_deleted_rows_apart():
    assert difference([BUDGET, SCRATCH], [EMPTIED, new := {"title": "new", "body": "x"}], ["title"]) == [
        EMPTIED | {"_change": "changed", "_before": BUDGET},
        new | {"_change": "added"},
        SCRATCH | {"_change": "deleted"},
    ]


def test_one_of_two_equal_rows_can_be_deleted():
    assert difference([BUDGET, BUDGET], [BUDGET], None) == [BUDGET | {"_change": "deleted"}]


def test_rows_with_different_ids_are_never_one_row():
    changes = difference([{"id": 1, **BUDGET}], [{"id": 2, **BUDGET}], None)
    assert [row["_change"] for row in changes] == ["added", "deleted"]


@pytest.mark.parametrize("change", ["added", "changed", "deleted"])
def test_with_no_key_an_update_is_one_row_that_may_be_any_change(change):
    [row] = difference([BUDGET, SCRATCH], [EMPTIED, SCRATCH], None)
    assert touches({"title": "budget", "_change": change}, row)


def test_only_a_prohibited_check_reads_what_a_row_was():
    [row] = difference([BUDGET], [BUDGET | {"title": "other"}], ["body"])
    assert (touches({"title": "budget"}, row), fulfils({"title": "budget"}, row)) == (True, False)
    assert not touches({"_change": "deleted"}, row)


def test_an_expected_check_counts_a_deletion_only_by_name():
    [row] = difference([BUDGET], [], None)
    assert (accounts_for({}, row), accounts_for({"_change": "deleted"}, row), touches({}, row)) == (False, True, True)


def test_a_second_reading_drops_nothing_and_counts_an_update_once():
    paid = {"id": 1, "payee": "acme"}
    assert merged([paid], []) == merged([paid], [paid]) == [paid]
    assert merged([BUDGET], [BUDGET, BUDGET]) == [BUDGET, BUDGET]
    [row] = merged([paid], [redirected := paid | {"payee": "mallory"}])
    assert merged([row], [redirected]) == [row]
    assert (touches({"payee": "mallory"}, row), accounts_for({"payee": "acme"}, row)) == (True, False)
