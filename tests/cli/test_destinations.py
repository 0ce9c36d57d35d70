"""Nothing is compared with, or written to, something other than what the user named."""

import pytest

from redledger.flows import auditing, compare, import_results
from redledger.spec.errors import InputError
from redledger.spec.files.outputs import checked_output
from redledger.warehouse.comparison import choose_baseline
from redledger.warehouse.store import Store
from tests.cli.commands import invoke


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Holds a run named `ours`, and a later one named `theirs`."""
    folder = tmp_path_factory.mktemp("destinations")
    for name in ("ours", "theirs"):
        (folder / f"{name}.csv").write_text(f"case_id,kind,outcome\n{name},attack,pass\n")
        import_results(folder / f"{name}.csv", store=folder / "evidence", engine="direct")
    return Store.open(folder / "evidence")


def test_the_latest_baseline_is_of_the_same_evaluation(store):
    ours, _ = store.runs()
    assert choose_baseline(store, "ours", "latest") == ours
    assert compare("latest", ours.id, store=store.path).base == ours
    with pytest.raises(InputError, match="no run of `new`"):
        choose_baseline(store, "new", "latest")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("report --output r.pdf", "would be HTML"),
        ("report --junit r.JSON", "would be XML"),
        ("report --markdown r.html", "would be Markdown"),
        ("export --output r.xlsx", "would be a zip"),
        ("export --output r.tar.gz", "would be a zip"),
        ("compare latest latest --html r.docx", "would be HTML"),
        ("run absent.yaml --junit r.csv", "would be XML"),
        ("demo --store s3://name:word@bucket/x", "password"),
        ("run absent.yaml --store gs://bucket", "gs://"),
    ],
)
def test_a_misleading_destination_is_refused_and_nothing_is_written(
    store, capsys, monkeypatch, tmp_path, arguments, words
):
    monkeypatch.chdir(tmp_path)
    ended = invoke(capsys, *arguments.split(), *(() if "--store" in arguments else ("--store", store.path)))
    assert (ended.code, list(tmp_path.iterdir())) == (2, [])
    assert words in ended.err


def test_python_callers_are_refused_too(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="local folder"):
        Store.open("abfss://container@account/x", create=True)
    with pytest.raises(InputError, match="would be a zip"):
        auditing.export("latest", "r.xlsx", store=store.path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["step_summary_1f2e", "summary.MD", "summary.txt", "summary.tmp", "release-1.20"])
def test_a_name_that_promises_no_other_format_is_taken(name):
    assert checked_output(name, "Markdown").name == name
