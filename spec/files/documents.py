"""YAML and JSON files as data that knows where each value was written."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from redledger.spec.errors import InputError
from redledger.spec.files.locations import Loc, dotted, follow
from redledger.spec.files.problems import explain
from redledger.spec.files.text import read_data_text
from redledger.spec.files.yaml_tree import Lines, parse_yaml

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    """A file's data. Each scalar is a `str` if it was quoted, a `Plain` if not, or None."""

    path: Path
    data: Any = field(repr=False)
    _lines: Lines = field(repr=False)

    def line(self, loc: Loc) -> int:
        """The line of a value. An absent value has its nearest ancestor's."""
        line, node = 1, self.data
        for part in follow(self.data, loc):
            lines = self._lines.get(id(node), {})
            if part not in lines:
                break
            line, node = lines[part], node[part]
        return line

    def place(self, loc: Loc) -> str:
        """Where a value is, as in `line 12, targets[0].base_url`."""
        path, line = follow(self.data, loc), self.line(loc)
        return f"line {line}, {dotted(path)}" if path else f"line {line}"

    def error(self, loc: Loc, problem: str, fix: str | None = None) -> InputError:
        """An error about the value at `loc`, for the caller to raise."""
        return InputError(problem, file=self.path, place=self.place(loc), fix=fix)

    def parse(self, model: type[M], context: dict[str, Any] | None = None) -> M:
        """The data as a model, or one `InputError` that lists the first few problems."""
        try:
            return model.model_validate(self.data, context=context)
        except ValidationError as error:
            raise explain(error, model, self.data, file=self.path, place=self.place) from None


def read_document(path: Path) -> Document:
    """The one document of a YAML or JSON file."""
    data, lines = parse_yaml(read_data_text(path), path)
    if data is None:
        raise InputError("the file is empty", file=path, fix="Add its content. `redledger init` writes examples.")
    return Document(path, data, lines)


def parse_row(model: type[M], data: dict[str, Any], *, file: Path | str, place: str) -> M:
    """A table row as a model, or an `InputError` worded as for a document."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise explain(
            error, model, data, file=file, place=lambda loc: f"{place}, {dotted(loc)}" if loc else place
        ) from None
