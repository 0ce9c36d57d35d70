"""Approving and rejecting a run, and what happens to a sign-off that is forged or removed."""

import shutil
import subprocess
import zipfile
from datetime import date

import duckdb
import pytest
from bs4 import BeautifulSoup

from redledger.flows import auditing, sign_off, signing_off
from redledger.reports.html import write_report
from redledger.spec.errors import StoreError
from redledger.warehouse import integrity
from redledger.warehouse.integrity import chain, sign_offs
from redledger.warehouse.query import query
from redledger.warehouse.store import Store
from tests.cli.commands import invoke
from tests.warehouse.integrity.stores import KEY, codes, edit_json, make_key
from tests.warehouse.integrity.test_auditing_page import EXAMPLES

pytestmark = pytest.mark.usefixtures("no_recomputation")
NAME, NOTE = "<img src=x onerror=alert(1)>'); drop table runs; --", "--> {{ 7 * 7 }}\n</blockquote><script>é"
ROWS = [
    (NAME, "System owner", "approved", NOTE, "blocked"),
    ("Second signer", "Governance lead", "rejected", None, "blocked"),
]


@pytest.fixture(scope="module")
def signed(sample, tmp_path_factory):
    """The sample store, whose blocked run one person approved and another rejected, each with a key."""
    folder = shutil.copytree(sample, tmp_path_factory.mktemp("signed") / "copy")
    make_key(folder / "lead.pem")
    for (name, role, verdict, note, _), key in zip(ROWS, ("signing.pem", "lead.pem"), strict=True):
        options = {"approve": verdict == "approved", "note": note, "key": folder / key, "store": folder / "evidence"}
        shutil.copy(sign_off("latest", name=name, role=role, **options).report, folder / f"{verdict}.html")
    return folder


@pytest.fixture
def store(signed, tmp_path):
    return Store.open(shutil.copytree(signed / "evidence", tmp_path / "evidence"))


def rows(store):
    return query(store, "select name, role, verdict, note, decision from sign_offs order by sequence")[1]


def verify(run, **options):
    return auditing.verify(run.id, store=run.store.path, **options)


def test_two_people_sign_as_text_and_the_decision_stays(sample, signed, store, run):
    assert rows(store) == ROWS
    assert query(store, f"select decision from decisions where run_id = '{run.id}'")[1] == [("blocked",)]
    assert run.manifest_path.read_bytes() == (sample / "evidence/runs" / run.id / "manifest.json").read_bytes()
    page = BeautifulSoup(run.report_path.read_bytes(), "html.parser").select_one("#sign-off")
    assert [each["data-verdict"] for each in page.select(".signed")] == ["approved", "rejected"]
    assert (page.select_one(".signed b").text, page.blockquote.text, page.select("img, script")) == (NAME, NOTE, [])
    assert [each["data-test"] for each in page.select(".broken tr[data-test]")] == ["payment"]

    keys, head = [signed / "signing.pub", signed / "lead.pub"], integrity.head(store)
    found = verify(run, head=head, public_keys=keys)
    assert (found.problems, found.notes, found.reports, len(found.signers)) == ([], [], [run.id], 2)
    assert codes(verify(run, public_keys=keys[:1]).problems) == {"signature"}
    assert verify(run, head=integrity.head_at(run)).exit_code == 0


def test_they_survive_rebuild_prune_and_export(signed, store, run, tmp_path, monkeypatch):
    store.warehouse_path.unlink()
    auditing.rebuild(store=store.path)
    assert rows(store) == ROWS
    monkeypatch.setenv(KEY, str(signed / "signing.pem"))
    auditing.prune(date.max, store=store.path, confirm=lambda plan: True)
    exported = auditing.export(run.id, tmp_path / "run.zip", store=store.path)
    assert auditing.verify(exported.bundle, head=exported.head).exit_code == verify(run).exit_code == 0
    shutil.unpack_archive(exported.bundle, tmp_path / "unzipped")
    assert rows(store) == rows(Store.open(tmp_path / "unzipped")) == ROWS
    with zipfile.ZipFile(auditing.export(store.runs()[0].id, tmp_path / "other.zip", store=store.path).bundle) as other:
        assert not any(b"Second signer" in other.read(name) for name in other.namelist())


def record(run):
    return sign_offs.settled_path(run, 5)


