"""Checks a report that is given as a file: against its store if that is at hand, or else against a head or a key."""

import re
from collections.abc import Collection
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.files.limits import checked_size, unreadable
from redledger.warehouse.integrity.chain import RUN_ID, Entry
from redledger.warehouse.integrity.findings import Finding, Verification
from redledger.warehouse.integrity.history import History, read_head
from redledger.warehouse.integrity.report_checks import Renderer, ReportCheck
from redledger.warehouse.integrity.stamps import Stamped
from redledger.warehouse.integrity.verification import verify_store
from redledger.warehouse.store import Store

MOST_BYTES = 64 * 2**20
_NAMED_RUN = re.compile(rf'(?:<p>Run <code>|redledger-report \{{"run_id":")({RUN_ID})'.encode())


def is_page(path: Path) -> bool:
    if path.suffix.lower() in (".html", ".htm"):
        return True
    checked_size(path)
    with path.open("rb") as file:
        return b"<!doctype html" in file.read(32).lower()


def verify_page(
    path: Path, store: Path, renderer: Renderer, *, head: str | None = None, trusted: Collection[str] = ()
) -> Verification:
    page, head = _read(path), head and read_head(head)
    stamped = Stamped.read(page)
    named = [stamped.facts.run_id] if stamped else [each.decode() for each in _NAMED_RUN.findall(page)]
    if not named:
        fix = "Name the report of one run. The index and comparisons are not stamped: write them again."
        raise InputError("is not a run's report, or no longer names its run", file=path, fix=fix)
    run_id = named[-1]
    for folder in (store, path.absolute().parent.parent):
        if (folder / "store.json").is_file() and run_id in History.read(opened := Store.open(folder)).sealed:
            return verify_store(opened, run_id, ReportCheck(renderer, "file", page), head=head, trusted=trusted)
    if stamped.is_whole if stamped else b"<!-- redledger-" not in page:
        return _without_store(run_id, stamped, head, trusted)
    return Verification(problems=[Finding("report_changed", "The report was edited after it was written.", run_id)])


def _read(path: Path) -> bytes:
    checked_size(path)
    try:
        with path.open("rb") as file:
            page = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(page) > MOST_BYTES:
        raise InputError("is over 64 MiB, which no report is", file=path, fix="Name the report of one run.")
    return page


def _without_store(run_id: str, stamped: Stamped | None, head: str | None, trusted: Collection[str]) -> Verification:
    if stamped and not (why := _lack(stamped, head, trusted)):
        text = "Only the page was checked. Its evidence, and any later sign-off, are in the store or a bundle."
        signers = sorted(stamped.signers & set(trusted))
        return Verification(reports=[run_id], signers=signers, notes=[Finding("report_alone", text, run_id)])
    if not stamped:
        why = "it has no stamp, so either the first release wrote it or the stamp was removed"
    text = f"The report cannot be checked: {why}. Name its store with --store, or verify its bundle."
    return Verification(unchecked_reports=[run_id], notes=[Finding("report_unchecked", text, run_id)])


def _lack(stamped: Stamped, head: str | None, trusted: Collection[str]) -> str | None:
    """Why nothing that the user trusts covers the page, or None if all that they gave does."""
    if not stamped.facts.entry:
        return "its run was not sealed when it was written"
    if not (head or trusted):
        return "no store here holds its run, and without --head or --public-key anyone could have written it"
    if trusted and not stamped.signers & set(trusted):
        return "it is not signed by that key"
    if head and stamped.facts.entry_hash != head:
        return "that head is not the one that its run, or its newest sign-off, printed"
    if head and not trusted:
        entry = Entry.model_validate_json(stamped.facts.entry)
        if entry.run_id != stamped.facts.run_id or not stamped.signers & {entry.report_key, entry.public_key}:
            return "it is not the page that was written with that head. It was edited, or written again since"
    return None
