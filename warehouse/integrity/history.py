"""Reads the chain as a history of runs, and checks its links, its signatures and its head."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from redledger.spec.errors import InputError
from redledger.warehouse.integrity.chain import Entry, Event, Link, links
from redledger.warehouse.integrity.findings import Finding, Verification
from redledger.warehouse.integrity.signatures import is_signed_by
from redledger.warehouse.store import Store


@dataclass(frozen=True)
class History:
    links: list[Link]
    sealed: dict[str, Entry]
    pruned: dict[str, Entry]
    """Both by run. The first entry counts, so that no later one can speak for a changed run."""
    sign_offs: dict[str, list[Link]]

    @classmethod
    def read(cls, store: Store) -> "History":
        chain = links(store)

        def first(event: Event) -> dict[str, Entry]:
            entries = (link.entry for link in reversed(chain) if link.entry and link.entry.event == event)
            return {entry.run_id: entry for entry in entries}

        sign_offs: dict[str, list[Link]] = {}
        for link in chain:
            if link.entry and link.entry.event == "signed_off":
                sign_offs.setdefault(link.entry.run_id, []).append(link)
        return cls(chain, first("sealed"), first("pruned"), sign_offs)

    @property
    def head(self) -> str | None:
        return self.links[-1].hash if self.links else None


def broken_links(history: History) -> Iterator[Finding]:
    before: Link | None = None
    for link in history.links:
        name, entry, expected = f"chain/{link.path.name}", link.entry, before.number + 1 if before else 1
        if link.number != expected:
            lost = f"entry {expected}" if link.number == expected + 1 else f"entries {expected} to {link.number - 1}"
            yield Finding("chain_broken", f"The chain lacks {lost}.")
        elif entry and (entry.sequence != link.number or entry.previous != (before.hash if before else None)):
            yield Finding(
                "chain_broken", f"{name} does not follow from what is before it: an entry was changed or removed."
            )
        if entry is None:
            yield Finding("chain_broken", f"{name} is not an entry of the chain.")
        elif entry.event == "signed_off":
            if entry.run_id not in history.sealed or history.sealed[entry.run_id].sequence > entry.sequence:
                yield Finding("chain_broken", f"{name} signs off a run that was not sealed.", entry.run_id)
        elif entry is not (history.sealed if entry.event == "sealed" else history.pruned)[entry.run_id]:
            yield Finding("chain_broken", f"{name} says that the run was {entry.event} a second time.", entry.run_id)
        before = link


def check_signatures(history: History, run_ids: Collection[str], trusted: Collection[str], found: Verification) -> None:
    """Each signature on these runs must hold. Given trusted keys, each of their entries must be signed by one."""
    signed_before = False
    for link in history.links:
        if (entry := link.entry) is None:
            continue
        if entry.run_id in run_ids:
            sealed = history.sealed.get(entry.run_id)
            if fault := _signature_fault(link, entry, trusted):
                found.problems.append(Finding("signature", f"chain/{link.path.name} {fault}.", entry.run_id))
            elif entry.event == "signed_off" and not entry.public_key and sealed and sealed.public_key:
                text = f"chain/{link.path.name} is an unsigned sign-off of a signed run, which redledger never writes."
                found.problems.append(Finding("signature", text, entry.run_id))
            elif entry.public_key and entry.public_key not in found.signers:
                found.signers.append(entry.public_key)
            elif signed_before and not entry.public_key:
                text = f"chain/{link.path.name} is not signed, though an earlier entry is."
                found.notes.append(Finding("unsigned_entry", text, entry.run_id))
        signed_before = signed_before or bool(entry.public_key)


def _signature_fault(link: Link, entry: Entry, trusted: Collection[str]) -> str | None:
    signature = link.signature_path.read_bytes() if link.signature_path.is_file() else None
    if entry.public_key is None:
        if signature is not None:
            return "has a signature beside it, but no longer names its key"
        return "is not signed" if trusted else None
    if signature is None:
        return "has lost its signature"
    if not is_signed_by(entry.public_key, link.content, signature):
        return "does not match its signature"
    return f"is signed by another key, {entry.public_key}" if trusted and entry.public_key not in trusted else None


def read_head(given: str) -> str:
    head = given.strip().lower()
    if not re.fullmatch(r"[0-9a-f]{64}", head):
        raise InputError("is not a head", place="--head", fix="Give all 64 hex digits that a run printed.")
    return head


def check_head(history: History, head: str, found: Verification, only: str | None = None) -> None:
    """The chain must hold the head. It may be an earlier one, but not from before the `only` run that is checked."""
    wanted = read_head(head)
    hashes = [link.hash for link in history.links]
    if wanted not in hashes:
        text = f"The chain does not hold the head {wanted}: it was cut short or rewritten, or is another store's."
        found.problems.append(Finding("head", text))
    elif later := history.links[hashes.index(wanted) + 1 :]:
        text = (
            f"That head is an earlier one, which the chain still holds: entry {later[0].number - 1} of "
            f"{later[-1].number}. It vouches for nothing since."
        )
        since = tuple(f"{link.entry.run_id} was {link.entry.event.replace('_', ' ')}" for link in later if link.entry)
        found.notes.append(Finding("earlier_head", text, rows=since))
        entries = [link.entry for link in later if link.entry and only in (None, link.entry.run_id)]
        found.after_head = sorted({entry.run_id for entry in entries})
        if only and any(entry.event == "sealed" for entry in entries):
            found.problems.append(Finding("head", "It was sealed after that head, which says nothing about it.", only))
