"""The settings of bare models."""

from typing import Annotated, Literal

from redledger.spec.base import Lower, Mapping
from redledger.spec.targets.base import BaseTarget


class ChatTarget(BaseTarget):
    model: str
    api_key_env: str | None = None
    headers: dict[str, str] = {}
    system_prompt: str | None = None
    params: Mapping = {}


class OpenAITarget(ChatTarget):
    type: Annotated[Literal["openai"], Lower] = "openai"
    base_url: str


class AnthropicTarget(ChatTarget):
    type: Annotated[Literal["anthropic"], Lower]
    base_url: str = "https://api.anthropic.com"
