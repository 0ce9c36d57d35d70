"""Records who approved or rejected a run."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from redledger.flows.stores import open_store
from redledger.reports.html import write_report
from redledger.reports.index import write_index
from redledger.warehouse import DEFAULT_STORE
from redledger.warehouse.integrity import signing_off
from redledger.warehouse.integrity.sign_offs import SignOff
from redledger.warehouse.integrity.signatures import read_private_key, signing_key
from redledger.warehouse.publish import publish


@dataclass(frozen=True)
class SignedOff:
    record: SignOff
    signed_at: datetime
    public_key: str | None
    head: str
    """The chain's new head, which fixes the sign-off and the report that shows it."""
    report: Path


def sign_off(
    run: str,
    *,
    name: str,
    role: str,
    approve: bool,
    note: str | None = None,
    key: Path | str | None = None,
    store: Path | str = DEFAULT_STORE,
) -> SignedOff:
    """Adds an approval or a rejection of a sealed run to the chain, the warehouse and the report.

    The run's decision stays as it is. `key` is the signer's own Ed25519 key, in place of the environment's.
    """
    name, role = signing_off.checked_text("name", name), signing_off.checked_text("role", role)
    note = signing_off.checked_text("note", note or "") or None
    private_key = read_private_key(str(key), "--key") if key else signing_key()
    found = open_store(store).find(run)
    # Held until the report is written, or of two people who sign at once the later page could lack one.
    with FileLock(found.store.path / "sign-off.lock"):
        signing_off.require_signable(found, has_key=private_key is not None)
        record = SignOff(
            run_id=found.id,
            name=name,
            role=role,
            verdict="approved" if approve else "rejected",
            note=note,
            decision=str(found.manifest().decision),
        )
        link = signing_off.append(found, record, private_key)
        publish(found)
        report = write_report(found)
        write_index(found.store)
    assert link.entry
    return SignedOff(record, link.entry.at, link.entry.public_key, link.hash, report)
