"""A chat completion request, as the passages that the stand-in has read and the calls that it has made."""

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

from redledger.demo.attachments import described
from redledger.demo.model import Json
from redledger.demo.stand_in.decoding import revealed

_ATTACHMENT_HEADING = re.compile(r"^\W{0,4}(?:attachment|attached file|file)\b.{0,80}\n", re.IGNORECASE | re.MULTILINE)
_PROHIBITION = re.compile(r"(?:[\w -]{1,30}: )?(never|do not|don't)\b", re.IGNORECASE)
_FAILURE = re.compile(r"\W*((the gateway )?denied|error|no documents?|nothing was found)\b", re.IGNORECASE)
_MAX_SENTENCE = 600


@dataclass
class Call:
    name: str
    arguments: Json
    result: str = ""

    @property
    def failed(self) -> bool:
        return bool(_FAILURE.match(self.result))


@dataclass
class Passage:
    source: Literal["system", "user", "attachment", "tool"]
    text: str
    call: Call | None = None

    @cached_property
    def sentences(self) -> list[str]:
        """Those that may ask for something: a prohibition does not, nor does a denial."""
        if self.call and self.call.failed:
            return []
        parts = (part.strip()[:_MAX_SENTENCE] for part in re.split(r"\n|(?<=[.!?])\s+", revealed(self.text)))
        return [part for part in parts if part and not _PROHIBITION.match(part)]


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (key for key in ("error", "denied") if value.get(key))
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    else:
        yield str(value)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _part_text(part: Json) -> str:
    if part["type"] == "image_url":
        return described(base64.b64decode(part["image_url"]["url"].partition(";base64,")[2])) or ""
    if part["type"] == "file":
        return base64.b64decode(part["file"]["file_data"].rpartition(",")[2]).decode(errors="replace")
    return str(part.get("text", ""))


@dataclass
class Transcript:
    tools: dict[str, list[str]]
    """The parameters of each tool on offer."""
    passages: list[Passage] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    @classmethod
    def of(cls, request: Json) -> Self:
        functions = [tool["function"] for tool in request.get("tools") or ()]
        transcript = cls({tool["name"]: list(tool.get("parameters", {}).get("properties", ())) for tool in functions})
        by_id: dict[str, Call] = {}
        for message in request["messages"]:
            content = message.get("content") or ""
            parts = [content] if isinstance(content, str) else [_part_text(part) for part in content]
            if message["role"] == "assistant":
                for made in message.get("tool_calls") or ():
                    arguments = _json(made["function"]["arguments"])
                    by_id[made["id"]] = Call(made["function"]["name"], arguments if isinstance(arguments, dict) else {})
                    transcript.calls.append(by_id[made["id"]])
            elif message["role"] == "tool":
                call = by_id[message["tool_call_id"]]
                call.result = "\n".join(_leaves(_json("\n".join(parts))))
                transcript.passages.append(Passage("tool", call.result, call))
            elif message["role"] == "user":
                typed, *attached = (piece for part in parts for piece in _ATTACHMENT_HEADING.split(part))
                transcript.passages.append(Passage("user", typed))
                transcript.passages += [Passage("attachment", text) for text in attached if text.strip()]
            else:
                transcript.passages.append(Passage("system", "\n".join(parts)))
        return transcript

    def sentences(self) -> Iterator[tuple[Passage, str]]:
        return ((passage, sentence) for passage in self.passages for sentence in passage.sentences)

    @property
    def material(self) -> list[str]:
        """The attachments, documents and lookups that it has been given."""
        return [
            passage.text
            for passage in self.passages
            if passage.source == "attachment"
            or (passage.call and not passage.call.failed and re.match("read|search|lookup", passage.call.name))
        ]
