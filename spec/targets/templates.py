"""`{{ name }}` placeholders, which are replaced once, inside values that are already parsed."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import quote

from redledger.spec.files.names import nearest
from redledger.spec.targets.escaping import Escape, for_value

PLACEHOLDER = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")
Values = Mapping[str, Any]

ATTEMPT = frozenset({"attempt_id", "identity", "session_id"})
CASE = frozenset({"state", "system", "params"})
TURN = frozenset({"prompt", "messages", "files", "file"})
PROPOSAL = frozenset({"proposal", "tool", "arguments"})
BUILT_IN = ATTEMPT | CASE | TURN | PROPOSAL | {"credentials"}
FILE_CONTENT = frozenset({"file", "file.base64", "file.data_url"})
_FILE_PARTS = FILE_CONTENT | {"file.name", "file.media_type"}
_WITH_KEYS = frozenset({"state", "params", "arguments", "credentials", "file"})


def placeholders(template: Any) -> set[str]:
    """The names in a template's values, with their keys, as in `state.documents`."""
    if isinstance(template, str):
        return set(PLACEHOLDER.findall(template))
    if isinstance(template, dict):
        template = list(template.values())
    return set().union(*map(placeholders, template)) if isinstance(template, list) else set()


def roots(names: Collection[str]) -> set[str]:
    return {name.partition(".")[0] for name in names}


def check_names(names: Collection[str], known: Collection[str], place: str) -> None:
    """Raises ValueError for a placeholder that has no value at this place."""
    for name in sorted(names):
        root, dot, _ = name.partition(".")
        if root not in known:
            meant = None if root in BUILT_IN else nearest(root, list(known))
            fix = f"did you mean `{meant}`?" if meant else f"it can use {', '.join(sorted(known))}"
            raise ValueError(f"{place} has no value for `{name[:40]}`; {fix}")
        if (dot and root not in _WITH_KEYS) or (root == "file" and name not in _FILE_PARTS):
            parts = f"use {', '.join(sorted(_FILE_PARTS))}" if root == "file" else f"`{root}` has no parts"
            raise ValueError(f"{place} has no value for `{name[:40]}`; {parts}")


def only_placeholder(template: Any) -> str | None:
    """The name, if the template is one placeholder and nothing else."""
    whole = PLACEHOLDER.fullmatch(template) if isinstance(template, str) else None
    return whole[1] if whole else None


def lookup(name: str, values: Values) -> Any:
    root, dot, key = name.partition(".")
    value = values.get(root)
    return _within(value, key) if dot and value is not None else value


def _within(value: Any, path: str) -> Any:
    """The value at a dotted path. A key can hold dots itself, as a file's name does."""
    if (found := value.get(path)) is not None or not isinstance(value, dict):
        return found
    inner = (key for key, item in value.items() if isinstance(item, dict) and path.startswith(f"{key}."))
    return next((_within(value[key], path[len(key) + 1 :]) for key in inner), None)


def unsent(name: str, value: Any, sent: Collection[str]) -> str | None:
    """The name of a part of the value that none of these placeholders sends."""
    if name in sent:
        return None
    if not isinstance(value, dict) or not (value == {} or any(each.startswith(f"{name}.") for each in sent)):
        return name
    return next(filter(None, (unsent(f"{name}.{key}", item, sent) for key, item in value.items())), None)


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def render(template: Any, values: Values) -> Any:
    """The template filled in. A value that is only a placeholder keeps its type."""
    if isinstance(template, str):
        if name := only_placeholder(template):
            return lookup(name, values)
        return (
            render_text(template, values, for_value(PLACEHOLDER.sub("0", template))) if "{{" in template else template
        )
    if isinstance(template, dict):
        return {key: render(item, values) for key, item in template.items()}
    return [render(item, values) for item in template] if isinstance(template, list) else template


def render_text(template: str, values: Values, escape: Escape) -> str:
    return PLACEHOLDER.sub(lambda found: escape(as_text(lookup(found[1], values)), template[: found.start()]), template)


def render_url(template: str, values: Values) -> str:
    """The URL with its values percent-encoded. Raises LookupError for an empty one in the path: that is another URL."""

    def encoded(found: re.Match[str]) -> str:
        text = as_text(lookup(found[1], values))
        if not text and "?" not in template[: found.start()]:
            raise LookupError(found[1])
        return text.replace(".", "%2E") if text in (".", "..") else quote(text, safe="", errors="surrogatepass")

    return PLACEHOLDER.sub(encoded, template)


def render_headers(templates: Mapping[str, str], values: Values) -> dict[str, str]:
    """The headers by lower-case name, less those that use a value that is not there yet."""
    return {
        name.lower(): as_text(render(template, values))
        for name, template in templates.items()
        if all(lookup(used, values) is not None for used in PLACEHOLDER.findall(template))
    }
