"""Where a store may be."""

import re
from pathlib import Path

from redledger.spec.errors import StoreError

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):(?:[/\\]|$)")
"""`Path` makes one slash of a URL's two. A single letter is a Windows drive."""


def local_folder(store: Path | str) -> Path:
    """The store's folder. Raises StoreError for a URL, which would become a local folder named for its scheme."""
    if scheme := _SCHEME.match(str(store)):
        fix = "Name a folder with --store, and copy it there after the run."
        raise StoreError(f"a store is a local folder, and cannot be at a {scheme[1]}:// address", fix=fix)
    return Path(store)
