"""Secrets, and how they are kept out of everything that is stored or shown."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

SHORTEST = 8
"""A shorter value turns up in ordinary text, so replacing it would corrupt the evidence."""

PLACEHOLDER = re.compile(r"\[secret [A-Za-z0-9_.-]+\]")

_SHORTEST_IN_URL = 4  # as a whole segment or value; `v1` and `en` are no credentials

_SENSITIVE = re.compile(
    r"(?:key|token|secret|password|passwd|passphrase|pwd|auth|authorization|authentication|credentials?|cookie"
    r"|signature|sig|jwt|bearer|session|sessionid)$"
)
_APOSTROPHES = ("'", "&#x27;", "&#39;", "&#039;", "&apos;")
_NOT_LETTERS = re.compile(r"[\W_]+")
_NOT_PLAIN = re.compile(r"[^0-9A-Za-z]+")
_ESCAPED_PLAIN = re.compile(r"\\u00(?:3\d|[4-7])")  # also an escaped backslash, which can start another escape


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold()


def is_sensitive(key: object) -> bool:
    """Whether a header, query or body key of this name usually holds a credential."""
    return bool(_SENSITIVE.search(_letters(str(key))))


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _base64_forms(raw: bytes) -> Iterator[str]:
    """The value alone, and the characters that depend only on it at each offset inside longer data."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        for offset in range(3):
            yield encode(bytes(offset) + raw).decode()[(offset * 8 + 5) // 6 : (offset + len(raw)) * 8 // 6]


def _page_forms(value: str) -> set[str]:
    """The value as a debug page or a traceback shows it. Each library spells quotation marks in its own way."""
    bare = html.escape(value, quote=False)
    marks = [(double, single) for double in ('"', "&quot;", "&#34;") for single in _APOSTROPHES]
    forms = {bare.replace('"', double).replace("'", single) for double, single in marks}
    return {repr(value)[1:-1], *forms, *(form.replace("/", "&#x2F;") for form in forms)}


@lru_cache(maxsize=256)
def _forms(value: str) -> set[str]:
    raw, shown = _bytes(value), {value, *_page_forms(value)}
    spelled = {value, *_base64_forms(raw)}
    escaped = shown | {json.dumps(form, ensure_ascii=only)[1:-1] for form in shown for only in (True, False)}
    escaped |= {json.dumps(form)[1:-1] for form in escaped}  # JSON inside JSON, as in a tool call's arguments
    escaped |= {form.replace("/", "\\/") for form in escaped | spelled}
    escaped.add(re.sub("[<>&+']", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value)[1:-1]))
    quoted = {quote(raw), quote_plus(raw), *(quote(_bytes(form), safe="") for form in spelled)}
    quoted |= {re.sub("%[0-9A-F]{2}", lambda found: found[0].lower(), form) for form in quoted}
    return {form for form in spelled | escaped | quoted if len(form) >= SHORTEST}


def _shared_length(form: str, text: str) -> int:
    return next((index for index, character in enumerate(text) if character != form[index]), len(text))


def _is_in_order(letters: str, text: str) -> bool:
    at = 0
    return all(at := text.find(letter, at) + 1 for letter in letters)


