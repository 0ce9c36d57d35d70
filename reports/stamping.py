"""Saves a report so that `verify` can check it later."""

from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from redledger.reports.pages import save_page
from redledger.spec.errors import StoreError
from redledger.spec.hashing import digest, file_hash
from redledger.warehouse.integrity import chain
from redledger.warehouse.integrity.sealing import release_hash
from redledger.warehouse.integrity.signatures import is_signed_by, signing_key
from redledger.warehouse.integrity.stamps import Facts, Stamped, stamp
from redledger.warehouse.store import Run

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


@cache
def writer_hash() -> str:
    """Changes with anything that could make the same results give another page."""
    files = sorted(f for f in Path(__file__).parent.rglob("*") if f.suffix in (".py", ".sql", ".j2", ".css", ".js"))
    return digest([release_hash(), *map(metadata.version, ("duckdb", "jinja2")), *map(file_hash, files)])


def save_report(run: Run, body: bytes, options: dict[str, bool], path: Path) -> Path:
    """Stamps and writes the page. The store's first report after an entry of the chain uses up that entry's key."""
    link = chain.newest_link(run)
    facts = Facts(run_id=run.id, writer=writer_hash(), options=options, entry=link.content.decode() if link else None)
    once = link.report_key() if link and path == run.report_path else None
    keys = [key for key in (once, _own_key(run)) if key]
    page, page_hash = stamp(body, facts, keys)
    with suppress(OSError, StoreError):  # a reader of the store may write a report elsewhere
        chain.record_report(run.store, page_hash)
    if not once and run.store.fetch(run.report_path).is_file():
        # The same page keeps the signature that can no longer be made.
        kept = Stamped.read(held := run.report_path.read_bytes())
        if kept and kept.is_whole and kept.hash == page_hash and len(kept.signers) > len(keys):
            page = held
    save_page(page, path)
    if path == run.report_path:
        if remote := run.store.remote:
            chain.record_report(run.store, page_hash)
            remote.publish_report(run, page, link)
        chain.record_report(run.store, run.id)
    if link and once:
        link.key_path.unlink(missing_ok=True)
    return path


def _own_key(run: Run) -> "Ed25519PrivateKey | None":
    """The environment's key, if it has signed for this run. It must not vouch for a run that someone else put here."""
    signed = [
        link
        for link in chain.links(run.store)
        if link.entry and link.entry.run_id == run.id and link.signature_path.is_file()
    ]
    if not (signed and (key := signing_key())):
        return None
    public = key.public_key().public_bytes_raw().hex()
    return key if any(is_signed_by(public, link.content, link.signature_path.read_bytes()) for link in signed) else None
