"""Renders a template as one self-contained page, in which nothing but our own style and script can act."""

import base64
import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from redledger.reports.filters import FILTERS
from redledger.reports.text import visible
from redledger.spec.errors import StoreError
from redledger.warehouse.store import replacing

_FOLDER = Path(__file__).parent


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling takes longer than rendering, so the result is kept in the user's own temporary folder, if it fits."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _static(*names: str) -> Markup:
    return Markup("".join((_FOLDER / "static" / name).read_text(encoding="utf-8") for name in names))


def _allowed(source: str) -> str:
    """How a content security policy names this inline style or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'" if source else "'none'"


@cache
def environment() -> Environment:
    loaded = Environment(
        loader=FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # folding constants costs more than it saves on a page that is rendered once
    )
    with suppress(OSError, RuntimeError):
        loaded.bytecode_cache = _CompiledTemplates(pattern="redledger-%s.cache")
    loaded.filters.update(FILTERS)
    loaded.globals.update(static=_static, allowed=_allowed)
    return loaded


def load_templates() -> None:
    for name in environment().list_templates():
        environment().get_template(name)


def render_page(template: str, **context: Any) -> bytes:
    """The page. Control characters are spelled out over the whole of it, so no template can forget to."""
    return visible(environment().get_template(template).render(context).lstrip()).encode()


def save_page(page: bytes, path: Path) -> Path:
    """Writes the page, whole or not at all."""
    try:
        with replacing(path) as scratch:
            scratch.write_bytes(page)
    except OSError as error:
        fix = "Name a file in a writable folder, or free some space."
        raise StoreError(f"cannot be written ({error.strerror})", file=path, fix=fix) from None
    return path
