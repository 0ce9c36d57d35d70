"""Refusing a feature whose optional packages are not installed."""

import shlex
import sys
from contextlib import suppress
from importlib.util import find_spec

from redledger.spec.errors import InputError


def require_extra(extra: str, module: str, requirement: str) -> None:
    """Raises InputError, with the command that adds the extra to this very Python, unless `module` is there."""
    with suppress(ModuleNotFoundError):
        if find_spec(module):
            return
    python = shlex.quote(sys.executable)
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    raise InputError(f"the {extra} extra is not installed", fix=f"Add it: {install} '{requirement}'")
