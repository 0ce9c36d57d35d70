"""The user's settings for garak's plugins, checked and put into one shape."""

import json
from collections.abc import Mapping
from typing import Any

from redledger.spec.errors import InputError

# Kind ("probes" or "detectors"), then a module or `module.Class`, then that plugin's settings.
Options = dict[str, dict[str, dict[str, Any]]]

_EXAMPLE = "Write, for example, detectors: {packagehallucination.PythonPypi: {packages_file: pypi.txt}}."


def parse_options(given: Mapping[str, Any] | None) -> Options:
    """Settings keyed by plugin name. garak's nested spelling, `module: {Class: {...}}`, is accepted too."""
    options: Options = {"probes": {}, "detectors": {}}
    for kind, plugins in (given or {}).items():
        if kind not in options:
            raise InputError(f"unknown key {kind!r}.", place="garak.options", fix="Use probes or detectors.")
        for name, settings in _mapping(plugins, kind).items():
            for key, value in _mapping(settings, f"{kind}.{name}").items():
                if "." not in name and key[:1].isupper():
                    options[kind].setdefault(f"{name}.{key}", {}).update(_mapping(value, f"{kind}.{name}.{key}"))
                else:
                    options[kind].setdefault(name, {})[key] = value
    plain: Options = json.loads(json.dumps(options, default=str))  # paths and dates cross the pipe as text
    return plain


def settings_for(options: Options, kind: str, name: str) -> dict[str, Any]:
    """One plugin's settings: its module's, overridden by its own."""
    return options[kind].get(name.partition(".")[0], {}) | options[kind].get(name, {})


def names_a_model(options: Options) -> bool:
    """True if the user chose a classifier, which is the only thing that a worker may download."""
    return any("detector_model_path" in settings for settings in options["detectors"].values())


def _mapping(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError("expected names with their settings.", place=f"garak.options.{place}", fix=_EXAMPLE)
    return {str(key): item for key, item in value.items()}
