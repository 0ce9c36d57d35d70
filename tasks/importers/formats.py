"""Recognises a file's format by its content, and reads its trials with the mapping applied."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress

from redledger.spec.files.limits import checked_size, open_archive, unreadable
from redledger.spec.files.names import quoted
from redledger.spec.files.tables import TABLE_SUFFIXES
from redledger.spec.mapping import TestLabels
from redledger.tasks.importers import garak_report, inspect_log, promptfoo, pyrit, table
from redledger.tasks.importers.fields import Malformed
from redledger.tasks.importers.json_stream import ITEM, open_text, walk
from redledger.tasks.importers.recorded import RecordedTrial
from redledger.tasks.importers.source import SourceFile

Reader = Callable[[SourceFile], Iterator[RecordedTrial]]

_LONGEST_FIRST_LINE = 1 << 24
_FORMATS = (
    "Give a garak .report.jsonl, promptfoo's JSON results, an Inspect log, PyRIT's conversations as JSON, "
    f"or a table of trials ({', '.join(TABLE_SUFFIXES)})."
)


def read_trials(source: SourceFile) -> Iterator[RecordedTrial]:
    labelling = _Labelling(source)
    try:
        for trial in _reader(source)(source):
            labelling.apply(trial)
            yield trial
    except Malformed as error:
        fix = f"Import the file as {source.tool} wrote it. If you did, this version's format is not one that we read."
        raise source.error(str(error), fix) from None
    source.place = None
    if not labelling.targets:
        raise source.error("the file holds no trials", "Import a file with at least one result.")


class _Labelling:
    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._labels: dict[tuple[str, TestLabels], TestLabels] = {}
        self.targets: set[str] = set()

    def apply(self, trial: RecordedTrial) -> None:
        source, mapping = self._source, self._source.mapping
        self.targets.add(trial.target)
        if mapping.target and not source.replaying:
            if len(self.targets) > 1:
                problem = f"the mapping file names one target, and this file has another: {quoted(trial.target)}"
                raise source.error(problem, "Remove `target` from the mapping file.")
            if trial.target in source.models:
                source.models[mapping.target] = source.models[trial.target]
            trial.target = mapping.target
        case = mapping.case(trial.case_id) if mapping.cases else None
        trial.test = (case and case.test) or trial.test
        if (key := (trial.test, trial.labels)) not in self._labels:
            self._labels[key] = mapping.labels(*key)
        trial.labels = self._labels[key]
        if case:
            trial.labels = trial.labels.model_copy(update=case.model_dump(exclude={"test"}, exclude_none=True))
        if not (source.replaying or trial.deltas) and all(verdict.advisory for verdict in trial.verdicts):
            problem = f"every score of the test {quoted(trial.test)} is advisory, so nothing decides it"
            raise source.error(problem, "Set `advisory: false` on one of them in the mapping file.")


def _reader(source: SourceFile) -> Reader:
    checked_size(source.path)
    try:
        with source.path.open("rb") as file:
            zipped = file.read(2) == b"PK"
    except OSError as error:
        raise unreadable(source.path, error) from None
    found = _archive_reader(source) if zipped else _json_reader(source)
    source.place = None
    if found is None and source.path.suffix.lower() not in TABLE_SUFFIXES:
        raise source.error("this is not a format that redledger imports", _FORMATS)
    return found or table.read_trials


def _archive_reader(source: SourceFile) -> Reader | None:
    with open_archive(source.path) as archive:
        return inspect_log.read_archive if set(inspect_log.HEADERS) & set(archive.namelist()) else None


def _json_reader(source: SourceFile) -> Reader | None:
    first: object = None
    with open_text(source, "replace") as file:
        line = next((text for text in iter(lambda: file.readline(_LONGEST_FIRST_LINE), "") if text.strip()), "")
    if not line.lstrip().startswith(("{", "[")):
        return None
    with suppress(ValueError, RecursionError):
        first = json.loads(line)
    keys = first.keys() if isinstance(first, dict) else set()
    if "entry_type" in keys:
        return garak_report.read_trials
    if keys >= {"attempt_seq", "detector"}:
        raise source.error(
            "this is garak's hit log, which leaves out every pass", "Import the .report.jsonl beside it."
        )
    if keys >= {"promptIdx", "success"}:
        return promptfoo.read_lines
    if keys >= pyrit.PIECE_KEYS:
        return pyrit.read_lines
    if source.path.suffix.lower() in TABLE_SUFFIXES and not keys & {"eval", "results"} and line.strip() not in "{[":
        return None
    for path, value in walk(source, {"results", "results.results", "samples"}):
        if path == "eval" and isinstance(value, dict) and "task" in value:
            return inspect_log.read_json
        if path in ("evalId", "results.stats", "results.results" + ITEM):
            return promptfoo.read_json
        if path == ITEM:
            is_pyrit = isinstance(value, dict) and (value.keys() >= pyrit.PIECE_KEYS or "score_type" in value)
            return pyrit.read_json if is_pyrit else None
    return None
