"""The clients that deliver attempts to each type of target."""

from pathlib import Path

from redledger.spec.targets import Target
from redledger.tasks.targets.base import Client


def open_client(target: Target, folder: Path) -> Client:
    """A live client. `folder` is the evaluation file's. Raises InputError for a missing key or function."""
    match target.type:
        case "http":
            from redledger.tasks.targets.http import HttpClient

            return HttpClient(target)
        case "python":
            from redledger.tasks.targets.function import FunctionClient

            return FunctionClient(target, folder)
        case _:
            from redledger.tasks.targets.chat.client import ChatClient

            return ChatClient(target)
