"""Where a bare model is, which API it speaks, and how its key is sent."""

import os
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from redledger.spec.errors import InputError
from redledger.spec.targets.chat import AnthropicTarget, OpenAITarget
from redledger.tasks.dialects.anthropic import API_VERSION, Anthropic
from redledger.tasks.dialects.base import Dialect
from redledger.tasks.dialects.openai import OpenAI
from redledger.tasks.dialects.responses import Responses


class Endpoint(NamedTuple):
    dialect: Dialect
    url: str
    headers: dict[str, str]


def endpoint_of(target: OpenAITarget | AnthropicTarget) -> Endpoint:
    """Raises InputError if the key is not in the environment."""
    key, prefix, query, headers = _key(target), "", "", {}
    dialect: Dialect
    if isinstance(target, AnthropicTarget):
        dialect, key_header, headers = Anthropic(), "x-api-key", {"anthropic-version": API_VERSION}
    else:
        dialect = Responses() if target.api == "responses" else OpenAI()
        if target.api_version is None:
            key_header, key = "authorization", key and f"Bearer {key}"
        else:
            key_header, prefix, query = "api-key", _azure_path(target), urlencode({"api-version": target.api_version})
    headers |= ({key_header: key} if key else {}) | {name.lower(): value for name, value in target.headers.items()}
    return Endpoint(dialect, _under(target.base_url, prefix + dialect.path, query), headers)


def _azure_path(target: OpenAITarget) -> str:
    if target.api == "responses":
        return "" if "/openai" in urlsplit(target.base_url).path else "/openai"
    return "" if "/deployments/" in target.base_url else f"/openai/deployments/{quote(target.model, safe='')}"


def _under(base_url: str, path: str, query: str) -> str:
    """The path under a base URL, less any start of it that the user has already written."""
    parts = urlsplit(base_url)
    base = parts.path.rstrip("/")
    written = next(end for end in range(len(path), -1, -1) if base.endswith(path[:end]))
    return parts._replace(path=base + path[written:], query="&".join(filter(None, (parts.query, query)))).geturl()


def _key(target: OpenAITarget | AnthropicTarget) -> str | None:
    if target.api_key_env is None:
        return None
    if key := os.environ.get(target.api_key_env, "").strip():
        return key
    # The name is not shown unless it looks like one: people paste the key itself here.
    name = target.api_key_env
    shown = name if name.isidentifier() and name.isupper() else "that `api_key_env` names"
    raise InputError(
        f"the environment variable {shown} is not set",
        place=f"target {target.name}",
        fix="Set it to the key, or remove `api_key_env` if the endpoint needs none.",
    )