class Secrets:
    """Replaces each secret, however it is encoded, with a placeholder such as `[secret MY_KEY]`."""

    def __init__(self, named: Iterable[tuple[str, str]] = ()) -> None:
        """Takes (name, value) pairs. A value keeps its first name."""
        self._named = tuple(named)
        self._whole: dict[str, str] = {}
        for name, value in self._named:
            if value.strip():
                self._whole.setdefault(value.strip(), f"[secret {re.sub(r'[^A-Za-z0-9_.-]', '_', name)}]")
        self._values = [value for value in self._whole if len(value) >= SHORTEST]
        self.short = {value: placeholder for value, placeholder in self._whole.items() if len(value) < SHORTEST}
        """The values that are left in the evidence, and their placeholders."""
        forms = {form: self._whole[value] for value in reversed(self._values) for form in _forms(value)}
        # Longest first, so that a secret which holds another goes whole.
        self._text = sorted(forms.items(), key=lambda pair: (-len(pair[0]), pair[0]))
        self._binary = [(_bytes(form), placeholder.encode()) for form, placeholder in self._text]
        self._starts = {form[:SHORTEST]: placeholder for form, placeholder in self._text}
        self._plain_forms = {_NOT_PLAIN.sub("", form) for form in forms}
        self._plain_starts = {_NOT_PLAIN.sub("", start) for start in self._starts}

    def __bool__(self) -> bool:
        return bool(self._text)

    def including(self, named: Iterable[tuple[str, str]]) -> "Secrets":
        """These secrets and some more, such as the tokens that a login handed out."""
        return Secrets((*self._named, *named))

    def scrub(self, text: str) -> str:
        for form, placeholder in self._text:
            if form in text:
                text = text.replace(form, placeholder)
        return text

    def scrub_url(self, url: str) -> str:
        """Also replaces a short secret that is a whole segment of the path, or a whole value in the query."""
        url = self.scrub(url)
        for value, placeholder in self.short.items():
            if len(value) >= _SHORTEST_IN_URL:
                forms = "|".join(map(re.escape, {value, quote(_bytes(value), safe="")}))
                url = re.sub(rf"(?<=[/=])(?<!://)(?:{forms})(?=[/?&;#]|$)|(?<=://)(?:{forms})(?=@)", placeholder, url)
        return url

    def scrub_bytes(self, data: bytes) -> bytes:
        for form, placeholder in self._binary:
            if form in data:
                data = data.replace(form, placeholder)
        return data

    def scrub_excerpt(self, text: str) -> str:
        """Also replaces the start of a secret, for text that may have been cut in the middle of one."""
        text = self.scrub(text)
        for start, placeholder in self._starts.items():
            at = 0
            while (at := text.find(start, at)) >= 0:
                end = at + max(_shared_length(form, text[at : at + len(form)]) for form, _ in self._text)
                if text[end : end + 1].isalnum():  # other text that only starts alike
                    at = end
                else:
                    text, at = text[:at] + placeholder + text[end:], at + len(placeholder)
        return text

    def may_be_spelled(self, text: str, *, cut: bool) -> bool:
        """False if no unescaping of the text as JSON, and no joining of its parts in order, can give a secret.

        Neither adds a letter or digit nor moves one. With `cut`, a secret's start counts, as in `scrub_excerpt`.
        """
        sought = self._plain_starts if cut else self._plain_forms
        return any(_is_in_order(letters, text) for letters in sought) or bool(_ESCAPED_PLAIN.search(text))

    def scrub_data(self, value: Any) -> Any:
        """JSON-like data with its keys and values scrubbed. The argument is not changed."""
        if not self._text:
            return value
        if isinstance(value, str):
            return self.scrub(value)
        if isinstance(value, dict):
            return {self.scrub_data(key): self.scrub_data(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.scrub_data(item) for item in value]
        if isinstance(value, bytes | bytearray):
            return self.scrub_bytes(bytes(value))
        if type(value) is int and 10 ** (SHORTEST - 1) <= value < 10**300:
            return self._whole.get(str(value), value)
        return value

    def scrub_settings(self, value: Any) -> Any:
        """As `scrub_data`, for a target's settings: a setting that is a secret goes however short it is."""
        if isinstance(value, dict):
            return {key: self.scrub_settings(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.scrub_settings(item) for item in value]
        if not isinstance(value, str):
            return self.scrub_data(value)
        hidden = re.sub(r"(://[^/:@\s]*:)[^/\s]+@", r"\1[secret password]@", value)
        return self._whole.get(value.strip()) or (self.scrub_url if "://" in hidden else self.scrub)(hidden)

    def overlaps(self, text: str) -> bool:
        """Whether scrubbing could hide this text: it holds a secret or is part of one, in any case or spacing."""
        letters = _letters(text)
        secrets = filter(None, map(_letters, self._values))
        return self.scrub(text) != text or (bool(letters) and any(letters in s or s in letters for s in secrets))
