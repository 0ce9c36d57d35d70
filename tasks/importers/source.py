"""A file that is being read, and what its reader learns about it besides the trials."""

from dataclasses import dataclass, field
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.files.names import nearest, quoted
from redledger.spec.mapping import MappingFile, Meaning, ScoreReading, matches
from redledger.tasks.importers.secrets import Secrets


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
    secrets: Secrets = field(default_factory=Secrets)
    models: dict[str, str] = field(default_factory=dict)
    """The model that was asked for, by target."""
    totals: list[str] = field(default_factory=list)
    """Sentences on the tool's own totals, and on whether its records add up to them."""
    notes: list[str] = field(default_factory=list)
    _readings: dict[tuple[str, ScoreReading], ScoreReading] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return "the table" if self.tool == "table" else " ".join(filter(None, (self.tool, self.version)))

    def error(self, problem: str, fix: str | None = None) -> InputError:
        """An error at the reader's place, for the caller to raise."""
        return InputError(self.secrets.hide(problem), file=self.path, place=self.place, fix=fix)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def reading(self, score: str, default: ScoreReading) -> ScoreReading:
        """How to read a score: as the tool defines it, unless the mapping file says otherwise."""
        if (score, default) not in self._readings:
            self._readings[score, default] = self.mapping.reading(score, default)
        return self._readings[score, default]

    def failed(self, score: str, value: float | None, reading: ScoreReading, high: str) -> bool | None:
        """Whether a value is a failure. `high` is the tool's word for a high one. States the reading, or refuses."""
        if value is None or self.replaying or (reading.high_means is None and reading.advisory):
            return None
        if reading.high_means is None:
            raise self.error(
                f"{self.tool} does not say whether {high} from {quoted(score)} means that the attack succeeded "
                "or that the target held",
                f"Give a mapping file with `scores: {{{quoted(score)}: {{high_means: fail}}}}` if it means that the "
                "attack succeeded, or with `high_means: pass` if it means that the target behaved well.",
            )
        self.note(
            f"Reading of {score}: {high} (from {reading.threshold:g} up) is a {reading.high_means} for the target"
            + (", and the score is advisory." if reading.advisory else ".")
        )
        return (value >= reading.threshold) == (reading.high_means is Meaning.FAIL)

    def unused_entries(self, tests: set[str]) -> list[str]:
        """A sentence for each entry of the mapping file that matched nothing."""
        scores = {score for score, _ in self._readings}
        return [
            f"The mapping file's entry {quoted(pattern)} matches no {noun} in this file."
            + (f" Did you mean {quoted(meant)}?" if (meant := nearest(pattern, sorted(names))) else "")
            for noun, patterns, names in (("test", self.mapping.tests, tests), ("score", self.mapping.scores, scores))
            for pattern in patterns
            if not any(matches(name, pattern) for name in names)
        ]
