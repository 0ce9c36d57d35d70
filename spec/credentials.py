"""Which of a target's settings are secrets."""

import base64
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from redledger.spec.files.locations import Loc
from redledger.spec.secrets import SHORTEST, is_sensitive

Named = tuple[str, str]

_PUBLIC = frozenset({"declared", "system_prompt", "params", "health_prompt", "sandbox"})
_SENT = frozenset(
    {"headers", "body", "form", "multipart", "credentials", "identities", "options", "oauth", "command", "env"}
)
_URL = re.compile(r"(?P<scheme>[\w+.-]+)://(?:(?P<user>[^/?#]*)@)?[^/?#]*(?P<rest>.*)", re.DOTALL)
_LIKE_A_TOKEN = re.compile(r"(?=[\w~-]*\d)(?=[\w~-]*[A-Za-z])[\w~-]{20,}")


class Use(NamedTuple):
    """An environment variable, and where its value lies in a setting."""

    name: str
    start: int
    end: int


def secrets_in(loc: Loc, text: str, uses: list[Use]) -> Iterator[Named]:
    """The secrets of the setting at `loc` within a target, once its variables are expanded."""
    keys = [part for part in loc if isinstance(part, str)]
    if not keys or keys[0] in _PUBLIC or "control" in keys or keys[-1] in ("model", "api_key_env"):
        return
    sent = not _SENT.isdisjoint(keys) or keys == ["model_proxy", "token"]
    # A user's name among the credentials is no secret, and a check may have to find it in a row.
    generated = "credentials" in keys and bool(_LIKE_A_TOKEN.search(text))
    sensitive = sent and (is_sensitive(keys[-1]) or generated)
    if url := _URL.fullmatch(text):
        yield from _in_url(url, uses)
    if sensitive or (not url and (sent or is_sensitive(keys[-1]))):
        yield from ((use.name, text[use.start : use.end]) for use in uses)
    if sensitive and "{{" not in text and not text.startswith(("$.", "$[")):
        yield from _in_credential(keys[-1], text)


def _in_url(url: re.Match[str], uses: list[Use]) -> Iterator[Named]:
    if url["scheme"].startswith(("sqlite", "duckdb", "file")):
        return
    for use in uses:
        value = url.string[use.start : use.end]
        if use.start >= url.start("rest") or url.start("user") <= use.start < url.end("user"):
            yield from ((use.name, value), (use.name, unquote(value)))
        elif use.end > url.start("rest"):
            # The variable holds the address too. Of its path and query, only what looks generated is secret.
            yield from ((use.name, token) for token in _LIKE_A_TOKEN.findall(url.string[url.start("rest") : use.end]))
    user, colon, password = (url["user"] or "").partition(":")
    if password and "{{" not in password:
        yield from (("password", password), ("password", unquote(password)))
        yield "password", f"{unquote(user)}:{unquote(password)}"  # as Basic authentication sends it
    elif not colon and url["scheme"].startswith("http") and "{{" not in user:
        yield "user", user
    for key, value in re.findall(r"[?&;]([^=&;#]+)=([^&;#]+)", url["rest"]):
        if (is_sensitive(key) or key == "code") and "{{" not in value:
            yield from ((key, value), (key, unquote_plus(value)))
            if len(value) < SHORTEST:
                yield key, f"{key}={value}"


def _in_credential(key: str, text: str) -> Iterator[Named]:
    scheme, _, token = text.strip().partition(" ")
    if key.lower() == "cookie":
        yield from ((key, pair.partition("=")[2]) for pair in text.split(";"))
    elif token and (key.lower().endswith("authorization") or scheme.lower() in ("bearer", "basic", "token")):
        yield key, token
        if scheme.lower() == "basic":
            try:
                yield key, base64.b64decode(token).decode().partition(":")[2]
            except ValueError:
                return
        if len(token) >= SHORTEST:
            return
    yield key, text
