"""Escaping a placeholder's text for the format around it, so that the case arrives as it was written."""

import json
import re
from collections.abc import Callable
from functools import cache
from html import escape
from urllib.parse import quote_plus

Escape = Callable[[str, str], str]
"""Takes the text, and the part of the template that comes before it."""

FORM = "application/x-www-form-urlencoded"
_GRAPHQL = re.compile(r'\s*(?:(?:query|mutation|subscription)\b[^{"]*\{\s*[A-Za-z_]|\{\s*[\w:\s]+\()')
_UNESCAPED_QUOTE = re.compile(r'(?<!\\)(?:\\\\)*"')


def verbatim(text: str, _before: str) -> str:
    return text


def _form(text: str, _before: str) -> str:
    return quote_plus(text, errors="surrogatepass")


def _markup(text: str, before: str) -> str:
    if before.rfind("<![CDATA[") > before.rfind("]]>"):
        return text.replace("]]>", "]]]]><![CDATA[>")
    return escape(text).replace("\r", "&#13;")


def _quoted(text: str, before: str) -> str:
    """For JSON and GraphQL, whose strings are alike."""
    if before.count('"""') % 2:
        return text.replace('"""', '\\"""')
    return json.dumps(text, ensure_ascii=False)[1:-1] if len(_UNESCAPED_QUOTE.findall(before)) % 2 else text


@cache
def for_media_type(content_type: str) -> Escape | None:
    """How to escape within a body of text. None for a format whose rules are not known."""
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == FORM:
        return _form
    if media_type.endswith(("xml", "html")):
        return _markup
    if media_type.endswith("graphql"):
        return _quoted
    is_plain = media_type in ("text/plain", "text/markdown", "application/text", "application/octet-stream")
    return verbatim if is_plain or media_type.startswith("multipart/") else None


@cache
def for_value(sample: str) -> Escape:
    """How to escape within a value, which may itself be JSON or GraphQL. `sample` has 0 for each placeholder."""
    if _GRAPHQL.match(sample):
        return _quoted
    try:
        return _quoted if isinstance(json.loads(sample), dict | list) else verbatim
    except (ValueError, RecursionError):
        return verbatim
