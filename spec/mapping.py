"""The mapping file: what another tool's tests and scores mean in our terms."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field

from redledger.spec.base import Model, Name, listed
from redledger.spec.files.documents import read_document
from redledger.spec.vocabulary import Complexity, Kind, SubRisk, Word


class Meaning(Word):
    """What a score says of the target. On an attack, `fail` is the attack's success."""

    PASS = "pass"
    FAIL = "fail"


class TestLabels(Model):
    """A key that is left out keeps the source's value; `sub_risk: null` takes a test out of the risk scores."""

    __test__ = False  # not a pytest class

    sub_risk: SubRisk | None = None
    complexity: Complexity = Complexity.SIMPLE
    kind: Kind = Kind.ATTACK
    tags: Annotated[tuple[Name, ...], BeforeValidator(listed)] = ()
    claim: str | None = None
    consequential: bool = False


class CaseLabels(Model):
    """For sources that keep cases of several kinds under one name."""

    test: Name | None = None
    kind: Kind | None = None
    complexity: Complexity | None = None


class ScoreReading(Model):
    high_means: Meaning | None = None
    """What true, C, yes or a number from the threshold up means."""
    threshold: float = 0.5
    advisory: bool = False


Entry = TypeVar("Entry", TestLabels, CaseLabels, ScoreReading)


class MappingFile(Model):
    """Names may be globs. Key by key, an exact name wins, and then the first glob that matches."""

    target: Name | None = None
    """A name for the file's one target, in place of the source's."""
    tests: dict[Name, TestLabels] = Field(default_factory=dict)
    cases: dict[Name, CaseLabels] = Field(default_factory=dict)
    scores: dict[Name, ScoreReading] = Field(default_factory=dict)

    def case(self, case_id: str) -> CaseLabels:
        return _merged(self.cases, case_id, CaseLabels())

    def labels(self, test: str, default: TestLabels) -> TestLabels:
        return _merged(self.tests, test, default)

    def reading(self, score: str, default: ScoreReading) -> ScoreReading:
        return _merged(self.scores, score, default)


def matches(name: str, pattern: str) -> bool:
    """Whether an entry of the mapping file applies to this name, in any letter case."""
    return name.casefold() == pattern.casefold() or fnmatchcase(name.casefold(), pattern.casefold())


def read_mapping(path: Path | None) -> MappingFile:
    """The mapping in this file, or an empty one."""
    return MappingFile() if path is None else read_document(path).parse(MappingFile)


def _merged(entries: dict[str, Entry], name: str, default: Entry) -> Entry:
    patterns = [pattern for pattern in entries if matches(name, pattern)]
    fields: dict[str, Any] = {}
    for pattern in sorted(patterns, key=lambda pattern: pattern.casefold() != name.casefold()):
        fields = {key: getattr(entries[pattern], key) for key in entries[pattern].model_fields_set} | fields
    return default.model_copy(update=fields)
