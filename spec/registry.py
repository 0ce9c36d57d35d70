"""The targets, collectors, checks, strategies and importers that are installed.

Each is an entry point of the group `redledger`, named as in `target.http`. Ours are listed in pyproject.toml, and any
other package can list its own. Nothing is imported until a file or a run asks for it by name.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, reduce
from importlib.metadata import EntryPoint, entry_points
from operator import or_
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Discriminator, GetJsonSchemaHandler, Tag, TypeAdapter
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import core_schema

from redledger.spec.errors import InputError

Extension = Literal["target", "collector", "check", "strategy", "importer"]


@cache
def _entries(kind: Extension) -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in _installed():
        if entry.name.startswith(f"{kind}."):
            found.setdefault(entry.name.partition(".")[2], []).append(entry)
    return found


@cache
def _installed() -> tuple[EntryPoint, ...]:
    return tuple(entry_points(group="redledger"))


def names(kind: Extension) -> list[str]:
    """The installed names of this kind, in alphabetical order."""
    return sorted(_entries(kind))


@cache
def load(kind: Extension, name: str) -> Any:
    """The class registered under this name. Raises InputError if it is absent, ambiguous or cannot be imported."""
    entries = _entries(kind).get(name, [])
    if not entries:
        fix = f"Install the package that adds it, or use one of {', '.join(names(kind))}."
        raise InputError(f"no {kind} named `{name}` is installed", fix=fix)
    if len(paths := sorted({entry.value for entry in entries})) > 1:
        raise InputError(f"the {kind} `{name}` is both {' and '.join(paths)}", fix="Uninstall one of the packages.")
    try:
        return entries[0].load()
    except Exception as error:  # another package's module can raise anything as it is imported
        problem = f"the {kind} `{name}` cannot be imported from {paths[0]} ({type(error).__name__}: {error})"
        raise InputError(problem, fix="Repair or reinstall its package.") from None


@dataclass(frozen=True)
class Registered:
    """Annotates a field whose value is read by the `Settings` model of the registered class that it names."""

    kind: Extension
    name_of: Callable[[Any], str | None]
    """The name that a written value, or a model, asks for."""
    unknown: str
    """The message for a value that names nothing installed. `{names}` stands for the choices."""
    offers: Callable[[Any], bool] = lambda settings: True
    """Whether users may write these settings."""

    def models(self) -> Iterator[tuple[str, type[BaseModel]]]:
        """Every choice with its name, which imports them all."""
        for name in names(self.kind):
            if self.offers(settings := load(self.kind, name).Settings):
                yield name, settings

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.with_info_plain_validator_function(self._validate)

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        choices: Any = reduce(or_, (Annotated[model, Tag(name)] for name, model in self.models()))
        return handler(TypeAdapter(Annotated[choices, Discriminator(self.name_of)]).core_schema)

    def _validate(self, value: Any, info: core_schema.ValidationInfo) -> Any:
        name = self.name_of(value)
        if name not in _entries(self.kind) or not self.offers(load(self.kind, name).Settings):
            raise ValueError(self.unknown.format(names=", ".join(name for name, _ in self.models())))
        return _reader(self.kind, name).validate_python({name: value}, context=info.context)[name]


@cache
def _reader(kind: Extension, name: str) -> TypeAdapter[dict[str, Any]]:
    """Reads settings under their name, which puts the name in each error's location as a union's tag would be."""
    return TypeAdapter(dict[str, load(kind, name).Settings])  # type: ignore[misc, arg-type]
