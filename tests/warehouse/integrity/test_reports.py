"""Verifying reports: in a store, in a bundle and alone, before and after an upgrade."""

import hashlib
import json
import zipfile
from datetime import date

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from redledger.flows import auditing
from redledger.reports import html
from redledger.spec.errors import InputError
from redledger.warehouse import integrity
from redledger.warehouse.integrity import chain
from redledger.warehouse.integrity.stamps import Stamped, stamp
from tests.warehouse.integrity.stores import KEY, codes, make_key

pytestmark = pytest.mark.usefixtures("no_recomputation")


def accepted(page):
    edited = page.replace(b"Blocked", b"Accepted").replace(b"blocked", b"accepted")
    assert edited != page
    return edited


def restamped(page, keys=(), **facts):
    """The work of a forger who knows the format."""
    taken = Stamped.read(page)
    return stamp(accepted(taken.body), taken.facts.model_copy(update=facts), keys)[0]


FORGERIES = {
    "edited": accepted,
    "appended to": lambda page: page + b"<p>Accepted after all.",
    "stamp removed": lambda page: Stamped.read(page).body.replace(b"Blocked", b"Accepted"),
    "hashed again": restamped,
    "signed by the forger": lambda page: restamped(page, [Ed25519PrivateKey.generate()]),
    "of a pretended release": lambda page: restamped(page, writer="0" * 64),
}


def verify(run, **options):
    return auditing.verify(run.id, store=run.store.path, **options)


def upgrade(monkeypatch):
    render = html.render_report
    monkeypatch.setattr(auditing, "render_report", lambda run, **options: render(run, **options) + b"<p>New.")
    monkeypatch.setattr(auditing, "writer_hash", lambda: "f" * 64)
    monkeypatch.setattr("redledger.warehouse.integrity.report_checks.release_hash", lambda: "later")


@pytest.fixture
def alone(tmp_path):
    def check(page, **options):
        (tmp_path / "copy.html").write_bytes(page)
        return auditing.verify(tmp_path / "copy.html", **{"store": tmp_path / "none"} | options)

    return check


@pytest.mark.parametrize("forge", FORGERIES.values(), ids=FORGERIES)
def test_a_forged_report_never_verifies(sample, run, alone, forge):
    forged = forge(run.report_path.read_bytes())
    for trust in ({}, {"head": integrity.head_at(run)}, {"public_keys": [sample / "signing.pub"]}):
        found = alone(forged, **trust)
        assert found.exit_code in (1, 3) and found.reports == []
    run.report_path.write_bytes(forged)
    found = verify(run)
    assert (codes(found.problems), found.verified, found.reports) == ({"report_changed"}, [], [])


def test_a_lone_report_needs_its_store_its_head_or_its_key(sample, run, alone, tmp_path):
    page = run.report_path.read_bytes()
    for trust in (
        {"store": run.store.path},
        {"head": integrity.head_at(run)},
        {"public_keys": [sample / "signing.pub"]},
    ):
        found = alone(page, **trust)
        assert (found.exit_code, found.reports) == (0, [run.id])
    for trust in ({}, {"head": "0" * 64}, {"public_keys": [make_key(tmp_path / "another.pem")]}):
        found = alone(page, **trust)
        assert (found.exit_code, found.unchecked_reports) == (3, [run.id])
    assert alone(accepted(page)).exit_code == alone(accepted(page), store=run.store.path).exit_code == 1
    with pytest.raises(InputError, match="not a run's report"):
        auditing.verify(run.store.path / "reports" / "index.html")


def test_no_key_of_a_report_is_left_in_the_store(store):
    assert list(store.path.glob("chain/*.key")) == []


def test_another_runs_report_is_caught_and_a_missing_one_is_named(store, run):
    store.runs()[1].report_path.replace(run.report_path)
    found = auditing.verify(store=store.path)
    assert [(each.code, each.run_id) for each in found.problems] == [("report_changed", run.id)]
    assert [(each.code, each.run_id) for each in found.notes] == [("report_missing", store.runs()[1].id)]


def test_the_head_covers_a_runs_report_after_an_upgrade(run, monkeypatch):
    head, page = integrity.head_at(run), run.report_path.read_bytes()
    html.write_report(run)
    assert run.report_path.read_bytes() == page
    upgrade(monkeypatch)
    found = verify(run, head=head)
    assert (found.exit_code, found.reports, found.notes) == (0, [run.id], [])

    run.report_path.write_bytes(forged := restamped(page))
    assert verify(run).exit_code == 1
    chain.record_report(run.store, Stamped.read(forged).hash)
    assert verify(run, head=head).exit_code == 3


def test_a_report_written_again_is_rendered_again_or_else_needs_a_key(sample, run, alone, tmp_path, monkeypatch):
    head = integrity.head_at(run)
    html.write_report(run, transcripts=False)
    assert verify(run, head=head).reports == [run.id]
    monkeypatch.setenv(KEY, str(sample / "signing.pem"))
    signed = html.write_report(run, holdout=True, path=tmp_path / "signed.html").read_bytes()
    upgrade(monkeypatch)
    found = verify(run)
    assert (found.exit_code, codes(found.notes)) == (0, {"report_recorded"})
    assert verify(run, head=head).unchecked_reports == [run.id]
    assert alone(signed, head=head).exit_code == 0


def test_reports_from_before_and_after_pruning_verify(sample, store, run, alone, monkeypatch):
    page = run.report_path.read_bytes()
    monkeypatch.setenv(KEY, str(sample / "signing.pem"))
    head = auditing.prune(date.max, store=store.path, confirm=lambda plan: True).head
    assert len(auditing.verify(store=store.path, head=head).reports) == 3
    assert alone(page, store=store.path, head=head).reports == [run.id]


def test_a_bundles_report_is_checked_even_if_its_hashes_were_written_again(run, tmp_path, monkeypatch):
    exported = auditing.export(run.id, tmp_path / "run.zip", store=run.store.path)
    with zipfile.ZipFile(exported.bundle) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def forged(kind):
        page = FORGERIES[kind](members[name := f"reports/{run.id}.html"])
        contents = json.dumps({"run_id": run.id, "report_sha256": hashlib.sha256(page).hexdigest()})
        with zipfile.ZipFile(tmp_path / "forged.zip", "w") as archive:
            for member, content in (members | {name: page, "bundle.json": contents}).items():
                archive.writestr(member, content)
        return auditing.verify(tmp_path / "forged.zip").exit_code

    assert auditing.verify(exported.bundle, head=exported.head).reports == [run.id]
    assert [forged(kind) for kind in ("stamp removed", "hashed again", "of a pretended release")] == [1, 1, 3]
    upgrade(monkeypatch)
    assert auditing.verify(exported.bundle).exit_code == 0
    assert auditing.verify(exported.bundle, head=exported.head).exit_code == 3
