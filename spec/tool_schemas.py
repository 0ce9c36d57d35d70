"""Whether a call fits its tool's schema. Only a run that has a schema pays for importing jsonschema."""

import json
import math
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator


class BrokenSchema(Exception):
    """A schema with a `$ref` that leads nowhere."""


class Malformed(Exception):
    """A call that no tool can take."""


class ToolSchemas:
    """Tools by name. One whose schema is None, or is not JSON Schema, takes any arguments."""

    def __init__(self, schemas: Mapping[str, dict[str, Any] | None]) -> None:
        self._validators = {name: _validator(json.dumps(schema, default=str)) for name, schema in schemas.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._validators

    def arguments(self, name: str, written: str) -> dict[str, Any]:
        """A call's arguments, parsed. Raises Malformed if they do not fit, or BrokenSchema."""
        if name not in self._validators:
            raise Malformed(f"there is no such tool; the tools are {', '.join(self._validators)}")
        if (validator := self._validators[name]) is None:
            return {}
        from referencing.exceptions import Unresolvable

        try:
            arguments = json.loads(written or "{}", strict=False, parse_float=_finite, parse_constant=_finite)
            error = next(validator.iter_errors(arguments), None)
        except (ValueError, RecursionError):
            raise Malformed("the arguments are not JSON") from None
        except Unresolvable as missing:
            raise BrokenSchema(f"the schema of `{name}` has no `{missing.ref}`") from None
        if error is not None or not isinstance(arguments, dict):
            raise Malformed(f"the arguments do not fit the schema: {error.message if error else 'not an object'}")
        return arguments


@lru_cache(maxsize=512)
def _validator(written: str) -> "Draft202012Validator | None":
    """Checking a schema takes a millisecond or more, and an application gives the same ones with every call."""
    if (schema := json.loads(written)) is None:
        return None
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError:
        return None
    return Draft202012Validator(schema, registry=Registry())  # an empty registry, so that no `$ref` is ever fetched


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number
