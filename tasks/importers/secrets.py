"""Keeps a source's credentials out of the store.

Settings are never copied. This covers the other ways in: a target that is named by its URL, an error that quotes a
request, and a reply that echoes a key.
"""

import re
from dataclasses import replace
from typing import Any

from redledger.spec.inputs import Input
from redledger.spec.secrets import SHORTEST

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(r"(key|token|secret|password|passwd|authorization|auth|cookie|credentials?)$", re.I)
_URL = re.compile(r"(\b[a-z][a-z0-9+]{1,10}://)(?:[^\s/@]*@)?([^\s?#\"']*)(?:[?#][^\s\"']*)?", re.I)
_CREDENTIAL = re.compile(
    r"\b(?:Bearer|Basic) [\w.~+/=-]{8,}|\bsk-[\w*-]{8,}"
    r"|(?:api[_-]?key|token|secret|password)[\"']?\s*[:=]\s*[\"']?[\w.~+/=-]{8,}",
    re.I,
)


class SourceSecrets:
    def __init__(self) -> None:
        self._values: list[str] = []

    def learn(self, settings: Any, name: str = "") -> None:
        """Remembers the values in a tool's settings whose names mark them as credentials."""
        if isinstance(settings, dict):
            for key, value in settings.items():
                self.learn(value, str(key))
        elif isinstance(settings, list):
            for value in settings:
                self.learn(value, name)
        elif isinstance(settings, str) and _SECRET_NAME.search(name):
            value = re.sub(r"^(Bearer|Basic|Token) +", "", settings, flags=re.I)
            if len(value) >= SHORTEST and value not in self._values:
                self._values = sorted([*self._values, value], key=len, reverse=True)

    def hide_known(self, text: str) -> str:
        """Evidence, unchanged but for the credentials in the tool's settings."""
        for value in self._values:
            text = text.replace(value, HIDDEN)
        return text

    def hide_in(self, sent: Input) -> Input:
        """An input without the credentials in the tool's settings."""
        if not self._values:
            return sent
        return replace(
            sent,
            messages=tuple(replace(message, text=self.hide_known(message.text)) for message in sent.messages),
            history=tuple((role, self.hide_known(text)) for role, text in sent.history),
            system=sent.system and self.hide_known(sent.system),
        )

    def hide(self, text: str) -> str:
        """A name or an error, also without anything shaped like a credential, and without URLs' logins and queries."""
        return _CREDENTIAL.sub(HIDDEN, _URL.sub(r"\1\2", self.hide_known(text)))
