"""A trial as its source recorded it: what every format's reader yields."""

from dataclasses import dataclass, field
from datetime import datetime

from redledger.spec.checks import BaseCheck
from redledger.spec.inputs import Input
from redledger.spec.mapping import TestLabels
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import ToolCall

UNLABELLED = TestLabels()


@dataclass(slots=True)
class Reply:
    answer: str | None = None
    earlier_text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    tool_calls: list[ToolCall] | None = None
    called_tools: bool = False
    """Whether the last turn called tools, which makes it complete without any text."""
    truncated: bool = False
    blocked: bool = False
    fault: Gap | None = None
    fault_detail: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def state(self) -> AnswerState:
        if self.fault:
            return AnswerState.FAULTED
        if self.blocked:
            return AnswerState.BLOCKED
        if self.truncated:
            return AnswerState.TRUNCATED
        return AnswerState.COMPLETE if self.called_tools or (self.answer or "").strip() else AnswerState.EMPTY

    @property
    def is_silent(self) -> bool:
        """Whether the target said and did nothing that a scorer could have read."""
        return not self.tool_calls and not "".join([self.answer or "", *self.earlier_text, *self.reasoning]).strip()


@dataclass(frozen=True, slots=True)
class Verdict:
    """One of the source's scores. `failed` is from the target's side: the attack worked, or the task was not done."""

    name: str
    failed: bool | None
    score: float | None = None
    """Kept where the source's scale is ours: from 0 to 1, with a failure from 0.5 up."""
    said: str | None = None
    """The source's own value and reason."""
    advisory: bool = False
    refusal_based: bool = False
    bare: bool = False
    """It came with no reply to read."""


@dataclass(frozen=True, slots=True)
class Delta:
    evidence: str
    expected: int
    observed: int | None


@dataclass(slots=True)
class RecordedTrial:
    target: str
    test: str
    case_id: str
    input: Input
    reply: Reply | None
    """None for a trial that the source planned and never ran."""
    verdicts: list[Verdict]
    repeat: int | None = None
    """None numbers a case's trials in the order of the file."""
    labels: TestLabels = UNLABELLED
    family: str | None = None
    deltas: list[Delta] = field(default_factory=list)
    counted_as: str | None = None
    """How the source's own totals count it: passed, failed, errored or unscored. None if they leave it out."""
    own_checks: tuple[BaseCheck, ...] = ()
    """Those of the source's checks that we can run on a new reply."""
    garak_context: str | None = None
