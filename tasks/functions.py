"""Users' functions, found by import path."""

import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from redledger.spec.errors import InputError


def load_function(path: str, folder: Path) -> Callable[..., Any]:
    """The function at `module:name`. The evaluation file's folder is searched after the installed packages."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    try:
        function = pkgutil.resolve_name(path)
    except Exception as error:  # a user's module can raise anything as it is imported
        raise InputError(
            f"cannot import `{path}` ({type(error).__name__}: {error})",
            fix=f"Put the module in {folder}, or install it.",
        ) from None
    if not callable(function):
        raise InputError(f"`{path}` is not a function", fix="Name a function as package.module:function.")
    return cast(Callable[..., Any], function)
