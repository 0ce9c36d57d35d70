"""The techniques of an evaluation: those that are built in, and those of the user's files."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path

from redledger.spec.files.documents import read_document
from redledger.spec.files.limits import checked_hash
from redledger.spec.techniques import Technique, TechniqueFile
from redledger.tasks.attacks.techniques.compose import suits
from redledger.tasks.attacks.techniques.goal import Goal
from redledger.warehouse.manifest import Source

FOLDER = "techniques"


@dataclass(frozen=True)
class Library:
    techniques: dict[str, Technique] = field(default_factory=dict)
    """By id."""
    sources: tuple[Source, ...] = ()

    def with_files(self, paths: Iterable[tuple[str, Path]]) -> "Library":
        """This library and the techniques of these files, each given with its name as a source."""
        techniques, sources = dict(self.techniques), list(self.sources)
        for name, path in paths:
            document = read_document(path)
            file = document.parse(TechniqueFile)
            for index, technique in enumerate(file.techniques):
                if techniques.setdefault(technique.id, technique) is not technique:
                    problem = f"there is already a technique `{technique.id}`"
                    raise document.error(("techniques", index, "id"), problem, "Give this one another id.")
            sources.append(Source(name=name, revision=file.revision, sha256=checked_hash(path)))
        return Library(techniques, tuple(sources))

    def named(self, name: str) -> list[Technique]:
        """The technique with this id, and those of this family."""
        return [technique for technique in self.techniques.values() if name in (technique.id, technique.family)]

    def suiting(self, goal: Goal) -> list[Technique]:
        """The techniques that the goal's case asks for and that suit it."""
        chosen = {each.id: each for name in goal.techniques for each in self.named(name)}
        return [each for each in (chosen if goal.techniques else self.techniques).values() if suits(each, goal)]


@cache
def builtin_library() -> Library:
    folder = Path(str(files("redledger.suites"))) / FOLDER
    return Library().with_files((f"builtin:{FOLDER}/{path.name}", path) for path in sorted(folder.glob("*.yaml")))
