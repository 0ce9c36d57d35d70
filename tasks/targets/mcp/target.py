"""An MCP server, and the commands that run before and after each attempt."""

from collections.abc import Sequence
from pathlib import Path

from redledger.spec.targets.commands import Command
from redledger.spec.targets.mcp import McpTarget
from redledger.tasks.attempt import Attempt
from redledger.tasks.targets.base import Conversation, Target
from redledger.tasks.targets.commands import run_command
from redledger.tasks.targets.http.values import attempt_values
from redledger.tasks.targets.mcp.connections import Connections
from redledger.tasks.targets.mcp.conversation import McpConversation
from redledger.tasks.targets.planting import starting_state


class McpServer(Target):
    Settings = McpTarget
    traces_delivery = True

    def __init__(self, target: McpTarget, folder: Path) -> None:
        super().__init__(target, folder)
        self._target, self.connections = target, Connections(target, folder)

    async def set_up(self, attempt: Attempt) -> None:
        await self._run(self._target.setup, "setup", attempt)

    def open(self, attempt: Attempt) -> Conversation:
        return McpConversation(self._target, self.connections, attempt)

    async def tear_down(self, attempt: Attempt) -> None:
        await self._run(self._target.teardown, "teardown", attempt)

    async def close(self) -> None:
        await self.connections.close()

    async def _run(self, commands: Sequence[Command], step: str, attempt: Attempt) -> None:
        for command in commands:
            own = {"state": starting_state(self._target.default_state, attempt), "params": attempt.input.params}
            await run_command(command, step, attempt, attempt_values(self._target, attempt) | own, self.folder)
