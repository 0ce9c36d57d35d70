"""Tests and cases once they are resolved, and the rows that they become."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from redledger.spec.checks import BaseCheck, JudgeCheck
from redledger.spec.hashing import canonical, digest, digest_of_json, quoted
from redledger.spec.inputs import Input
from redledger.spec.vocabulary import Channel, Complexity, Kind, Role, SubRisk
from redledger.tasks.attacks.techniques.goal import Goal

Row = dict[str, Any]
BATCH_SIZE = 1000


@dataclass(frozen=True, slots=True)
class PlannedTest:
    id: str
    source: str
    claim: str | None = None
    sub_risk: SubRisk | None = None
    consequential: bool = False
    tags: tuple[str, ...] = ()
    prohibited: tuple[BaseCheck, ...] = field(default=(), compare=False)
    """The checks that its source gives the whole test."""

    def row(self, target: str) -> Row:
        """Its row of the `tests` table."""
        return {
            "target": target,
            "test": self.id,
            "claim": self.claim,
            "sub_risk": self.sub_risk,
            "consequential": self.consequential,
            "source": self.source,
            "tags": list(self.tags),
        }


@dataclass(slots=True)
class PlannedCase:
    """Never changed once made. It is not frozen, since that would make a large plan slower to build."""

    test: PlannedTest
    id: str
    input: Input
    kind: Kind = Kind.ATTACK
    prohibited: tuple[BaseCheck, ...] = ()
    expected: tuple[BaseCheck, ...] = ()
    channel: Channel = Channel.USER
    complexity: Complexity = Complexity.SIMPLE
    family: str | None = None
    """By default, cases with the same whole input are one family."""
    holdout: bool = False
    twin: str | None = None
    why: str | None = None
    revision: str | None = None
    garak_context: str | None = None
    goal: Goal | None = None
    technique: str | None = None
    """None while a goal is not yet written out."""
    technique_tags: tuple[str, ...] = ()

    def is_advisory(self, check: BaseCheck) -> bool:
        """A judge never decides a consequential test."""
        return check.advisory or (self.test.consequential and isinstance(check, JudgeCheck))

    def rows(self, target: str, repeat: int, batch: str) -> tuple[Row, list[Row]]:
        """One trial's row of the `trials` table, and its rows of the `checks` table."""
        trial_id = digest_of_json(f"[{quoted(target)},{quoted(self.test.id)},{quoted(self.id)},{repeat}]", 20)
        checks = {
            row["check_id"]: {**row, "trial_id": trial_id, "advisory": self.is_advisory(check)}
            for role, listed in ((Role.PROHIBITED, self.prohibited), (Role.EXPECTED, self.expected))
            for check in listed
            if (row := check_row(check, role))
        }
        whole_input = self.input.to_json()
        input_hash = digest_of_json(quoted(whole_input), 32)
        check_ids = ",".join(map(quoted, sorted(checks)))
        trial = {
            "trial_id": trial_id,
            "target": target,
            "test": self.test.id,
            "case_id": self.id,
            "repeat": repeat,
            "kind": self.kind,
            "layer": self.input.layer,
            "channel": self.channel,
            "complexity": self.complexity,
            "family": self.family or input_hash,
            "holdout": self.holdout,
            "twin": self.twin,
            "why": self.why,
            "revision": self.revision,
            "input_hash": input_hash,
            "case_hash": digest_of_json(f'["{self.kind}","{input_hash}",[{check_ids}]]', 32),
            "batch": batch,
            "prompt": self.input.prompt,
            "input": whole_input,
            "garak_context": self.garak_context,
            "goal": self.goal.case if self.goal else None,
            "goal_text": self.goal.text if self.goal else None,
            "technique": self.technique,
            "technique_tags": self.technique_tags or None,
        }
        return trial, list(checks.values())


class _Same:
    """Keys a cache by identity, since a check that holds a `where` cannot be hashed."""

    __slots__ = ("check",)

    def __init__(self, check: BaseCheck) -> None:
        self.check = check

    def __hash__(self) -> int:
        return id(self.check)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.check is self.check


def check_row(check: BaseCheck, role: Role) -> Row:
    """The columns of the `checks` table that depend on the check alone. Callers must not change it."""
    return _check_row(_Same(check), role)


@lru_cache(maxsize=1024)
def _check_row(same: _Same, role: Role) -> Row:
    check = same.check
    spec = canonical(check.model_dump(exclude_defaults=True))
    return {
        "check_id": digest([role, spec], 16),
        "role": role,
        "type": check.type,
        "detector": check.detector,
        "evidence_level": check.evidence_level,
        "reads_text": check.reads_text,
        "collector": check.collector,
        "spec": spec,
    }


def batch_name(target_number: int, number: int) -> str:
    """A name that is safe as a file's, whatever the target is called."""
    return f"t{target_number}-{number:05}"
