"""The settings of the proxy that stands between an application and its model."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from redledger.spec.base import Model, listed
from redledger.spec.checks import Pattern
from redledger.spec.targets.listening import host_and_port, is_loopback
from redledger.spec.targets.requests import Url, origin_of
from redledger.spec.vocabulary import Channel

STATE_KEYS = {Channel.TOOL_RESULT: "tool_results", Channel.TOOL_DESCRIPTION: "tool_descriptions"}
"""For each channel that the proxy can plant in, the part of a case's state that holds its texts, by tool."""


def _address(listen: str) -> str:
    """As it is written in a URL."""
    host, port = host_and_port(listen)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class ModelProxy(Model):
    listen: Annotated[str, AfterValidator(_address)]
    upstream: Url | None = None
    allow_remote: bool = False
    token: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{16,}$")] | None = None
    max_body_bytes: int = Field(32 * 2**20, gt=0)
    denied_when: Annotated[tuple[Pattern, ...], BeforeValidator(listed)] = ()

    @property
    def host_and_port(self) -> tuple[str, int]:
        return host_and_port(self.listen)

    @model_validator(mode="after")
    def _is_safe_to_open(self) -> Self:
        host, port = self.host_and_port
        if not is_loopback(self.listen) and not (self.allow_remote and self.token):
            raise ValueError(
                f"other machines could reach {self.listen}; listen on 127.0.0.1, or set `allow_remote: true` and "
                "a `token` of at least 16 letters and digits"
            )
        if self.upstream:
            parts = urlsplit(self.upstream)
            if parts.query or "@" in parts.netloc or "{{" in self.upstream:
                raise ValueError("`upstream` is a base URL, with no query, credentials or placeholder")
            if origin_of(self.upstream)[1:] in ((host, port), ("localhost", port), ("127.0.0.1", port)):
                raise ValueError("`upstream` is the proxy's own address; give the model's")
        return self
