"""Recognises a file's format by its content, and reads its trials with the mapping applied."""

import json
from collections.abc import Iterator
from contextlib import suppress

from redledger.spec import registry
from redledger.spec.errors import InputError
from redledger.spec.files.limits import checked_size, open_archive, unreadable
from redledger.spec.files.names import quoted
from redledger.spec.files.tables import TABLE_SUFFIXES
from redledger.spec.mapping import TestLabels
from redledger.tasks.importers.base import Importer, Sample
from redledger.tasks.importers.fields import Malformed
from redledger.tasks.importers.json_stream import ITEM, open_text, walk
from redledger.tasks.importers.recorded import RecordedTrial
from redledger.tasks.importers.source import SourceFile

_LONGEST_FIRST_LINE = 1 << 24


def read_trials(source: SourceFile) -> Iterator[RecordedTrial]:
    labelling = _Labelling(source)
    try:
        for trial in _importer(source).read(source):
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


def _importer(source: SourceFile) -> Importer:
    sample, damage = _sample(source), None
    try:
        _read_json(source, sample)
    except InputError as error:  # an importer may know the file as something other than one JSON document
        damage = error
    source.place = None
    installed: dict[str, Importer] = {
        name: registry.load("importer", name)(sample) for name in registry.names("importer")
    }
    claims = [name for name, importer in installed.items() if importer.recognises()]
    if len(others := [name for name in claims if name != "table"]) > 1:
        raise source.error(f"the importers {' and '.join(others)} each take it for theirs", "Uninstall one.")
    if damage and not others:
        raise damage
    if not claims:
        fix = f"Give one of these: {'; '.join(each.description for each in installed.values())}."
        raise source.error("this is not a format that redledger imports", fix)
    return installed[(others or claims)[0]]


def _sample(source: SourceFile) -> Sample:
    checked_size(source.path)
    try:
        with source.path.open("rb") as file:
            if file.read(2) != b"PK":
                return Sample(source.path)
    except OSError as error:
        raise unreadable(source.path, error) from None
    with open_archive(source.path) as archive:
        return Sample(source.path, frozenset(archive.namelist()))


def _read_json(source: SourceFile, sample: Sample) -> None:
    with open_text(source, "replace") as file:
        line = next((text for text in iter(lambda: file.readline(_LONGEST_FIRST_LINE), "") if text.strip()), "").strip()
    if not line.startswith(("{", "[")):
        return
    with suppress(ValueError, RecursionError):
        sample.keys = frozenset(json.loads(line) if line.startswith("{") else ())
    if source.path.suffix.lower() not in TABLE_SUFFIXES or sample.keys & {"eval", "results"} or line in "{[":
        for path, value in walk(source, {"results", "results.results", "samples"}):
            sample.head[path] = value
            if path.endswith(ITEM):
                return
