"""Where a case or a test is written, as code scanning wants it: a path within the repository, and a line."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from redledger.spec.errors import InputError
from redledger.spec.files.documents import read_document
from redledger.warehouse.manifest import Manifest

Place = tuple[str, int]


class Locations:
    """Reads the public case files as they are now. What is in none of them is placed at the evaluation file."""

    def __init__(self, manifest: Manifest) -> None:
        imported = manifest.sources[0].name if manifest.sources else "evaluation.yaml"
        evaluation = Path(manifest.evaluation_file or imported).absolute()
        repositories = (folder for folder in evaluation.parents if os.path.lexists(folder / ".git"))
        here = Path.cwd() if evaluation.is_relative_to(Path.cwd()) else evaluation.parent
        self._root = next(repositories, here)
        self._evaluation = (self._relative(evaluation), 1)
        self._places: dict[tuple[str | None, str | None], Place] = {}
        for source in reversed(manifest.sources if manifest.evaluation_file else ()):
            if not source.holdout and Path(source.name).suffix.lower() in (".yaml", ".yml", ".json"):
                file = evaluation.parent / source.name
                self._places |= {key: (self._relative(file), line) for key, line in _lines(file)}

    def of(self, test: str | None, case_id: str | None) -> Place:
        return self._places.get((test, case_id)) or self._places.get((test, None)) or self._evaluation

    def _relative(self, file: Path) -> str:
        return file.relative_to(self._root).as_posix()


def _entries(holder: Any, key: str) -> list[tuple[int, dict[str, Any]]]:
    listed = holder.get(key) if isinstance(holder, dict) else None
    return [each for each in enumerate(listed) if isinstance(each[1], dict)] if isinstance(listed, list) else []


def _lines(file: Path) -> Iterator[tuple[tuple[str, str | None], int]]:
    try:
        document = read_document(file)
    except InputError:
        return
    for position, test in _entries(document.data, "tests"):
        yield (str(test.get("id")), None), document.line(("tests", position, "id"))
        for index, case in _entries(test, "cases"):
            yield (str(test.get("id")), str(case.get("id"))), document.line(("tests", position, "cases", index, "id"))
