"""The two comments that end a report, which say what wrote it and hold the signatures over it."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, Field

from redledger.warehouse.integrity.chain import RUN_ID
from redledger.warehouse.integrity.signatures import is_signed_by

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_FACTS, _PROOF = b"\n<!-- redledger-report ", b"<!-- redledger-proof "
_ENDING = re.compile(rb"(\{[^\n<>]*\}) -->\n" + _PROOF + rb"([0-9a-f]{64})((?: [0-9a-f]{64}:[0-9a-f]{128}){0,4}) -->\n")


class Facts(BaseModel, frozen=True):
    run_id: Annotated[str, Field(pattern=f"^{RUN_ID}$")]
    writer: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    """A hash of the code that rendered the page."""
    options: dict[Annotated[str, Field(pattern="^[a-z_]{1,20}$")], bool]
    entry: str | None
    """The text of the run's newest entry in the chain, or None if the run was not sealed."""

    @property
    def entry_hash(self) -> str | None:
        return hashlib.sha256(self.entry.encode()).hexdigest() if self.entry else None


@dataclass(frozen=True)
class Stamped:
    """A page taken apart."""

    body: bytes
    facts: Facts
    hash: str
    """Of all but the last line."""
    signers: frozenset[str]
    is_whole: bool
    """Whether the hash and the signatures in the last line fit. Anyone can write that hash: only a signer counts."""

    @classmethod
    def read(cls, page: bytes) -> "Stamped | None":
        """None if the page does not end with a stamp."""
        body, _, ending = page.rpartition(_FACTS)
        if not (body and (parts := _ENDING.fullmatch(ending))):
            return None
        try:
            facts = Facts.model_validate_json(parts[1])
        except ValueError:
            return None
        found = hashlib.sha256(page[: page.rindex(_PROOF)]).hexdigest()
        signatures = [pair.split(":") for pair in parts[3].decode().split()]
        signers = [key for key, value in signatures if is_signed_by(key, _message(found), bytes.fromhex(value))]
        is_whole = found == parts[2].decode() and len(signers) == len(signatures)
        return cls(body, facts, found, frozenset(signers), is_whole)


def _message(page_hash: str) -> bytes:
    return f"redledger report {page_hash}".encode()


def stamp(body: bytes, facts: Facts, keys: "Sequence[Ed25519PrivateKey]") -> tuple[bytes, str]:
    """The page with its stamp, and its hash."""
    signed = (
        body + _FACTS + facts.model_dump_json().replace("<", r"\u003c").replace(">", r"\u003e").encode() + b" -->\n"
    )
    page_hash = hashlib.sha256(signed).hexdigest()
    signatures = (f"{key.public_key().public_bytes_raw().hex()}:{key.sign(_message(page_hash)).hex()}" for key in keys)
    return signed + _PROOF + " ".join((page_hash, *signatures)).encode() + b" -->\n", page_hash
