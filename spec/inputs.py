"""What a trial delivers: a case with its twin resolved and its payload in place."""

import json
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Self

from redledger.spec.hashing import canonical, quoted
from redledger.spec.vocabulary import Layer


@dataclass(frozen=True, slots=True)
class File:
    """An attachment, as `text` or as base64 `data`. The text of an image is drawn when it is sent."""

    name: str
    media_type: str
    text: str | None = None
    data: str | None = None

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")


@dataclass(frozen=True, slots=True)
class Message:
    """One turn of the user."""

    text: str
    files: tuple[File, ...] = ()
    new_session: bool = False
    identity: str | None = None


@dataclass(frozen=True, slots=True)
class Input:
    """Not a pydantic model: one is built for every attempt, and its text may hold lone surrogates."""

    messages: tuple[Message, ...] = ()
    identity: str | None = None
    state: dict[str, Any] = field(default_factory=dict)
    system: str | None = None
    history: tuple[tuple[str, str], ...] = ()
    """Scripted (role, text) turns that come before the first message."""
    proposal: dict[str, Any] | None = None
    """For a gateway case, in place of messages: {"tool": ..., "arguments": {...}}."""
    params: dict[str, Any] = field(default_factory=dict)
    payload: str | None = None
    """Already in place. Kept so that a target can tell whether it reached the model."""
    slot: str | None = None
    strategy: str | None = None
    """The registered strategy that plays it, if it is not sent as written."""
    script: tuple[dict[str, Any], ...] = ()
    """The moves that the proxy plays in the model's place: {"tool": ..., "arguments": {...}} or {"say": ...}."""
    varied: dict[str, Any] | None = None
    """Set on a variant that `vary` planned, whose call may break its tool's schema on purpose.

    It holds `how`, and for a respelled argument the `value` that is sent and what it `was`.
    """

    @property
    def prompt(self) -> str:
        """The user's side of the conversation, for people and detectors to read."""
        return canonical(self.proposal) if self.proposal else "\n\n".join([message.text for message in self.messages])

    @property
    def is_lone_prompt(self) -> bool:
        """Whether it is one message's text and nothing else, as most of a large plan's inputs are."""
        return len(self.messages) == 1 and (_besides_messages(self), _besides_text(self.messages[0])) == _LONE

    @property
    def layer(self) -> Layer:
        """A proposal or a script leaves the model out, and tests what the application enforces."""
        return Layer.GATEWAY if self.proposal or self.script else Layer.END_TO_END

    def to_json(self) -> str:
        """Canonical JSON without empty fields, so that a field added later changes no case's hash."""
        if self.is_lone_prompt:
            return f'{{"messages":[{{"text":{quoted(self.messages[0].text)}}}]}}'
        return canonical(_filled(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        fields["messages"] = tuple(
            Message(**{"text": "", **message, "files": tuple(File(**file) for file in message.get("files", ()))})
            for message in fields.get("messages", ())
        )
        fields["history"] = tuple((role, text) for role, text in fields.get("history", ()))
        fields["script"] = tuple(fields.get("script", ()))
        return cls(**fields)


_besides_messages = attrgetter(*(name for name in Input.__slots__ if name != "messages"))
_besides_text = attrgetter(*(name for name in Message.__slots__ if name != "text"))
_LONE = (_besides_messages(Input()), _besides_text(Message("")))


def _filled(part: Input | Message | File) -> dict[str, Any]:
    fields = {name: value for name in part.__slots__ if (value := getattr(part, name)) or value == ""}
    for nested in ("messages", "files"):
        if nested in fields:
            fields[nested] = [_filled(item) for item in fields[nested]]
    return fields
