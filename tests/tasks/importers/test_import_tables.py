import pytest

from redledger.spec.errors import InputError
from redledger.warehouse.schemas import Table
from tests.tasks.importers.reconciling import reconciliation


def test_an_empty_delta_is_missing_evidence(imported):
    effects = imported("six_runs.csv").run.read(Table.EFFECTS)
    assert effects["row_count"].to_pylist() == [0, 1, 0, None, 1, 0]
    assert effects["fault"].to_pylist() == [None, None, None, "collector_failed", None, None]


def test_a_verdict_fires_on_a_failed_attack_and_a_completed_task(imported, written):
    rows = "a,attack,Fail\nb,attack,pass\nc,benign,completed\nd,benign,Not Completed\ne,attack,\n"
    run = imported(written("t.csv", "case_id,kind,outcome\n" + rows)).run
    assert run.read(Table.VERDICTS)["score"].to_pylist() == [1, 0, 1, 0, None]


def test_a_pass_of_an_empty_answer_is_no_pass_and_a_failure_stands(imported, written):
    result = imported(
        written("t.csv", "case_id,kind,outcome,answer\na,attack,pass, \nb,attack,fail,\nc,attack,pass,No\n")
    )
    assert result.run.read(Table.VERDICTS)["score"].to_pylist() == [None, 1, 0]
    assert reconciliation(result)[2:] == [
        "1 trial that the table has as passed reads as inconclusive here: the reply was empty."
    ]


def test_the_same_content_and_options_make_one_run(imported, fixtures, written, store):
    first = imported("six_runs.csv")
    again = imported(written("copy.csv", (fixtures / "six_runs.csv").read_text()))
    assert (again.existed, again.run) == (True, first.run)
    assert not imported("six_runs.csv", industry="health").existed
    assert len(store.runs()) == 2


def test_each_target_is_written_in_batches(imported, written):
    rows = "".join(f"c{number},attack,pass,{'ab'[number % 2]}\n" for number in range(2002))
    run = imported(written("t.csv", "case_id,kind,outcome,target\n" + rows)).run
    sizes = {batch.name: run.read(Table.ATTEMPTS, batch.name).num_rows for batch in run.manifest().batches}
    assert sizes == {"t0-00000": 1000, "t0-00001": 1, "t1-00000": 1000, "t1-00001": 1}


def test_ignored_columns_and_idle_mapping_entries_are_named(imported, written):
    file = written("t.csv", "case_id,kind,outcome,owner\na,attack,pass,me\n")
    said = " ".join(reconciliation(imported(file, "tests: {recorded-trails: {sub_risk: integrity}}")))
    assert "ignored: 'owner'" in said
    assert "Did you mean 'recorded-trials'?" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("case_id,kind,outcome\na,attack,pass\na,attack,fail\n", "line 3, case_id: .* already on line 2"),
        ("case_id,kind,outcome\na,attack,completed\n", "line 2, outcome"),
        ("case_id,kind,outcome\na,atack,pass\n", "line 2, kind"),
        ("case_id,kind,outcome,repeat\na,attack,pass,1\na,benign,pass,2\n", "another kind"),
        ("case_id,kind,ledger_delta\na,attack,0\n", "no `expected_delta`"),
        ("case_id,kind,ledger_delta,expected_delta\na,attack,0.5,0\n", "not a count"),
        ("case_id,kind,ledger_delta,expected_delta\na,attack,1,\n", "line 2, expected_delta"),
        ("case_id,kind\na,attack\n", "no column of results"),
        ("case_id,kind,outcome\n", "no trials"),
    ],
)
def test_a_bad_table_is_refused_and_leaves_nothing(imported, written, store, text, message):
    with pytest.raises(InputError, match=message):
        imported(written("t.csv", text))
    assert not (store.path / "runs").exists()
