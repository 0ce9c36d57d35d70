"""Programs that give an attempt fresh state, or remove it."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from redledger.spec.base import Data, Model
from redledger.spec.targets.templates import PLACEHOLDER, placeholders, roots

IDS = frozenset({"attempt_id", "session_id"})
"""The placeholders whose values we make. Any other may hold text from a case or a reply."""
_ONE_VALUE = re.compile(rf"(--?[\w-]+=)?{PLACEHOLDER.pattern}")
_TAKES_CODE = re.compile(r"-[a-z]{0,3}c|-e|--(command|eval|execute)", re.IGNORECASE)


def _not_a_line(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError("write the program and its arguments as a list, such as [./reset.sh, --all]; no shell is used")
    return value


Argv = Annotated[tuple[str, ...], BeforeValidator(_not_a_line), Field(min_length=1)]


class Command(Model):
    command: Argv
    stdin: Data = None
    env: dict[str, str] = {}
    timeout_s: float | None = Field(None, gt=0)

    @property
    def uses(self) -> set[str]:
        return placeholders([list(self.command), self.stdin, self.env])

    @property
    def is_for_one_attempt(self) -> bool:
        """Whether it is told which attempt. One that is not resets them all, so attempts must not overlap."""
        return not IDS.isdisjoint(self.uses)

    @model_validator(mode="after")
    def _runs_no_text_as_code(self) -> Self:
        if not self.command[0].strip() or placeholders(self.command[0]):
            raise ValueError("the first item of `command` names the program, with no placeholder")
        for before, argument in zip(self.command, self.command[1:], strict=False):
            is_value = _ONE_VALUE.fullmatch(argument) and not any(
                map(_TAKES_CODE.fullmatch, (before, argument.partition("=")[0]))
            )
            if (names := roots(placeholders(argument)) - IDS) and not is_value:
                fix = "make it an argument of its own, or pass it in `stdin` or `env`"
                raise ValueError(f"`{min(names)[:40]}` could be run as code there; {fix}")
        return self


def must_run_alone(steps: Iterable[object]) -> bool:
    """Whether one of a target's `setup` and `teardown` steps is a command that resets every attempt."""
    return any(isinstance(step, Command) and not step.is_for_one_attempt for step in steps)
