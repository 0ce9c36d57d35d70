"""A request's address and headers, checked and built once for all the requests that share them."""

from collections.abc import ItemsView
from functools import lru_cache

import httpx

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault

_DEFAULT_HEADERS = {"user-agent": "redledger", "accept": "*/*", "accept-encoding": "gzip, deflate"}


class Address:
    def __init__(self, url: httpx.URL) -> None:
        self.url, self.origin = url, (url.scheme, url.host, url.port)
        self.shown = str(url.copy_with(userinfo=b"") if url.userinfo else url)
        """With no user or password."""


@lru_cache(maxsize=256)
def address_of(url: str) -> Address:
    """Raises Fault for a URL that no request can be sent to."""
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 65_536:
            return Address(parsed)
    except (httpx.InvalidURL, ValueError):
        pass
    raise Fault(Gap.CLIENT_ERROR, "the request was not sent: its URL is too long, or is not an http or https URL")


class _SharedHeaders(httpx.Headers):
    """They never change, so they need not be decoded for each request."""

    def __init__(self, fields: dict[str, str]) -> None:
        super().__init__(fields, encoding="utf-8")
        self._fields = fields

    def items(self) -> ItemsView[str, str]:
        return self._fields.items()


@lru_cache(maxsize=16)
def headers_of(given: tuple[tuple[str, str], ...], has_content: bool) -> httpx.Headers:
    """Ours and the given ones, which the caller must not change. The pool adds the host and the length."""
    fields = dict(_DEFAULT_HEADERS)
    if has_content:
        fields["content-type"] = "application/json"
    for name, value in given:
        text = fields[name.lower()] = value.strip()
        if not text.isprintable():
            raise Fault(Gap.CLIENT_ERROR, f"the request was not sent: its {name} header holds a control character")
    return _SharedHeaders(fields)


class Request(httpx.Request):
    """Takes its parts as they are, where httpx's own would copy and encode each again."""

    def __init__(self, method: str, url: httpx.URL, headers: httpx.Headers, content: bytes) -> None:
        self.method, self.url, self.headers, self.extensions = method.upper(), url, headers, {}
        self.stream, self._whole = httpx.ByteStream(content), content

    @property
    def content(self) -> bytes:
        return self._whole
