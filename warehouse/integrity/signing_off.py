"""Adds a person's approval or rejection to the chain."""

from typing import TYPE_CHECKING

from redledger.spec.errors import InputError, StoreError
from redledger.warehouse.integrity import chain, sign_offs
from redledger.warehouse.integrity.history import History, broken_links
from redledger.warehouse.integrity.intact import require_intact
from redledger.warehouse.integrity.signatures import KEY_VARIABLE
from redledger.warehouse.store import Run, replacing, sync_folder

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

MOST_CHARACTERS = {"name": 200, "role": 200, "note": 4000}


def checked_text(what: str, text: str) -> str:
    """The name, role or note without the space around it."""
    text, most = text.strip(), MOST_CHARACTERS[what]
    if not any(character.isalnum() for character in text) and what != "note":
        raise InputError("has no letter or digit", place=f"--{what}", fix=f"Give the signer's {what}.")
    if len(text) > most:
        raise InputError(f"is longer than {most:,} characters", place=f"--{what}", fix="Shorten it.")
    if text != text.encode(errors="replace").decode() or "\0" in text:
        raise InputError("is not valid text", place=f"--{what}", fix="Give it in UTF-8.")
    return text


def require_signable(run: Run, *, has_key: bool) -> None:
    """Refuses a run whose evidence is not fixed, since nobody could later tell what was signed."""
    history = History.read(run.store)
    require_intact(run, history)
    if run.id not in history.sealed:
        raise StoreError("is not sealed", file=run.path, fix="Finish it with `redledger run --resume`.")
    if broken := next(broken_links(history), None):
        raise StoreError(f"has a broken chain. {broken.text}", file=run.store.path, fix="Restore it from a backup.")
    if history.sealed[run.id].public_key and not has_key:
        fix = f"Give your key with --key, or set {KEY_VARIABLE}."
        raise StoreError("is signed, and its sign-offs must be signed too", file=run.path, fix=fix)


def append(run: Run, record: sign_offs.SignOff, key: "Ed25519PrivateKey | None") -> chain.Link:
    """The new entry. The record stays pending until the warehouse is next written."""

    def add() -> chain.Link:
        run.store.raise_format()
        path = sign_offs.pending_path(run, chain.next_number(run.store))
        with replacing(path) as scratch:
            scratch.write_text(record.model_dump_json(indent=2) + "\n", encoding="utf-8")
        for folder in path.parents[:3]:
            sync_folder(folder)
        return chain.append(run, "signed_off", path, key)

    try:
        return chain.extend(run.store, add)
    except OSError as error:
        fix = "Free some space or make the store writable, then sign again."
        raise StoreError(f"cannot be signed off ({error})", file=run.path, fix=fix) from None
