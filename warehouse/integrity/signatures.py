"""Ed25519 keys and signatures. A public key is known by its 32 bytes in hex."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from redledger.spec.errors import InputError
from redledger.spec.files.limits import checked_size, unreadable

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

KEY_VARIABLE = "REDLEDGER_SIGNING_KEY"
_MAX_KEY_BYTES = 65536


def _pem(path: Path) -> bytes:
    checked_size(path)
    try:
        with path.open("rb") as file:
            return file.read(_MAX_KEY_BYTES)
    except OSError as error:
        raise unreadable(path, error) from None


def signing_key() -> "Ed25519PrivateKey | None":
    """The key in the file that the environment names, if it names one."""
    name = os.environ.get(KEY_VARIABLE)
    return read_private_key(name, KEY_VARIABLE) if name else None


def read_private_key(name: str, place: str) -> "Ed25519PrivateKey":
    """The key in this file. `place` is the variable or option that named it."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    # The value is never quoted: it may be the key itself, set there by mistake.
    fix = "Set it to the path of a key made with `openssl genpkey -algorithm ed25519 -out signing.pem`, or unset it."
    try:
        key = load_pem_private_key(_pem(Path(os.path.expanduser(name))), password=None)  # noqa: PTH111 (never raises)
    except InputError as error:
        raise InputError(f"names no file to read: {error.problem}", place=place, fix=fix) from None
    except TypeError:
        raise InputError("names a key that needs a password", place=place, fix=fix) from None
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError("names a file that is not an Ed25519 private key in PEM", place=place, fix=fix)
    return key


def one_time_key(seed: bytes) -> "Ed25519PrivateKey":
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    return Ed25519PrivateKey.from_private_bytes(seed)


def check_signing_key() -> str | None:
    """The public half of the key that will sign, or None if none is set. A key that cannot sign is bad input."""
    key = signing_key()
    return key.public_key().public_bytes_raw().hex() if key else None


def read_public_key(path: Path) -> str:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    try:
        key = load_pem_public_key(_pem(path))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        fix = "Ask the key's owner for the output of `openssl pkey -in signing.pem -pubout`."
        raise InputError("is not an Ed25519 public key in PEM", file=path, fix=fix)
    return key.public_bytes_raw().hex()


def is_signed_by(public_key: str, content: bytes, signature: bytes) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(signature, content)
    except (InvalidSignature, ValueError):
        return False
    return True
