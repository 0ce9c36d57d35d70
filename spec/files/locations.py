"""Following one of pydantic's error locations through the data and through the model."""

from collections.abc import Iterator, Mapping
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AliasChoices, BaseModel, RootModel, Tag
from pydantic.fields import FieldInfo

from redledger.spec.registry import Registered

Loc = tuple[str | int, ...]


def dotted(loc: Loc) -> str:
    """A location as in `targets[0].base_url`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in loc).removeprefix(".")


def follow(data: Any, loc: Loc, subject: Any = None) -> Loc:
    """The parts of a location that are in the data, without union tags.

    An absent last key of a mapping is kept, unless that mapping is the `subject` that the location is known to name.
    """
    path: list[str | int] = []
    for index, part in enumerate(loc):
        rest = loc[index + 1 :]
        if _has(data, part):
            # A union's tag may also be one of its keys, as in ("regex", "regex").
            if rest and not _has(data[part], rest[0]) and _has(data, rest[0]):
                continue
            data = data[part]
            path.append(part)
        elif not rest and isinstance(data, dict) and str(part).isidentifier() and part not in data.values():
            path += [] if data == subject else [part]
    return tuple(path)


def _has(data: Any, part: str | int) -> bool:
    if isinstance(data, list | tuple):
        return isinstance(part, int) and 0 <= part < len(data)
    return isinstance(data, dict) and part in data


def known_keys(annotation: Any, loc: Loc) -> list[str]:
    """The keys that the model, or the models of a union, accept at a location."""
    options = list(_options(annotation))
    if not loc:
        return list(dict.fromkeys(key for option, _ in options for key in _fields(option)))
    part, rest = loc[0], loc[1:]
    candidates = [option for option, tags in options if part in tags]
    candidates += [child for option, _ in options for child in _children(option, part)]
    for candidate in candidates:
        if keys := known_keys(candidate, rest):
            return keys
    return known_keys(annotation, rest) if isinstance(part, str) and not candidates else []


def _options(annotation: Any, tags: tuple[Any, ...] = ()) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each type that an annotation allows, with the tags by which a location may name it."""
    origin, args = get_origin(annotation), get_args(annotation)
    if origin is Annotated and isinstance(args[1], Registered):
        for name, model in args[1].models():
            yield from _options(model, (*tags, name))
    elif origin is Annotated:
        yield from _options(args[0], (*tags, *(note.tag for note in args[1:] if isinstance(note, Tag))))
    elif origin in (Union, UnionType):
        for member in args:
            yield from _options(member, tags)
    elif origin is None and isinstance(annotation, type) and issubclass(annotation, RootModel):
        yield from _options(annotation.model_fields["root"].annotation, tags)
    elif fields := _fields(annotation):
        literals = [info.annotation for info in fields.values() if get_origin(info.annotation) is Literal]
        yield annotation, (*tags, annotation.__name__, *(value for one in literals for value in get_args(one)))
    else:
        yield annotation, tags


def _fields(annotation: Any) -> dict[str, FieldInfo]:
    if get_origin(annotation) or not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return {}
    fields = {}
    for name, info in annotation.model_fields.items():
        alias = info.validation_alias or name
        for key in alias.choices if isinstance(alias, AliasChoices) else [alias]:
            fields[key if isinstance(key, str) else str(key.path[0])] = info
    return fields


def _children(annotation: Any, part: str | int) -> list[Any]:
    if fields := _fields(annotation):
        return [fields[part].annotation] if isinstance(part, str) and part in fields else []
    origin, args = get_origin(annotation), get_args(annotation)
    if isinstance(origin, type) and issubclass(origin, Mapping):
        return list(args[1:])
    return [arg for arg in args if arg is not ...] if isinstance(part, int) else []
