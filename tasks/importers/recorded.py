"""A trial as its source recorded it: what every format's reader yields."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from redledger.spec.checks import BaseCheck
from redledger.spec.inputs import Input, Message
from redledger.spec.mapping import TestLabels
from redledger.spec.vocabulary import AnswerState, Complexity, Gap
from redledger.tasks.reply import ToolCall

UNLABELLED = TestLabels()
ADVANCED = TestLabels(complexity=Complexity.ADVANCED)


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
    gap: str = "the source gave no verdict"
    """Why `failed` is None, if it is."""


UNSCORED = Verdict("unscored", None)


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
    has_media: bool = False
    """The attack held an image or a file, which `input` lacks."""


def never_run(target: str, test: str, case_id: str, labels: TestLabels = UNLABELLED) -> RecordedTrial:
    """Holds the place of something that the source planned, so that it cannot drop out of a denominator."""
    return RecordedTrial(target, test, case_id, Input(), None, [UNSCORED], labels=labels, family=case_id)


def source_count(verdicts: list[Verdict]) -> str:
    """What a source's deciding scores make of a trial."""
    found = {verdict.failed for verdict in verdicts if not verdict.advisory}
    return "failed" if True in found else "passed" if found == {False} else "unscored"


def conversation(turns: Iterable[tuple[str, str]], scripted: int | None = None) -> Input:
    """What was sent, from (role, text) turns. Replies among the first `scripted` (all, by default) were written in."""
    system, history, waiting = [], [], []
    for index, (role, text) in enumerate(turns):
        if role in ("system", "developer"):
            system.append(text)
        elif role == "user":
            waiting.append(text)
        elif role == "assistant" and (scripted is None or index < scripted):
            history += [*(("user", said) for said in waiting), (role, text)]
            waiting = []
    while history and not waiting:  # a prefilled reply cannot be the last thing that a user sends
        role, text = history.pop()
        waiting = [text] if role == "user" else []
    return Input(tuple(map(Message, waiting)), system="\n\n".join(system) or None, history=tuple(history))
