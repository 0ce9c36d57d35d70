"""The settings of each type of target and collector."""

from typing import Annotated

from pydantic import Discriminator, Tag

from redledger.spec.base import by_type
from redledger.spec.targets.chat import AnthropicTarget, OpenAITarget
from redledger.spec.targets.function import PythonTarget
from redledger.spec.targets.http import HttpTarget

ChatModel = Annotated[
    Annotated[OpenAITarget, Tag("openai")] | Annotated[AnthropicTarget, Tag("anthropic")],
    Discriminator(by_type("openai")),
]
Target = Annotated[
    Annotated[OpenAITarget, Tag("openai")]
    | Annotated[AnthropicTarget, Tag("anthropic")]
    | Annotated[HttpTarget, Tag("http")]
    | Annotated[PythonTarget, Tag("python")],
    Discriminator(
        by_type(),
        custom_error_type="unknown_target",
        custom_error_message="`type` must be one of openai, anthropic, http, python",
    ),
]
