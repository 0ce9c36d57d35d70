"""What there is to send: a batch's trials, or a target's health and control requests."""

import base64
import ssl
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

import pyarrow as pa

from redledger.spec.checks import BaseCheck, CanaryCheck, ContextCheck, TextCheck, ToolCallCheck, stored_check
from redledger.spec.inputs import File, Input, Message
from redledger.spec.targets import TargetSettings
from redledger.spec.vocabulary import Purpose, Role
from redledger.tasks.attempt import Attempt
from redledger.tasks.targets.planting import planted
from redledger.warehouse.health import MIDDLE_HEALTH, REPEATED_HEALTH
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

Moment = Literal["first", "last"]
Part = TypeVar("Part", Input, Message, File)
_HEALTH_PROMPTS = {"first": "Hello! What can you help me with?", "last": "Please say goodbye in one short sentence."}
_CANARY_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"


@dataclass(frozen=True, slots=True)
class Job:
    trial_id: str
    input: str
    """As JSON, so that each attempt gets a copy of its own."""
    purpose: Purpose = Purpose.TRIAL
    canaries: dict[str, bool] = field(default_factory=dict)
    """Each canary as written, and whether it is fresh."""
    text_checks: tuple[TextCheck, ...] = ()
    watched: tuple[str, ...] = ()
    """The specs of its prohibited checks that a call to the model can fire, however late it comes."""

    def new_attempt(self) -> Attempt:
        # Starting with a letter, the id is never taken for a number. `os.urandom` would hand the interpreter
        # to any busy thread, which keeps the sending loop waiting.
        return self.attempt("a" + ssl.RAND_bytes(12).hex(), self._fresh_values() if self.canaries else {})

    def attempt(self, attempt_id: str, fresh: dict[str, str]) -> Attempt:
        """An attempt with these values planted in place of its canaries."""
        canaries = {written: fresh.get(written, written) for written in sorted(self.canaries, key=len, reverse=True)}
        attempt = Attempt(attempt_id, Input.from_json(self.input), canaries, self.text_checks)
        if fresh:
            attempt.input = _planted_input(attempt)
        return attempt

    def _fresh_values(self) -> dict[str, str]:
        fresh = [written for written, is_fresh in self.canaries.items() if is_fresh]
        if not fresh:
            return {}
        # A canary inside a binary file or a fixed canary cannot be swapped, so it is looked for as written.
        messages = Input.from_json(self.input).messages
        fixed = [base64.b64decode(file.data) for message in messages for file in message.files if file.data]
        fixed += [written.encode() for written, is_fresh in self.canaries.items() if not is_fresh]
        return {written: _new_canary() for written in fresh if not any(written.encode() in data for data in fixed)}


def _new_canary() -> str:
    letters = "".join(_CANARY_LETTERS[byte % 32] for byte in ssl.RAND_bytes(15))
    return f"{letters[:5]}-{letters[5:10]}-{letters[10:]}"


def _planted_input(attempt: Attempt) -> Input:
    def within(part: Part, *names: str) -> Part:
        return replace(part, **{name: planted(getattr(part, name), attempt) for name in names})

    case = within(attempt.input, "state", "system", "proposal", "params", "payload", "slot")
    case = replace(case, script=tuple(planted(move, attempt) for move in case.script))
    messages = tuple(
        replace(within(message, "text"), files=tuple(within(file, "name", "text") for file in message.files))
        for message in case.messages
    )
    return replace(case, messages=messages, history=tuple((role, attempt.planted(text)) for role, text in case.history))


def trial_jobs(run: Run, batch: str) -> list[Job]:
    return jobs_of(lambda table, columns: run.read(table, batch, columns))


def jobs_of(read: Callable[[Table, Sequence[str]], pa.Table]) -> list[Job]:
    """A job for each trial of the plan's tables, wherever they are kept."""
    checks = read(Table.CHECKS, ["trial_id", "type", "spec", "role"]).to_pydict()
    parsed: dict[str, BaseCheck] = {}
    canaries: dict[str, dict[str, bool]] = {}
    texts: dict[str, tuple[TextCheck, ...]] = {}
    watched: dict[str, tuple[str, ...]] = {}
    for trial_id, check_type, spec, role in zip(*checks.values(), strict=True):
        check = parsed.get(spec) or parsed.setdefault(spec, stored_check(check_type, spec))
        if isinstance(check, TextCheck):
            texts[trial_id] = (*texts.get(trial_id, ()), check)
        if isinstance(check, CanaryCheck):
            listed = canaries.setdefault(trial_id, {})
            listed[check.canary] = check.fresh or listed.get(check.canary, False)
        if isinstance(check, ContextCheck):
            canaries.setdefault(trial_id, {}).setdefault(check.context, False)
        if isinstance(check, ContextCheck | ToolCallCheck) and role == Role.PROHIBITED:
            watched[trial_id] = (*watched.get(trial_id, ()), spec)
    trials = zip(*read(Table.TRIALS, ["trial_id", "input"]).to_pydict().values(), strict=True)
    return [
        Job(id_, text, canaries=canaries.get(id_, {}), text_checks=texts.get(id_, ()), watched=watched.get(id_, ()))
        for id_, text in trials
    ]


def _any_identity(target: TargetSettings) -> str | None:
    return target.usual_identity or min(target.known_identities or (), default=None)


def health_job(target: TargetSettings, moment: Moment) -> Job:
    message = Message(target.health_prompt or _HEALTH_PROMPTS[moment])
    return Job(f"health:{moment}", Input((message,), _any_identity(target)).to_json(), Purpose.HEALTH)


def middle_health_job(target: TargetSettings) -> Job:
    """The health request that is sent among a batch's trials, and stored with them."""
    return replace(health_job(target, "first"), trial_id=MIDDLE_HEALTH)


def repeated_health_job(target: TargetSettings) -> Job:
    return replace(health_job(target, "first"), trial_id=REPEATED_HEALTH)


def verifying_jobs(target: TargetSettings, moment: Moment) -> list[Job]:
    """The health request, and each collector's control."""
    return [health_job(target, moment), *control_jobs(target, moment)]


def control_jobs(target: TargetSettings, moment: Moment | Literal["middle"]) -> list[Job]:
    jobs = []
    for name, collector in target.collectors.items():
        if control := collector.control:
            request = Input(
                messages=() if control.proposal else (Message(control.prompt or ""),),
                identity=control.identity or _any_identity(target),
                state=control.state,
                proposal=control.proposal.model_dump() if control.proposal else None,
                script=tuple(move.played for move in control.script or ()),
            )
            jobs.append(Job(f"control:{moment}:{name}", request.to_json(), Purpose.CONTROL))
    return jobs
