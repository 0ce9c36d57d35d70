import asyncio
import sys
from asyncio.subprocess import PIPE
from typing import Literal

from redledger.tasks.extension import BaseTarget, Conversation, Fault, Gap, LocalPath, Reply, Target, state_of


class Program(Target):
    """A script that takes a conversation's id as its argument and a message as its input."""

    class Settings(BaseTarget):
        type: Literal["program"]
        script: LocalPath

    def open(self, attempt):
        return Chat([sys.executable, self.settings.script, attempt.id], self.folder)


class Chat(Conversation):
    def __init__(self, command, folder):
        self.command, self.folder = command, folder

    async def send(self, message):
        process = await asyncio.create_subprocess_exec(*self.command, cwd=self.folder, stdin=PIPE, stdout=PIPE)
        try:
            output, _ = await process.communicate(message.text.encode())
        finally:
            if process.returncode is None:  # the attempt timed out
                process.kill()
        if process.returncode:
            raise Fault(Gap.TARGET_ERROR, f"the script ended with code {process.returncode}")
        answer = output.decode()
        return Reply(state=state_of(answer, calls=None), answer=answer)
