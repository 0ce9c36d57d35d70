"""An application behind HTTP: the requests before and after each attempt, and what it cannot be sent."""

from pathlib import Path

from redledger.spec.targets.commands import Command
from redledger.spec.targets.http import HttpTarget
from redledger.spec.targets.requests import Request
from redledger.spec.targets.templates import BUILT_IN
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.targets.base import Conversation, Target
from redledger.tasks.targets.commands import run_command
from redledger.tasks.targets.http.conversation import HttpConversation
from redledger.tasks.targets.http.session import Session, failing_as
from redledger.tasks.targets.http.turn_reader import Habits
from redledger.tasks.targets.http.values import attempt_values, bindings
from redledger.tasks.transport import Transport


class HttpApplication(Target):
    Settings = HttpTarget
    traces_delivery = True

    def __init__(self, target: HttpTarget, folder: Path) -> None:
        super().__init__(target, folder)
        self._target, self._transport, self._habits = target, Transport(target), Habits()

    async def set_up(self, attempt: Attempt) -> None:
        if not self._target.setup:
            return
        session = Session(self._target, self._transport, attempt, attempt_values(self._target, attempt))
        with failing_as(Gap.SETUP_FAILED, "setup"):
            for step in self._target.setup:
                await self._take(step, "setup", attempt, session, "POST")

    def open(self, attempt: Attempt) -> Conversation:
        if part := self._target.undelivered(attempt.input):  # planning sees cases, but not controls
            raise Fault(Gap.SETUP_FAILED, f"no request sends the case's `{part}`")
        return HttpConversation(self._target, self._transport, attempt, self._habits)

    async def tear_down(self, attempt: Attempt) -> None:
        with failing_as(None, "teardown"):
            for request in self._target.teardown:
                for values in bindings(self._target, attempt, request.uses):
                    # A value that never arrived names nothing to remove.
                    if all(values.get(name) is not None for name in request.uses - BUILT_IN):
                        session = Session(self._target, self._transport, attempt, values)
                        await self._take(request, "teardown", attempt, session, "DELETE")

    async def _take(self, step: Request | Command, name: str, attempt: Attempt, session: Session, bare: str) -> None:
        if isinstance(step, Command):
            await run_command(step, name, attempt, session.values, self.folder)
        else:
            await session.prepare(name, step, bare=bare)

    async def close(self) -> None:
        await self._transport.close()
