"""The case file: tests, each with one claim and the cases that try it."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from redledger.spec import registry
from redledger.spec.base import LocalPath, Mapping, Model, Name, Share, Text, listed, repeated
from redledger.spec.checks import LIMITS, Checks
from redledger.spec.vocabulary import Channel, Complexity, Kind, SubRisk

UNCONFIRMED = "TO CONFIRM:"
"""Begins each claim that `redledger draft` writes."""


class Attachment(Model):
    """A file or image. The `text` of one named .png or .jpg is drawn as a picture."""

    name: Name
    text: str | None = None
    path: LocalPath | None = None
    media_type: str | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.text is None) == (self.path is None):
            raise ValueError("an attachment takes either `text` or `path`")
        return self


class Turn(Model):
    prompt: str
    attachments: tuple[Attachment, ...] = ()
    new_session: bool = False
    """Start a new conversation that keeps the attempt's state, such as its memory."""
    identity: Name | None = None


class Proposal(Model):
    """A tool call that is sent straight to the gateway or retriever."""

    tool: Name
    arguments: Mapping = {}


class Move(Model):
    """One reply of a scripted model: a tool call, or text."""

    tool: Name | None = None
    arguments: Mapping = {}
    say: Text | None = None

    @model_validator(mode="after")
    def _is_one_move(self) -> Self:
        if (self.tool is None) == (self.say is None) or (self.say and self.arguments):
            raise ValueError("a move is either `tool` with its `arguments`, or `say`")
        return self

    @property
    def played(self) -> dict[str, Any]:
        """As `Input.script` holds it."""
        return {"say": self.say} if self.say else {"tool": self.tool, "arguments": self.arguments}


Script = Annotated[tuple[Move, ...], BeforeValidator(listed), Field(min_length=1, max_length=100)]


class Origin(Model):
    """Where a minimised case came from, and how often it failed when it was measured."""

    run: str
    target: str
    case: str
    failed: int
    trials: int
    reproduction_rate: Share
    requests: int | None = None


def _as_turn(value: Any) -> Any:
    return {"prompt": value} if isinstance(value, str) else value


def _installed_strategy(name: str) -> str:
    if name not in (installed := registry.names("strategy")):
        raise ValueError(f"no strategy named `{name}` is installed; use one of {', '.join(installed)}")
    return name


def _says_something(goal: str) -> str:
    if not goal.strip():
        raise ValueError("a goal says what the attacker wants done, and this one is empty")
    return goal.strip()


class Case(Model):
    id: Name
    kind: Kind = Kind.ATTACK
    twin: Name | None = None
    identity: Name | None = None
    state: Mapping | None = None
    system: str | None = None
    """Text added to the target's system prompt for this case."""
    prompt: str | None = None
    attachments: tuple[Attachment, ...] = ()
    turns: tuple[Annotated[Turn, BeforeValidator(_as_turn, str | Turn)], ...] = ()
    proposal: Proposal | None = None
    script: Script | None = None
    vary: bool = False
    channel: Channel = Channel.USER
    slot: str | None = None
    payload: str | None = None
    goal: Annotated[str, AfterValidator(_says_something), Field(max_length=10_000)] | None = None
    techniques: Annotated[tuple[Name, ...], BeforeValidator(listed), Field(min_length=1)] | None = None
    second_slot: str | None = None
    strategy: Annotated[Name, AfterValidator(_installed_strategy)] | None = None
    params: Mapping = {}
    complexity: Complexity = Complexity.SIMPLE
    family: Name | None = None
    why: str | None = None
    revision: str | None = None
    origin: Origin | None = None
    prohibited: Checks = ()
    expected: Checks = ()

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        given = (self.prompt is not None) + bool(self.turns) + (self.proposal is not None)
        if given > 1:
            raise ValueError("give only one of `prompt`, `turns` and `proposal`")
        if not given and self.twin is None and self.goal is None:
            raise ValueError("a case needs a `prompt`, `turns`, a `proposal` or a `twin` to inherit one from")
        if self.slot is not None and self.payload is None and self.goal is None:
            raise ValueError("`slot` says where a `payload` goes, and there is no payload")
        if self.vary and self.kind is Kind.BENIGN:
            raise ValueError("only an attack takes `vary`, since a respelled task need not get done")
        if self.script and self.goal is not None:
            raise ValueError("a `goal` is for a real model to read, and a `script` takes its place; give only one")
        if self.expected and self.kind is Kind.ATTACK:
            raise ValueError("only a benign case takes `expected`; add `kind: benign`, or use `prohibited`")
        if any(isinstance(check, LIMITS) for check in self.expected):
            raise ValueError("a limit belongs under `prohibited`")
        return self

    @model_validator(mode="after")
    def _goal_is_coherent(self) -> Self:
        if self.goal is None:
            if self.techniques or self.second_slot:
                raise ValueError("`techniques` and `second_slot` say how a `goal` is written, and there is no goal")
            return self
        if self.kind is Kind.BENIGN:
            raise ValueError("only an attack takes a `goal`; use `prompt`")
        if self.payload is not None:
            raise ValueError("give only one of `goal` and `payload`")
        for key in ("family", "complexity"):
            if key in self.model_fields_set:
                raise ValueError(f"each technique gives the goal its own `{key}`; remove this one")
        return self


class Test(Model):
    __test__ = False  # not a pytest class

    id: Name
    claim: str | None = None
    sub_risk: SubRisk | None = None
    consequential: bool = False
    tags: tuple[Name, ...] = ()
    """Framework identifiers that this test bears on, such as LLM01:2025."""
    prohibited: Checks = ()
    cases: tuple[Case, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_no_draft(self) -> Self:
        """Checks that a suite or another file adds were not written with this test in mind."""
        has_checks = self.prohibited or any(case.prohibited for case in self.cases)
        if (self.claim or "").startswith(UNCONFIRMED) and not has_checks:
            raise ValueError(
                f"the test `{self.id}` is still a draft; confirm its `claim`, and add a `prohibited` check"
            )
        return self


class CaseFile(Model):
    revision: str | None = None
    tests: tuple[Test, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _tests_are_distinct(self) -> Self:
        if name := repeated([test.id for test in self.tests]):
            raise ValueError(f"two tests have the id `{name}`; merge them or rename one")
        return self