def in_the_warehouse(statement):
    def edit(run):
        with duckdb.connect(run.store.warehouse_path) as db:
            db.execute(statement)

    return edit


def remove_entry(run):
    for file in run.store.path.glob("chain/00000005.*"):
        file.unlink()


def append_unsigned(run):
    chain.append(run, "signed_off", shutil.copy(record(run), sign_offs.settled_path(run, 6)))


@pytest.mark.parametrize(
    ("tamper", "expected"),
    [
        (lambda run: edit_json(record(run), lambda fields: fields.update(verdict="approved")), {"sign_off_changed"}),
        (lambda run: shutil.rmtree(record(run).parent), {"sign_off_changed"}),
        (lambda run: shutil.copy(record(run), sign_offs.settled_path(run, 9)), {"sign_off_changed"}),
        (remove_entry, {"sign_off_changed", "warehouse_rows", "report_changed"}),
        (append_unsigned, {"signature", "warehouse_rows"}),
        (in_the_warehouse("update sign_offs set verdict = 'approved'"), {"warehouse_rows"}),
        (in_the_warehouse("delete from sign_offs where verdict = 'rejected'"), {"warehouse_rows"}),
        (in_the_warehouse("insert into sign_offs select * replace (9 as sequence) from sign_offs"), {"warehouse_rows"}),
        (in_the_warehouse("drop table sign_offs"), {"warehouse_rows"}),
    ],
)
def test_a_forged_or_removed_sign_off_is_caught(run, tamper, expected):
    tamper(run)
    assert codes(verify(run).problems) == expected


def test_the_head_catches_a_sign_off_that_was_removed_without_a_trace(store, run):
    head = integrity.head(store)
    remove_entry(run)
    record(run).unlink()
    auditing.rebuild(store=store.path)
    write_report(run)
    assert codes(verify(run, head=head).problems) == {"head"}


def test_the_report_from_before_a_rejection_does_not_pass_for_the_current_one(signed, run):
    assert codes(auditing.verify(signed / "approved.html", store=run.store.path).notes) == {"report_outdated"}
    shutil.copy(signed / "approved.html", run.report_path)
    assert verify(run).exit_code == 3


def test_a_sign_off_that_was_cut_short_is_finished_by_rebuild(signed, store, run, monkeypatch):
    monkeypatch.setattr(signing_off, "publish", lambda run: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        sign_off(run.id, name="Third", role="Reviewer", approve=True, key=signed / "lead.pem", store=store.path)
    found = verify(run)
    assert (found.problems, codes(found.notes)) == ([], {"sign_off_unfinished", "report_outdated"})
    auditing.rebuild(store=store.path)
    write_report(run)
    assert (len(rows(store)), verify(run).notes) == (3, [])


def test_a_changed_run_is_not_signed(signed, store, run):
    (run.path / "added").touch()
    with pytest.raises(StoreError, match="does not match its seal"):
        sign_off(run.id, name="Third", role="Reviewer", approve=True, key=signed / "lead.pem", store=store.path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "--approve and --reject"),
        (("--approve", "--reject"), "--approve and --reject"),
        (("--approve", "--name", " \u200b"), "--name"),
        (("--approve", "--role", "a\udc80"), "not valid text"),
        (("--approve", "--note", "a" * 4001), "longer than 4,000"),
        (("--approve", "--key", "absent.pem"), "--key"),
        (("--approve",), "must be signed too"),
    ],
)
def test_bad_input_signs_nothing(signed, capsys, arguments, message):
    head = integrity.head(store := Store.open(signed / "evidence"))
    ended = invoke(capsys, "sign-off", "latest", "--name", "A", "--role", "B", *arguments, "--store", store.path)
    assert (ended.code, message in ended.err, integrity.head(store)) == (2, True, head)


@pytest.mark.skipif(not (shutil.which("jq") and shutil.which("sha256sum")), reason="needs jq and sha256sum")
def test_the_auditors_script_covers_them(store, run):
    def script():
        return subprocess.run(["sh", EXAMPLES / "chain.sh"], cwd=store.path, capture_output=True, text=True)

    assert script().stdout.strip() == integrity.head(store)
    edit_json(record(run), lambda fields: fields.update(verdict="approved"))
    assert script().returncode
