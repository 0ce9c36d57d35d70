"""Exporting one run, and verifying the file with no store at hand."""

import stat
import zipfile

import pytest

from redledger.flows import auditing
from redledger.spec.errors import InputError
from redledger.warehouse.query import query
from redledger.warehouse.store import Store
from tests.warehouse.integrity.stores import codes, flip_a_byte


@pytest.fixture(scope="module")
def exported(sample, tmp_path_factory):
    return auditing.export("latest", tmp_path_factory.mktemp("bundle") / "run.zip", store=sample / "evidence")


def test_a_bundle_verifies_alone(sample, exported, tmp_path):
    found = auditing.verify(
        str(exported.bundle), store=tmp_path, head=exported.head, public_keys=[sample / "signing.pub"]
    )
    assert (found.problems, found.verified) == ([], [exported.run_id])


def test_an_unzipped_bundle_is_a_store_of_one_run(exported, tmp_path):
    with zipfile.ZipFile(exported.bundle) as archive:
        archive.extractall(tmp_path)
    store = Store.open(tmp_path)
    assert query(store, "select run_id from runs")[1] == [(exported.run_id,)]
    assert exported.run_id in store.find("latest").report_path.read_text(encoding="utf-8")


def test_changed_and_added_members_are_caught(exported, tmp_path):
    with zipfile.ZipFile(exported.bundle) as source, zipfile.ZipFile(tmp_path / "edited.zip", "w") as edited:
        for name in source.namelist():
            edited.writestr(name, source.read(name) + b" " * name.endswith((".html", "hits.parquet")))
        edited.writestr("reports/approval.html", "Approved.")
    assert codes(auditing.verify(tmp_path / "edited.zip").problems) == {"report_changed", "file_changed", "file_added"}


def test_a_damaged_member_is_caught(tmp_path):
    with zipfile.ZipFile(tmp_path / "damaged.zip", "w") as archive:
        archive.writestr("bundle.json", " " * 1000)
    flip_a_byte(tmp_path / "damaged.zip")
    assert "cannot be unpacked" in auditing.verify(tmp_path / "damaged.zip").problems[-1].text


@pytest.mark.parametrize(
    "name", ["../escaped", "{tmp}/escaped", "runs\\..\\escaped", "C:escaped", "BUNDLE.JSON", "link"]
)
def test_an_unsafe_member_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    member = zipfile.ZipInfo(name.format(tmp=tmp_path))
    member.external_attr = (stat.S_IFLNK if name == "link" else stat.S_IFREG) << 16
    with zipfile.ZipFile(tmp_path / "unsafe.zip", "w") as archive:
        archive.writestr("bundle.json", "{}")
        archive.writestr(member, "text")
    with pytest.raises(InputError, match="not safe to unpack"):
        auditing.verify(tmp_path / "unsafe.zip")
    assert [path.name for path in tmp_path.iterdir()] == ["unsafe.zip"]


def test_a_file_that_is_not_a_bundle_is_bad_input(tmp_path):
    (tmp_path / "text.zip").write_text("text")
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    for name, message in {"text.zip": "damaged", "empty.zip": "not a bundle", "absent.zip": "no such file"}.items():
        with pytest.raises(InputError, match=message):
            auditing.verify(str(tmp_path / name))


def test_export_overwrites_only_a_bundle(store, run):
    for output, message in {store.warehouse_path: "not a bundle", run.path / "run.zip": "store's own files"}.items():
        with pytest.raises(InputError, match=message):
            auditing.export(run.id, output, store=store.path)


def test_a_damaged_run_is_not_exported(store, run, tmp_path):
    flip_a_byte(run.path / "results" / "hits.parquet")
    with pytest.raises(InputError, match="does not match its seal"):
        auditing.export(run.id, tmp_path / "run.zip", store=store.path)
    assert not (tmp_path / "run.zip").exists()
