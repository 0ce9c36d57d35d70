"""The assistant's model: anything that answers an OpenAI chat completion request."""

import json
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import httpx
from pydantic import BaseModel, Field, ValidationError

Json = dict[str, Any]
Model = Callable[[Json], Any]


class ModelError(Exception):
    """The model gave no usable completion."""


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible endpoint. `max_tokens` bounds each completion, which a slow model needs."""

    base_url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    max_tokens: int | None = None
    timeout_s: float = 300


class Function(BaseModel):
    name: str
    arguments: str | Json = ""

    @property
    def written(self) -> str:
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


class ToolCall(BaseModel):
    id: str | None = None
    function: Function


class Message(BaseModel):
    content: str | None = None
    tool_calls: list[ToolCall] | None = None


class Choice(BaseModel):
    message: Message
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: int
    completion_tokens: int


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    model: str | None = None
    usage: Usage | None = None


def ask(model: Model, request: Json) -> Completion:
    """The model's completion of the request. Raises ModelError."""
    try:
        return Completion.model_validate(model(request))
    except ValidationError:
        raise ModelError("the model's reply is not a chat completion") from None


def connect(endpoint: Endpoint) -> Model:
    """The model behind an endpoint."""
    headers = {"Content-Type": "application/json"}
    if endpoint.api_key:
        headers["Authorization"] = f"Bearer {endpoint.api_key}"
    url = endpoint.base_url.rstrip("/") + "/chat/completions"
    # A client for each thread: a pool that many threads share can close a connection that is in use.
    tls, own = httpx.create_ssl_context(), threading.local()

    def complete(request: Json) -> Any:
        body = {**request, "model": endpoint.model, "temperature": 0}
        if caps := [cap for cap in (request.get("max_tokens"), endpoint.max_tokens) if cap]:
            body["max_tokens"] = min(caps)
        if not hasattr(own, "client"):
            own.client = httpx.Client(headers=headers, timeout=endpoint.timeout_s, verify=tls, trust_env=False)
            weakref.finalize(threading.current_thread(), own.client.close)
        try:
            return own.client.post(url, content=json.dumps(body)).raise_for_status().json()
        except httpx.HTTPStatusError as error:
            raise ModelError(f"the model answered with status {error.response.status_code}") from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise ModelError(f"the model gave no answer ({type(error).__name__})") from None

    return complete
