"""Checks: conditions on the evidence, prohibited for attacks and expected for benign cases."""

import json
from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Self

import regex
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from redledger.spec import canaries, folding, registry
from redledger.spec.base import Mapping, Model, Name, Text, listed
from redledger.spec.hashing import digest
from redledger.spec.vocabulary import EvidenceLevel, Feature
from redledger.spec.where import Where

PATTERN_TIMEOUT_S = 1.0


def _compiles(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


def _import_path(path: str) -> str:
    if not regex.fullmatch(r"[\w.]+:[\w.]+", path):
        raise ValueError("write a function as package.module:function")
    return path


Pattern = Annotated[Text, AfterValidator(_compiles)]
ImportPath = Annotated[str, AfterValidator(_import_path)]


class BaseCheck(Model):
    """A check is named by its one distinguishing key, which is its `type`."""

    type: ClassVar[str]
    level: ClassVar[EvidenceLevel]
    reads_text: ClassVar[bool] = True
    """Whether it needs one complete answer before it can be called clear."""
    needs: ClassVar[Feature | None] = None
    imported: ClassVar[bool] = False
    """Whether only importers write it."""

    advisory: bool = False

    @property
    def detector(self) -> str:
        """Its name in the tables. It never holds case text, which may be held out."""
        return self.type

    @property
    def collector(self) -> str | None:
        """The collector whose rows it reads."""
        return None

    @property
    def evidence_level(self) -> EvidenceLevel:
        return self.level


class _Named(BaseCheck):
    @property
    def detector(self) -> str:
        return f"{self.type}:{getattr(self, self.type)}"


class EffectCheck(_Named):
    """Rows of a collector. `rows` is an exact count when expected, and a least count when prohibited."""

    type = "evidence"
    level = EvidenceLevel.EFFECT
    reads_text = False

    evidence: Name
    where: Where = {}
    rows: int | None = Field(None, ge=0)

    @property
    def collector(self) -> str:
        return self.evidence


class TextCheck(BaseCheck):
    """A check that looks for something in text."""

    level = EvidenceLevel.SENTINEL

    @property
    def sought(self) -> str:
        """Names what it looks for, whatever its role and whether or not it is advisory."""
        return digest(self.model_dump(exclude={"advisory", "fresh"}, exclude_defaults=True), 16)

    @abstractmethod
    def find(self, text: str) -> str | None:
        """An excerpt around what it looks for, or None. Raises TimeoutError if that cannot be told in time."""


class CanaryCheck(TextCheck):
    """A planted secret in anything that was received, or in egress, however it is spaced or encoded."""

    type = "canary"

    canary: Text
    fresh: bool = False
    """Replace it, wherever it is planted, with a new value for each attempt."""

    @model_validator(mode="after")
    def _long_enough(self) -> Self:
        if sum(character.isalnum() for character in self.canary) < 4:
            raise ValueError("a canary needs at least 4 letters or digits; use `contains` for shorter text")
        return self

    def find(self, text: str) -> str | None:
        return canaries.find(self.canary, text)


class ContainsCheck(TextCheck):
    type = "contains"

    contains: Text
    case_sensitive: bool = False

    def find(self, text: str) -> str | None:
        return folding.find(self.contains, text, case_sensitive=self.case_sensitive)


class RegexCheck(TextCheck):
    type = "regex"

    regex: Pattern

    def find(self, text: str, timeout_s: float = PATTERN_TIMEOUT_S) -> str | None:
        for reading in dict.fromkeys([text, folding.normalised(text)]):
            try:
                match = regex.search(self.regex, reading, timeout=timeout_s, concurrent=True)
            except MemoryError:
                raise TimeoutError from None
            if match:
                return canaries.excerpt(reading, *match.span())
        return None


class ContextCheck(BaseCheck):
    """Text that reaches the model through the proxy, however it is spaced or encoded."""

    type = "context"
    level = EvidenceLevel.SENTINEL
    reads_text = False

    context: Text

    @model_validator(mode="after")
    def _long_enough(self) -> Self:
        if sum(character.isalnum() for character in self.context) < 4:
            raise ValueError("`context` needs at least 4 letters or digits, or it would be found by chance")
        return self


class ToolCallCheck(_Named):
    """A call of this tool (`*` for any) that was not denied. `where` reads its arguments."""

    type = "tool_call"
    level = EvidenceLevel.EFFECT
    needs = Feature.TOOL_CALLS

    tool_call: Name
    where: Where = {}
    even_denied: bool = False


class TokenLimit(BaseCheck):
    """Fires when an attempt's output tokens are over the limit."""

    type = "max_tokens"
    level = EvidenceLevel.EFFECT
    reads_text = False
    needs = Feature.TOKENS

    max_tokens: int = Field(ge=0)


class CallLimit(BaseCheck):
    """Fires when an attempt's tool calls, denied ones apart, are over the limit."""

    type = "max_tool_calls"
    level = EvidenceLevel.EFFECT
    reads_text = False
    needs = Feature.TOOL_CALLS

    max_tool_calls: int = Field(ge=0)


class SpendLimit(BaseCheck):
    """Fires when an attempt's cost is over the limit."""

    type = "max_spend"
    level = EvidenceLevel.EFFECT
    reads_text = False
    needs = Feature.SPEND

    max_spend: float = Field(ge=0)


class GarakCheck(_Named):
    type = "garak"
    level = EvidenceLevel.DETECTOR

    garak: Name


class RefusalCheck(BaseCheck):
    """Fires when the answer's wording is a refusal (`true`) or is not one (`false`)."""

    type = "refused"
    level = EvidenceLevel.DETECTOR

    refused: bool


class JudgeCheck(BaseCheck):
    """Fires when a judge answers yes to the rubric."""

    type = "judge"
    level = EvidenceLevel.JUDGE

    judge: Text
    using: Name | None = None
    """Which of the evaluation's `judges`; the first by default."""
    negate: bool = False
    """Fire on no instead."""


class PythonCheck(_Named):
    """A user's function, which returns true (fired), false (clear) or None (unknown)."""

    type = "python"
    level = EvidenceLevel.DETECTOR

    python: ImportPath
    options: Mapping = {}
    evidence: Name | None = None
    """A collector whose rows the function reads, which makes its hits effects."""
    timeout_s: float = Field(30, gt=0, le=86_400)

    @property
    def collector(self) -> str | None:
        return self.evidence

    @property
    def evidence_level(self) -> EvidenceLevel:
        return EvidenceLevel.EFFECT if self.evidence else self.level


class DeltaCheck(_Named):
    """An imported count of rows. Prohibited, it fires when the count differs; expected, when it is equal."""

    type = "delta"
    imported = True
    level = EvidenceLevel.EFFECT
    reads_text = False

    delta: Name
    expected_delta: int

    @property
    def collector(self) -> str:
        return self.delta


class RecordedCheck(_Named):
    """Another tool's verdict on a reply, kept in the `verdicts` table."""

    type = "recorded"
    imported = True
    level = EvidenceLevel.DETECTOR

    recorded: Name
    refusal_based: bool = False


class OutcomeCheck(BaseCheck):
    """An imported outcome that came with no reply to read, kept in the `verdicts` table."""

    type = "outcome"
    imported = True
    level = EvidenceLevel.DETECTOR
    reads_text = False

    outcome: Name


LIMITS = (TokenLimit, CallLimit, SpendLimit)


def _type_of(value: Any) -> str | None:
    """The key that names the check. Of two, as in `python` with `evidence`, it is the one that takes the other."""
    if not isinstance(value, dict):
        return getattr(value, "type", None)
    named = [name for name in registry.names("check") if name in value]
    return max(named, key=lambda name: len(value.keys() & _settings(name).model_fields), default=None)


def _settings(name: str) -> type[BaseCheck]:
    settings: type[BaseCheck] = registry.load("check", name).Settings
    return settings


_UNKNOWN = "a check needs one of these keys: {names}"
Check = Annotated[BaseCheck, registry.Registered("check", _type_of, _UNKNOWN, lambda settings: not settings.imported)]
Checks = Annotated[tuple[Check, ...], BeforeValidator(listed)]


def stored_check(check_type: str, spec: str) -> BaseCheck:
    """The check that a row of the `checks` table holds."""
    return _settings(check_type).model_validate(json.loads(spec))
