"""Finds and configures garak's probes and detectors, and words their failures."""

import importlib
import json
from functools import cache
from typing import Any

from redledger.tasks.garak.entries import suggestion
from redledger.tasks.garak.options import Options
from redledger.tasks.garak.worker import internals
from redledger.tasks.garak.worker.isolation import OfflineError


class UnavailableError(Exception):
    """A plugin cannot do its job, for a reason that is already in plain words."""


def start() -> None:
    """Loads garak, which takes a second or two."""
    internals.load_defaults()
    importlib.import_module("garak.detectors.base")


def resolve(kind: str, name: str) -> str:
    """A plugin's name as garak spells it, from any letter case, with or without its `kind.` prefix."""
    wanted = name.strip().lower().removeprefix("garak.").removeprefix(f"{kind}.")
    for known in _names(kind):
        if known.lower() == wanted:
            return known
    raise UnavailableError(f"garak has no such {kind.removesuffix('s')}. {suggestion(wanted, _names(kind))}")


def unknown_plugin(options: Options) -> str | None:
    """Names the first settings that belong to no plugin. garak would ignore them in silence."""
    for kind, plugins in options.items():
        for name in plugins:
            if not any(name in (known, known.partition(".")[0]) for known in _names(kind)):
                return f"there are settings for {name!r}, which is not in {kind}. {suggestion(name, _names(kind))}"
    return None


def plugin_class(kind: str, name: str) -> Any:
    module, _, short = name.partition(".")
    return getattr(importlib.import_module(f"garak.{kind}.{module}"), short)


def instantiate(kind: str, name: str, settings: dict[str, Any]) -> Any:
    """A new instance. garak's own loader would hand back a cached one, made under another seed."""
    return plugin_class(kind, name)(config_root={kind: {name: settings}})


def explain(error: BaseException) -> str:
    """A failure in plain words."""
    if isinstance(error, UnavailableError):
        return str(error)
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, OfflineError):
            return "it needs data that garak would have to download, and garak is kept offline"
        if isinstance(cause, ModuleNotFoundError) and cause.name:
            return f"it needs the Python package {cause.name.partition('.')[0]}, which is not installed"
        cause = cause.__cause__ or cause.__context__
    return f"garak failed with {type(error).__name__}: {' '.join(str(error).split())[:300]}"


@cache
def _names(kind: str) -> tuple[str, ...]:
    # garak's `enumerate_plugins` imports every plugin, torch included, when file times make its index look stale.
    index = json.loads((internals.package_folder() / "resources" / "plugin_cache.json").read_bytes())
    return tuple(name.removeprefix(f"{kind}.") for name in index[kind])
