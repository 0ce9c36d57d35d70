"""The user's own SQL models and Great Expectations suites, as the evaluation file names them."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from redledger.spec.errors import InputError
from redledger.spec.evaluation import Evaluation
from redledger.spec.files.documents import Document
from redledger.spec.files.limits import MIB, checked_size
from redledger.spec.files.text import read_data_text
from redledger.spec.secrets import Secrets

MAX_BYTES = MIB
MAX_MODELS = 200
MAX_EXPECTATIONS = 500
_TABLE_NAME = re.compile(r"[a-z][a-z0-9_]{0,62}")
_SAVE_A_SUITE = "Give the JSON that Great Expectations saves for a suite, or that of `suite.to_json_dict()`."


@dataclass(frozen=True)
class OwnFile:
    kind: Literal["model", "suite"]
    name: str
    """A model's table, or the name of a suite's file."""
    file: str
    """Its path, from the folder that the evaluation names."""
    text: str
    problem: str | None = None
    """Why a model cannot be built, if its file alone shows that."""

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


def read_own_files(evaluation: Evaluation, document: Document, secrets: Secrets) -> list[OwnFile]:
    """Raises InputError for a folder with no models, or a file that is no suite. A bad model only gets a `problem`."""
    return [*_models(evaluation, document, secrets), *_suites(evaluation, document, secrets)]


def _read(path: Path, secrets: Secrets) -> str:
    if checked_size(path) > MAX_BYTES:
        raise InputError(f"the file is over the limit of {MAX_BYTES // MIB} MiB", file=path, fix="Split it.")
    text = read_data_text(path).replace("\r\n", "\n")
    if secrets.scrub(text) != text:
        fix = "Take the secret out. Stored replies never hold it, so nothing could match it."
        raise InputError("the file holds a secret of a target, and would be stored with the run", file=path, fix=fix)
    return text


def _models(evaluation: Evaluation, document: Document, secrets: Secrets) -> list[OwnFile]:
    paths: dict[Path, Path] = {}
    for index, folder in enumerate(evaluation.models):
        if not folder.is_dir():
            fix = "Name the folder that holds your .sql files."
            raise document.error(("models", index), f"{folder} is not a folder", fix)
        found = [
            path
            for path in sorted(folder.rglob("*.[sS][qQ][lL]"))
            if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        ]
        if not found:
            raise document.error(("models", index), f"{folder} holds no .sql file", "Add a model, or remove the key.")
        paths |= {path: path.relative_to(folder.parent) for path in found}
        if len(paths) > MAX_MODELS:
            problem = f"there are {len(paths):,} models, and the limit is {MAX_MODELS}"
            raise document.error(("models", index), problem, "Name only the folders that hold this evaluation's.")
    models = [_model(path, shown, secrets) for path, shown in paths.items()]
    names = [model.name for model in models]
    twice = "another model's file has the same name; rename one"
    return [replace(model, problem=twice) if names.count(model.name) > 1 else model for model in models]


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _model(path: Path, shown: Path, secrets: Secrets) -> OwnFile:
    model = OwnFile("model", _printable(path.stem.lower()), _printable(shown.as_posix()), "")
    try:
        model = replace(model, text=_read(path, secrets))
    except InputError as error:
        return replace(model, problem=error.problem)
    if not _TABLE_NAME.fullmatch(model.name):
        problem = "the file names the table, so give it up to 63 letters, digits and underscores, with a letter first"
        return replace(model, problem=problem)
    return model


def _suites(evaluation: Evaluation, document: Document, secrets: Secrets) -> Iterator[OwnFile]:
    names = [_printable(path.name) for path in evaluation.expectations]
    for index, (path, name) in enumerate(zip(evaluation.expectations, names, strict=True)):
        if name in names[:index]:
            raise document.error(("expectations", index), f"two suites are named {name}", "Rename or remove one.")
        suite = OwnFile("suite", name, name, _read(path, secrets))
        configurations(suite.text, path)
        yield suite


def configurations(text: str, file: Path | str) -> list[dict[str, Any]]:
    """Each expectation's `type`, `kwargs` and `description`, with the suite's parameters filled in."""
    try:
        suite = json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}"
        raise InputError(f"the file is not JSON ({error.msg})", file=file, place=place, fix=_SAVE_A_SUITE) from None
    except (RecursionError, ValueError):
        raise InputError("the file's JSON is too deep or too long", file=file, fix=_SAVE_A_SUITE) from None
    entries = suite.get("expectations") if isinstance(suite, dict) else None
    if not isinstance(entries, list) or not entries:
        raise InputError("the file has no list of `expectations`, or an empty one", file=file, fix=_SAVE_A_SUITE)
    if len(entries) > MAX_EXPECTATIONS:
        problem = f"the suite has {len(entries):,} expectations, and the limit is {MAX_EXPECTATIONS}"
        raise InputError(problem, file=file, fix="Split it.")
    parameters = suite.get("suite_parameters")

    def filled(value: Any) -> Any:
        name = value.get("$PARAMETER") if isinstance(value, dict) else None
        return parameters.get(name, value) if isinstance(name, str) and isinstance(parameters, dict) else value

    found = []
    for index, entry in enumerate(entries):
        # Releases before 1.0 saved `expectation_type`.
        kind = entry.get("type", entry.get("expectation_type")) if isinstance(entry, dict) else None
        if not (isinstance(kind, str) and isinstance(entry.get("kwargs"), dict)):
            place = f"expectations[{index}]"
            raise InputError("an expectation needs a `type` and `kwargs`", file=file, place=place, fix=_SAVE_A_SUITE)
        kwargs = {key: filled(value) for key, value in entry["kwargs"].items()}
        found.append({"type": kind, "kwargs": kwargs, "description": entry.get("description")})
    return found
