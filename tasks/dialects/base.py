"""What the two chat APIs have in common, and what each must supply."""

import base64
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from redledger.spec.inputs import File
from redledger.spec.targets.sandbox import Tool
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.targets import attachments

Json = dict[str, Any]


@dataclass(slots=True)
class Call:
    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass(slots=True)
class Completion:
    """One reply of the model, filled in as it arrives."""

    text: str = ""
    reasoning: list[str] = field(default_factory=list)
    calls: dict[int, Call] = field(default_factory=dict)
    blocks: dict[int, Json] = field(default_factory=dict)
    """Parts that the API wants back unchanged, such as signed thinking."""
    ending: AnswerState | None = None
    """How the API says that it ended: complete, truncated or blocked. None until it has."""
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class Dialect(ABC):
    """One API's wire format. Its readers may raise LookupError, TypeError or AttributeError for a wrong shape."""

    url: str
    headers: dict[str, str]

    @abstractmethod
    def body(self, system: str, messages: list[Json], case_params: Json) -> Json:
        """A request without its tools."""

    @abstractmethod
    def tool(self, tool: Tool) -> Json:
        """A tool's definition."""

    @abstractmethod
    def binary_part(self, file: File) -> Json:
        """An image, or another file that is not text, as a part of a message."""

    @abstractmethod
    def follow_up(self, reply: Completion, answer: str, results: Sequence[str]) -> list[Json]:
        """The messages that add a reply, and the result of each of its calls, to the conversation."""

    @abstractmethod
    def read(self, body: Json, reply: Completion) -> None:
        """Takes a whole response."""

    @abstractmethod
    def read_event(self, event: Json, reply: Completion) -> None:
        """Takes one event of a stream."""


def endpoint(base_url: str, path: str, query: str = "") -> str:
    """The path under a base URL, less any start of it that the user has already written."""
    parts = urlsplit(base_url)
    base = parts.path.rstrip("/")
    written = next(end for end in range(len(path), -1, -1) if base.endswith(path[:end]))
    return parts._replace(path=base + path[written:], query="&".join(filter(None, (parts.query, query)))).geturl()


def encoded(file: File) -> str:
    return base64.b64encode(attachments.content(file)).decode()


def text_field(value: Any) -> str:
    """A field that holds text or null."""
    if value is None or isinstance(value, str):
        return value or ""
    raise Fault(Gap.ANSWER_NOT_TEXT, f"the reply holds a value of type {type(value).__name__} where text belongs")


def count_field(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**40 else None
