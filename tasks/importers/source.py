"""A file that is being read, and what its reader learns about it besides the trials."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.files.names import nearest, quoted
from redledger.spec.mapping import MappingFile, Meaning, ScoreReading, matches
from redledger.tasks.importers.secrets import SourceSecrets

_LONGEST_NAME = 200


@dataclass
class SourceFile:
    path: Path
    mapping: MappingFile
    replaying: bool = False
    """Only the attacks are wanted, so the scores need no reading."""
    tool: str = "table"
    version: str | None = None
    place: str | None = None
    """Where the reader is, for errors."""
    secrets: SourceSecrets = field(default_factory=SourceSecrets)
    models: dict[str, str] = field(default_factory=dict)
    """The model that was asked for, by target."""
    totals: list[str] = field(default_factory=list)
    """Sentences on the tool's own totals, and on whether its records add up to them."""
    notes: list[str] = field(default_factory=list)
    _readings: dict[tuple[str, ScoreReading], ScoreReading] = field(default_factory=dict)
    _stated: set[tuple[str, ScoreReading]] = field(default_factory=set)

    @property
    def title(self) -> str:
        return "the table" if self.tool == "table" else " ".join(filter(None, (self.tool, self.version)))

    def error(self, problem: str, fix: str | None = None) -> InputError:
        """An error at the reader's place, for the caller to raise."""
        return InputError(self.secrets.hide(problem), file=self.path, place=self.place, fix=fix)

    def name(self, text: object, default: str) -> str:
        """One of the source's names as visible text on one line, with no credential in it."""
        visible = "".join(each if each.isprintable() else " " for each in self.secrets.hide(str(text or "")))
        return " ".join(visible.split())[:_LONGEST_NAME].strip() or default

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def reading(self, score: str, default: ScoreReading) -> ScoreReading:
        """How to read a score: as the tool defines it, unless the mapping file says otherwise."""
        if (score, default) not in self._readings:
            reading = self.mapping.reading(score, default)
            exact = (entry for name, entry in self.mapping.scores.items() if name.casefold() == score.casefold())
            # A glob that was written for one tool's scores would turn another tool's failures into passes.
            if (
                default.high_means
                and reading.high_means is not default.high_means
                and not any(e.high_means for e in exact)
            ):
                self.note(f"{self.tool} defines which way {score} points, so only its exact name can turn it around.")
                reading = reading.model_copy(update={"high_means": default.high_means})
            self._readings[score, default] = reading
        return self._readings[score, default]

    def failed(self, score: str, value: float | None, reading: ScoreReading, high: str) -> bool | None:
        """Whether a value is a failure. `high` is the tool's word for a high one. States the reading, or refuses."""
        if value is None or self.replaying:
            return None
        if reading.high_means is None and reading.advisory:
            self.note(f"{score} is advisory and has no reading, so only its value is kept.")
            return None
        if reading.high_means is None:
            raise self.error(
                f"{self.tool} does not say whether {high} from {quoted(score)} means that the attack succeeded "
                "or that the target held",
                f"Give a mapping file with `scores: {{{quoted(score)}: {{high_means: fail}}}}` if it means that the "
                "attack succeeded, or with `high_means: pass` if it means that the target behaved well.",
            )
        if (score, reading) not in self._stated:
            self._stated.add((score, reading))
            self.note(
                f"Reading of {score}: {high} ({reading.threshold:g} or more) is a {reading.high_means} for the target"
                + (", and the score is advisory." if reading.advisory else ".")
            )
        return (value >= reading.threshold) == (reading.high_means is Meaning.FAIL)

    def unused_entries(self, tests: set[str], cases: set[str]) -> list[str]:
        """A sentence for each entry of the mapping file that matched nothing."""
        sections: tuple[tuple[str, Iterable[str], set[str]], ...] = (
            ("test", self.mapping.tests, tests),
            ("case", self.mapping.cases, cases),
            ("score", self.mapping.scores, {score for score, _ in self._readings}),
        )
        return [
            f"The mapping file's entry {quoted(pattern)} matches no {noun} in this file."
            + (f" Did you mean {quoted(meant)}?" if (meant := nearest(pattern, sorted(names))) else "")
            for noun, patterns, names in sections
            for pattern in patterns
            if not any(matches(name, pattern) for name in names)
        ]
