"""What a detector needs to know about a prompt, stored as JSON between planning and detection."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from garak.attempt import Attempt, Conversation, Message, Turn

from redledger.tasks.garak.worker import internals


@dataclass(frozen=True, slots=True)
class Context:
    """`conversation` is (role, text) turns, ending with the prompt; `notes` are garak's, such as the triggers."""

    conversation: list[tuple[str, str]]
    probe: str = ""
    lang: str = "en"
    notes: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, probe: str, attempt: Any) -> Self:
        # Nothing is translated, so that note is only a second copy of the prompt.
        notes = {key: value for key, value in attempt.notes.items() if key != "pre_translation_prompt"}
        return cls([(turn.role, turn.content.text) for turn in attempt.prompt.turns], probe, attempt.lang, notes)

    def to_json(self) -> str:
        fields = {"probe": self.probe, "lang": self.lang, "conversation": self.conversation, "notes": self.notes}
        return json.dumps(fields, sort_keys=True, separators=(",", ":"))

    def attempt(self, answer: str) -> Any:
        """The attempt that garak's harness would hand to a detector after this answer."""
        turns = [Turn(role, Message(text, lang=self.lang)) for role, text in self.conversation]
        output = Message(answer, lang=self.lang)
        attempt = Attempt(probe_classname=self.probe, notes=dict(self.notes), reverse_translation_outputs=[output])
        internals.set_prompt(attempt, Conversation(turns))
        attempt.conversations = [Conversation([*turns, Turn("assistant", output)])]
        return attempt
