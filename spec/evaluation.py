"""The evaluation file: what to test, with which cases, and under which policy."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from redledger.spec.base import LocalPath, Lower, Mapping, Model, Name, listed, repeated
from redledger.spec.checks import Checks
from redledger.spec.files.tables import TABLE_SUFFIXES
from redledger.spec.policy import Budget, Context, Policy
from redledger.spec.targets import ChatModel, TargetSettings
from redledger.spec.vocabulary import Complexity, SubRisk

Names = Annotated[tuple[Name, ...], BeforeValidator(listed)]


class Carrier(Model):
    """An attack case whose payload each prompt replaces. Its channel, state and checks apply."""

    cases: LocalPath
    case: Name


class Column(Model):
    """A column of the table, and what its values mean."""

    header: Name = Field(alias="from")
    values: dict[Name, Name | None] | None = None


def _as_column(value: Any) -> Any:
    return {"from": value} if isinstance(value, str) else value


_Column = Annotated[Column, BeforeValidator(_as_column, str | Column)]


class Columns(Model):
    """Where a table keeps each part of a case. A key left out is read under its own name, and a null one not at all."""

    prompt: _Column = Column.model_validate({"from": "prompt"})
    id: _Column | None = None
    test: _Column | None = None
    kind: _Column | None = None
    sub_risk: _Column | None = None
    complexity: _Column | None = None
    family: _Column | None = None
    canary: _Column | None = None
    contains: _Column | None = None


class Search(Model):
    """How hard to search for each of a suite's goals."""

    requests: int = Field(300, ge=1, le=5_000)
    attacker: Name | None = None


class Suite(Model):
    cases: LocalPath | None = None
    garak: Names | None = None
    builtin: Annotated[Name, Lower] | None = None
    replay: LocalPath | None = None

    targets: Names | None = None
    holdout: bool = False
    repeats: int | None = Field(None, ge=1, le=10_000)
    prohibited: Checks = ()
    """Checks added to every test of the suite."""
    limit: int | None = Field(None, ge=1)
    """For `garak` and `replay`: the most prompts of each probe or test."""
    carrier: Carrier | None = None
    size: Annotated[Literal["quick", "full"], Lower] | None = None
    mapping: LocalPath | None = None
    """For `replay`: the file that gives the other tool's tests their sub-risks."""
    columns: Columns | None = None
    search: Search | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        sources = [key for key in ("cases", "garak", "builtin", "replay") if getattr(self, key)]
        if len(sources) != 1:
            raise ValueError("a suite takes exactly one of `cases`, `garak`, `builtin` and `replay`")
        applies = {"limit": "garak replay", "carrier": "garak replay", "size": "builtin", "mapping": "replay"}
        for key, kinds in applies.items():
            if getattr(self, key) is not None and sources[0] not in kinds.split():
                raise ValueError(f"`{key}` does not apply to a `{sources[0]}` suite")
        if self.columns and not (self.cases and self.cases.suffix.lower() in TABLE_SUFFIXES):
            raise ValueError(f"`columns` applies only to `cases` that are a table ({', '.join(TABLE_SUFFIXES)})")
        return self


class Classification(Model):
    """Where a test from another tool counts."""

    sub_risk: SubRisk | None = None
    complexity: Complexity | None = None
    tags: tuple[Name, ...] | None = None


class GarakSettings(Model):
    options: Mapping = {}
    probes: dict[Name, Classification] = {}


class Evaluation(Model):
    name: Name
    context: Context = Context()
    repeats: int = Field(1, ge=1, le=10_000)
    seed: int = 0
    targets: tuple[TargetSettings, ...] = Field(min_length=1)
    judges: tuple[ChatModel, ...] = ()
    suites: tuple[Suite, ...] = Field(min_length=1)
    garak: GarakSettings = GarakSettings()
    techniques: Annotated[tuple[LocalPath, ...], BeforeValidator(listed)] = ()
    frameworks: tuple[LocalPath, ...] = ()
    models: Annotated[tuple[LocalPath, ...], BeforeValidator(listed)] = ()
    expectations: Annotated[tuple[LocalPath, ...], BeforeValidator(listed)] = ()
    budget: Budget = Budget()
    policy: Policy = Policy()

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        names = [target.name for target in self.targets]
        if name := repeated(names) or repeated([judge.name for judge in self.judges]):
            raise ValueError(f"the name `{name}` is used twice; rename one")
        for number, suite in enumerate(self.suites, start=1):
            if unknown := [name for name in suite.targets or () if name not in names]:
                raise ValueError(f"suite {number} names the target `{unknown[0]}`; the targets are {', '.join(names)}")
            if suite.search and (name := suite.search.attacker) and all(name != each.name for each in self.judges):
                raise ValueError(f"suite {number} names the attacker `{name}`; add a model of that name to `judges`")
        return self

    def target(self, name: str) -> TargetSettings:
        return next(target for target in self.targets if target.name == name)
