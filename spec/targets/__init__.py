"""The settings of each type of target and collector."""

from typing import Annotated

from pydantic import Discriminator, Tag

from redledger.spec.base import by_type
from redledger.spec.registry import Registered
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.chat import AnthropicTarget, OpenAITarget

ChatModel = Annotated[
    Annotated[OpenAITarget, Tag("openai")] | Annotated[AnthropicTarget, Tag("anthropic")],
    Discriminator(by_type("openai")),
]
TargetSettings = Annotated[BaseTarget, Registered("target", by_type(), "`type` must be one of {names}")]
