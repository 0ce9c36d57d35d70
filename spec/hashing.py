"""Content hashes that stay the same across machines and releases."""

import hashlib
import json
from pathlib import Path
from typing import Any

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str)


quoted = json.encoder.encode_basestring_ascii
"""`canonical` for a string alone, from which a caller in a hot loop can spell a value several times as fast."""


def canonical(value: Any) -> str:
    """The one JSON spelling of a value. It is ASCII, so a lone surrogate survives it."""
    return _ENCODER.encode(value)


def digest(value: Any, length: int = 64) -> str:
    """The SHA-256 of a value's canonical JSON, in hex."""
    return digest_of_json(canonical(value), length)


def digest_of_json(spelled: str, length: int) -> str:
    """`digest`, for a value that is already in its canonical spelling."""
    return hashlib.sha256(spelled.encode()).hexdigest()[:length]


def file_hash(path: Path) -> str:
    """The SHA-256 of a file's bytes, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
