"""Where a store may be: in a folder, or in an S3 bucket with a working copy on this machine."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from redledger.spec.errors import StoreError
from redledger.spec.hashing import digest

WORK_VARIABLE = "REDLEDGER_WORK_DIR"
COPY_SUFFIX = ".s3-copy"
"""Ends the name of a working copy's folder."""

_SCHEME = re.compile(r"\s*([A-Za-z][A-Za-z0-9+.-]+):(?:[/\\]|$)")
"""`Path` makes one slash of a URL's two. A single letter is a Windows drive."""
_BUCKET = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{1,254}")
_UNSAFE_PART = re.compile(r"^$|[. ]$|[\\:\x00-\x1f]|.{256}")


def is_safe_name(name: str) -> bool:
    """Whether a name with slashes stays inside any folder that it is joined to, on every system."""
    return not any(_UNSAFE_PART.search(part) for part in name.split("/"))


@dataclass(frozen=True)
class Address:
    bucket: str
    prefix: str
    """Empty, or ending with a slash."""

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.prefix}".removesuffix("/")

    @property
    def working_copy(self) -> Path:
        """Two servers may have a bucket of one name, so the endpoint is part of the folder's."""
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "redledger"
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or ""
        name = f"{self.bucket[:63]}-{digest([str(self), endpoint.rstrip('/')], 12)}{COPY_SUFFIX}"
        return Path(os.environ.get(WORK_VARIABLE) or state).expanduser().absolute() / name


def address_of(store: Path | str) -> Address | None:
    """None for a folder. Raises StoreError for any other URL, and never quotes one, which may hold a password."""
    if not (scheme := _SCHEME.match(str(store))):
        return None
    if scheme[1].lower() != "s3":
        problem = f"a store is a local folder or an s3:// address, and cannot be at a {scheme[1]}:// address"
        raise StoreError(problem, fix="Write s3://BUCKET/PREFIX, and name any other server in AWS_ENDPOINT_URL.")
    rest = str(store)[scheme.end() :].strip()
    if set(rest) & set("@?#"):
        fix = "Write s3://BUCKET/PREFIX, and put the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        raise StoreError("a store's address cannot hold a user, a password or options", fix=fix)
    bucket, *parts = [part for part in rest.split("/") if part] or [""]
    if not (_BUCKET.fullmatch(bucket) and all(map(is_safe_name, parts))):
        fix = "Write s3://BUCKET/PREFIX, with no `..`. A server's host and port go in AWS_ENDPOINT_URL."
        raise StoreError("the store's address does not name a bucket and a prefix", fix=fix)
    return Address(bucket, "".join(f"{part}/" for part in parts))


def checked(store: Path | str) -> str:
    """The folder or the address, as it may be shown and passed on."""
    return str(address_of(store) or store)


def local_folder(store: Path | str) -> Path:
    """The store's folder, or that of a bucket's working copy."""
    address = address_of(store)
    return address.working_copy if address else Path(store)
