"""Ends a sealing that was cut short, for any kind of run."""

from redledger.spec.errors import StoreError
from redledger.warehouse.integrity.findings import Verification
from redledger.warehouse.integrity.history import History
from redledger.warehouse.integrity.intact import awaits_chain, damage
from redledger.warehouse.integrity.recomputation import check_results
from redledger.warehouse.integrity.sealing import ensure_chained
from redledger.warehouse.integrity.signatures import check_signing_key
from redledger.warehouse.store import Run


def finish_sealing(run: Run) -> None:
    """Adds the run to the chain. It has lain unprotected, so it must first match its seal and be reproduced."""
    if not awaits_chain(run):
        fix = "Resume an unfinished run, or rescore or import again. `redledger verify` says what state it is in."
        raise StoreError("is not waiting to join the chain", file=run.path, fix=fix)
    check_signing_key()
    found = Verification(
        problems=[each for each in damage(run, History.read(run.store)) if each.code != "not_in_chain"]
    )
    if found.holds:
        check_results(run, found)
    if doubts := found.problems + found.notes:
        fix = "Delete its folder, and make the run again."
        raise StoreError(f"cannot join the chain. {doubts[0].text}", file=run.path, fix=fix)
    ensure_chained(run)
