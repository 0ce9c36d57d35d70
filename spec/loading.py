"""An evaluation file, with its environment variables expanded and its secrets known."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from redledger.spec.credentials import Named, Use, secrets_in
from redledger.spec.errors import InputError
from redledger.spec.evaluation import Evaluation
from redledger.spec.files.documents import Document, read_document
from redledger.spec.files.locations import Loc, follow
from redledger.spec.files.problems import explain
from redledger.spec.own_files import OwnFile, read_own_files
from redledger.spec.secrets import Secrets

_REFERENCE = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?")
_STAND_INS = ("1", "http://unset.invalid", "sqlite://")


@dataclass(frozen=True)
class Loaded:
    evaluation: Evaluation = field(repr=False)
    path: Path
    document: Document
    """The file as written, with no variable expanded."""
    secrets: Secrets = field(repr=False)

    @property
    def folder(self) -> Path:
        return self.path.parent

    @cached_property
    def own_files(self) -> list[OwnFile]:
        """The user's models and suites, read once so that what is checked is what is stored."""
        return read_own_files(self.evaluation, self.document, self.secrets)


def load_evaluation(
    path: Path, *, environ: Mapping[str, str] | None = None, offline: bool = False, needs_suites: bool = True
) -> Loaded:
    """The evaluation in this file. With `offline` no target will be contacted, so their variables may be unset."""
    document = read_document(path)
    expansion = _Expansion(document, os.environ if environ is None else environ, offline)
    data = document.data
    if isinstance(data, dict):
        data = data | {key: expansion.expand(data[key], (key,)) for key in ("targets", "judges") if key in data}
        if not (needs_suites or data.get("suites")):
            data["suites"] = [{"builtin": "agent-boundaries"}]  # only so that the rest can be read
    secrets, absolute = expansion.secrets(), path.absolute()
    try:
        evaluation = _validate(data, absolute.parent, expansion.unset)
    except ValidationError as invalid:
        error = explain(invalid, Evaluation, data, file=document.path, place=document.place)
        problem, fix = secrets.scrub_excerpt(error.problem), error.fix and secrets.scrub_excerpt(error.fix)
        raise InputError(problem, file=error.file, place=error.place, fix=fix) from None
    return Loaded(evaluation, absolute, document, secrets)


def _validate(data: Any, folder: Path, unset: Mapping[Loc, str]) -> Evaluation:
    """An unset variable stays as written where its field allows that, and otherwise gets a stand-in that fits."""
    for stand_in in _STAND_INS if unset else ():
        try:
            return Evaluation.model_validate(data, context={"folder": folder})
        except ValidationError as error:
            refused = {follow(data, detail["loc"], detail["input"]) for detail in error.errors()}
        refused -= {place[:length] for place in refused for length in range(len(place))}  # echoes in their parents
        for loc, text in unset.items():
            if any(loc[: len(place)] == place for place in refused):
                parent = data
                for part in loc[:-1]:
                    parent = parent[part]
                parent[loc[-1]] = type(text)(_REFERENCE.sub("1", _REFERENCE.sub(stand_in, text, count=1)))
    return Evaluation.model_validate(data, context={"folder": folder})


class _Expansion:
    """Expands settings, and notes the secrets that it meets."""

    def __init__(self, document: Document, environ: Mapping[str, str], offline: bool) -> None:
        self._document, self._environ, self._offline = document, environ, offline
        self._keys: list[Named] = []
        self._found: list[Named] = []
        self._models: set[str] = set()
        self.unset: dict[Loc, str] = {}

    def secrets(self) -> Secrets:
        found = [(name, value) for name, value in self._found if value not in self._models]
        return Secrets([*self._keys, *sorted(found, key=lambda pair: pair[0] not in self._environ)])

    def expand(self, value: Any, loc: Loc) -> Any:
        """A copy, since an alias can share a value with a part of the file that is not expanded."""
        if isinstance(value, dict):
            return {key: self.expand(item, (*loc, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.expand(item, (*loc, index)) for index, item in enumerate(value)]
        if not isinstance(value, str):
            return value
        text, uses = self._substitute(value, loc)
        text = type(value)(text)
        if loc in self.unset:
            self.unset[loc] = text
        if loc[2:] == ("api_key_env",):
            self._note_key(text, loc, expanded=bool(uses))
        elif loc[-1] == "model":
            self._models.add(text)
        self._found += secrets_in(loc[2:], text, uses)
        return text

    def _may_be_unset(self, loc: Loc) -> bool:
        return self._offline and loc[0] == "targets"

    def _substitute(self, written: str, loc: Loc) -> tuple[str, list[Use]]:
        text, uses, position = "", [], 0
        for found in _REFERENCE.finditer(written):
            text, position, name = text + written[position : found.start()], found.end(), found[1]
            if found[0] == "$${":
                text += "${"
            elif name is None:
                fix = "Write ${NAME} with letters, digits and underscores, or $${ for the text itself."
                raise self._document.error(loc, "${ is not followed by a variable's name and }", fix)
            elif name in self._environ:
                uses.append(Use(name, len(text), len(text) + len(self._environ[name])))
                text += self._environ[name]
            elif self._may_be_unset(loc):
                text += found[0]
                self.unset[loc] = written
            else:
                fix = f"Set it, as in `export {name}=...`, or write $${{{name}}} for the text itself."
                raise self._document.error(loc, f"the environment variable {name} is not set", fix)
        return text + written[position:], uses

    def _note_key(self, name: str, loc: Loc, *, expanded: bool) -> None:
        if key := self._environ.get(name, "").strip():
            self._keys.append((name, key))
        elif self._may_be_unset(loc):
            return
        elif re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) and not expanded:
            state = "empty" if name in self._environ else "not set"
            fix = f"Set it, as in `export {name}=...`, or remove `api_key_env` if no key is needed."
            raise self._document.error(loc, f"the environment variable {name} is {state}", fix)
        else:  # it may be the key itself, so it is not repeated
            fix = "Give the variable's name, as in `api_key_env: MY_KEY`, and not the key or ${MY_KEY}."
            raise self._document.error(loc, "no environment variable of this name is set", fix)
