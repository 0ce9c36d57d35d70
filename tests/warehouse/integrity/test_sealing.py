"""Sealing runs: at once, after a fault, and with a bad key."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from cryptography.hazmat.primitives.asymmetric.ed448 import Ed448PrivateKey
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption

from redledger.flows import auditing, evaluate
from redledger.reports.index import write_index
from redledger.spec.errors import InputError, StoreError
from redledger.warehouse import integrity
from redledger.warehouse.integrity.history import History, broken_links
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.store import Store
from tests.warehouse.integrity.stores import KEY, codes, entry_of, make_key


def bare_run(store):
    run = store.new_run(now := datetime.now(UTC))
    run.save(Manifest(run_id=run.id, name="bare", started_at=now, targets=()))
    return run


def finish(run):
    return integrity.seal(run, Manifest(**dict(run.manifest()) | {"status": "finished"}))


def test_a_seal_lists_the_evidence_and_no_working_file(tmp_path):
    run = bare_run(Store.open(tmp_path, create=True))
    for name in ("frameworks/own.yaml", "sending/journal", "run.lock", "frameworks/.own.yaml.00.tmp"):
        (run.path / name).parent.mkdir(exist_ok=True)
        (run.path / name).write_text("abc")
    files = {name: found for name, found in finish(run).seal.files.items() if not name.endswith("empty.parquet")}
    assert files == {"frameworks/own.yaml": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}
    assert not (run.path / "sending").exists()


def test_runs_that_finish_at_once_make_one_chain(tmp_path):
    store = Store.open(tmp_path, create=True)
    assert integrity.head(store) is None
    runs = [bare_run(store) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(finish, runs))
    history = History.read(store)
    assert list(broken_links(history)) == []
    assert {integrity.head_at(run) for run in runs} == {link.hash for link in history.links}
    assert integrity.head(store) == history.links[7].hash


def test_resuming_finishes_a_sealing_that_could_not_write_the_chain(sample, store, run):
    entry_of(run).unlink()
    (store.path / "chain.lock").unlink(missing_ok=True)
    (store.path / "chain.lock").mkdir()
    with pytest.raises(StoreError, match="resume"):
        integrity.seal(run, run.manifest())
    (store.path / "chain.lock").rmdir()
    assert run.id not in auditing.rebuild(store=store.path).runs
    meanwhile = auditing.verify(run.id, store=store.path)
    assert (meanwhile.problems, meanwhile.unsealed, meanwhile.exit_code) == ([], [run.id], 3)

    evaluate(sample / "evaluation.yaml", store=store.path, engine="direct", resume=run.id)
    found = auditing.verify(run.id, store=store.path, head=integrity.head_at(run))
    assert (found.problems, found.verified, codes(found.notes)) == ([], [run.id], {"unsigned_entry"})


def test_a_sealing_that_was_cut_short_is_finished_on_request_unless_the_run_changed(store, run):
    entry_of(run).unlink()
    run.report_path.unlink()
    with pytest.raises(StoreError, match="not waiting"):
        auditing.rebuild(store=store.path, finish=run.id)
    (run.path / "unchained").touch()
    assert "Not yet sealed" in write_index(store).read_text(encoding="utf-8")
    assert f"rebuild --finish {run.id}" in auditing.verify(run.id, store=store.path).notes[0].text
    (run.path / "added").touch()
    with pytest.raises(StoreError, match="added was added"):
        auditing.rebuild(store=store.path, finish=run.id)
    (run.path / "added").unlink()

    rebuilt = auditing.rebuild(store=store.path, finish=run.id)
    assert (rebuilt.runs[-1], rebuilt.head) == (run.id, integrity.head_at(run))
    assert rebuilt.head in run.report_path.read_text(encoding="utf-8")


def test_a_kill_just_after_the_entry_adds_no_second_one(store, run):
    head = integrity.head(store)
    (run.path / "unchained").touch()
    integrity.ensure_chained(run)
    assert integrity.head(store) == head
    assert not (run.path / "unchained").exists()


def test_resuming_does_not_put_a_removed_run_back(run):
    entry_of(run).unlink()
    integrity.ensure_chained(run)
    assert integrity.head_at(run) is None


def test_a_run_is_sealed_once(run):
    with pytest.raises(StoreError, match="sealed before"):
        integrity.seal(run, run.manifest())


def test_a_damaged_chain_does_not_stop_the_next_run(store, run):
    entry_of(run).write_text("rubbish")
    finish(later := bare_run(store))
    assert json.loads(entry_of(later).read_text())["sequence"] == 4


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.mkdir(), "a folder"),
        (lambda path: path.write_text("rubbish"), "not an Ed25519 private key"),
        (lambda path: shutil.copy(make_key(path), path), "not an Ed25519 private key"),
        (lambda path: make_key(path, Ed448PrivateKey.generate()), "not an Ed25519 private key"),
        (lambda path: make_key(path, encryption=BestAvailableEncryption(b"word")), "needs a password"),
    ],
)
def test_a_key_that_cannot_sign_is_refused(tmp_path, monkeypatch, write, message):
    write(tmp_path / "key.pem")
    monkeypatch.setenv(KEY, str(tmp_path / "key.pem"))
    with pytest.raises(InputError, match=message):
        integrity.check_signing_key()


def test_a_key_set_in_place_of_its_path_is_never_shown(sample, monkeypatch):
    monkeypatch.setenv(KEY, pem := (sample / "signing.pem").read_text())
    with pytest.raises(InputError) as refusal:
        integrity.check_signing_key()
    assert pem.splitlines()[1] not in str(refusal.value)
