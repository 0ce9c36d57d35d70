"""Recognises a file's format, and reads its trials with the mapping applied."""

from collections.abc import Iterator

from redledger.spec.mapping import TestLabels
from redledger.tasks.importers import table
from redledger.tasks.importers.recorded import RecordedTrial
from redledger.tasks.importers.source import SourceFile


def read_trials(source: SourceFile) -> Iterator[RecordedTrial]:
    labels: dict[tuple[str, TestLabels], TestLabels] = {}
    for trial in table.read_trials(source):
        if (key := (trial.test, trial.labels)) not in labels:
            labels[key] = source.mapping.labels(*key)
        trial.labels = labels[key]
        yield trial
    if not labels:
        raise source.error("the file holds no trials", "Import a file with at least one result.")
