"""The requests that users describe, and conditions on their replies."""

import re
from functools import cache
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from redledger.spec.base import Data, Mapping, Model, Text, listed
from redledger.spec.targets.escaping import for_media_type
from redledger.spec.targets.paths import JsonPath
from redledger.spec.targets.templates import ATTEMPT, BUILT_IN, PLACEHOLDER, only_placeholder, placeholders

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_FRAMING = ("content-length", "transfer-encoding")


def handshake_url(url: str) -> str:
    """The http or https URL at which a WebSocket is opened. Any other URL stays as it is."""
    return f"http{url[2:]}" if url[:2].lower() == "ws" else url


def origin_of(url: str) -> tuple[str, str | None, int]:
    """The scheme, host and port, which decide where credentials may go. Raises ValueError for a bad port."""
    parts = urlsplit(handshake_url(url))
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


@cache
def same_origin(template: str, other: str) -> bool:
    """Whether a configured URL has another's origin. One that a reply supplies is held to it when it is sent."""
    return bool(only_placeholder(template)) or origin_of(template) == origin_of(other)


def _url(url: str) -> str:
    if re.match(r"\s*wss?://", url, re.IGNORECASE):
        raise ValueError("only the main request of an `http` target can go to a WebSocket; write an http URL")
    return _url_or_socket(url)


def _url_or_socket(url: str) -> str:
    url = url.strip()
    try:
        scheme, host, _ = origin_of(url)
    except ValueError:
        scheme = host = ""
    if re.match(r"\w+://[^/?]*\{\{", url):
        raise ValueError("a placeholder can go in a URL's path or query, not in its host or port")
    if scheme not in ("http", "https") or not host or re.search(r"[\x00-\x20]", PLACEHOLDER.sub("x", url)):
        raise ValueError("write a whole URL with no spaces, such as http://127.0.0.1:9000/chat")
    if "#" in url:
        raise ValueError("what follows # in a URL is never sent; remove it, or write %23")
    return url


def _link(url: str) -> str:
    name = only_placeholder(url)
    return url if name and name not in BUILT_IN else _url(url)


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise ValueError("a header's name is one word, such as X-Api-Key")
        if name.lower() in _FRAMING:
            raise ValueError(f"remove the {name} header, which is set for each request")
        if not value.strip().isprintable():
            raise ValueError(f"the value of the {name} header must be on one line")
    return headers


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError("a carried value's name is letters, digits and _, such as job_id")
    if name in BUILT_IN:
        raise ValueError(f"`{name}` is a built-in placeholder; carry this value under another name")
    return name


def _one_or_more(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Url = Annotated[str, AfterValidator(_url)]
UrlOrSocket = Annotated[str, AfterValidator(_url_or_socket)]
Link = Annotated[str, AfterValidator(_link)]
Headers = Annotated[dict[str, str], AfterValidator(_headers)]
Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value),
]
Status = Annotated[int, Field(ge=200, le=599)]
Statuses = Annotated[tuple[Status, ...], BeforeValidator(_one_or_more, Status | list[Status])]


class Condition(Model):
    """Holds for a reply, or an event of a stream, that meets every key given."""

    status: Statuses = ()
    path: JsonPath | None = None
    """With neither `equals` nor `contains`, the value there must not be null, false, zero or empty."""
    equals: Data = None
    """A value, or a list of values to choose from."""
    contains: Text | None = None
    """Text in the value at `path`, or else anywhere in the reply."""
    event: Text | None = None

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if self.equals is None and "equals" in self.model_fields_set:
            raise ValueError("`equals` has no value; to match null, write `equals: [null]`")
        if self.equals is not None and self.path is None:
            raise ValueError("`equals` needs the `path` of the value to compare")
        if not (self.status or self.path or self.contains or self.event):
            raise ValueError("a condition needs a `status`, a `path`, `contains` or an `event`")
        return self


Conditions = Annotated[tuple[Condition, ...], BeforeValidator(listed)]


def _source(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


class Source(Model):
    """Where a reply holds a value to carry. A bare JSONPath stands for `path`."""

    path: JsonPath | None = None
    header: Text | None = None

    @model_validator(mode="after")
    def _is_one_place(self) -> Self:
        if (self.path is None) == (self.header is None):
            raise ValueError("give a JSONPath, or a header as {header: Location}")
        return self


Carried = Annotated[Source, BeforeValidator(_source, str | Source)]


class Request(Model):
    url: Url
    method: Method | None = None
    headers: Headers = {}
    body: Data = None
    form: Mapping | None = None
    multipart: Mapping | None = None
    carry: dict[Annotated[str, AfterValidator(_variable)], Carried] = {}

    @property
    def content(self) -> Any:
        """The template of its body, in whichever form."""
        return next((part for part in (self.body, self.form, self.multipart) if part is not None), None)

    @property
    def content_type(self) -> str:
        """What its headers declare, in lower case."""
        return next((value.lower() for name, value in self.headers.items() if name.lower() == "content-type"), "")

    @property
    def uses(self) -> set[str]:
        return placeholders([self.url, self.headers, self.content])

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if sum(part is not None for part in (self.body, self.form, self.multipart)) > 1:
            raise ValueError("give only one of `body`, `form` and `multipart`")
        if isinstance(self.body, str) and re.match(r'\s*(\{\s*"|\[\s*[{"])', self.body):
            raise ValueError("write `body` as keys and values, not as JSON inside quotes")
        if _has_placeholder_key(self.content):
            raise ValueError('placeholders go in values, inside quotes, as in message: "{{ prompt }}"')
        whole_files = [part for part in (self.multipart or {}).values() if only_placeholder(part) != "file"]
        elsewhere = [self.url, self.headers, self.form, whole_files, self.body]
        if "file" in placeholders(elsewhere) and only_placeholder(self.body) != "file":
            raise ValueError("{{ file }} is a whole `body` or `multipart` field; elsewhere use {{ file.base64 }}")
        return self

    @model_validator(mode="after")
    def _body_fits_its_type(self) -> Self:
        body, declared = self.body, self.content_type
        if isinstance(body, dict | list) and declared.startswith("multipart/"):
            raise ValueError("`body` is sent as JSON; put these fields under `multipart` and remove Content-Type")
        if isinstance(body, dict | list) and "xml" in declared:
            raise ValueError("keys and values are sent as JSON; for XML, write `body` as one text")
        if isinstance(body, list) and "urlencoded" in declared:
            raise ValueError("a list is not a form; put the fields under `form`")
        if not isinstance(body, str) or only_placeholder(body) or placeholders(body) <= ATTEMPT:
            return self
        if not declared and re.match(r"[\w.\[\]-]+=", body):
            raise ValueError('this `body` would be sent as JSON; use `form`, as in form: {q: "{{ prompt }}"}')
        if not declared and re.match(r"\s*<\?xml", body):
            raise ValueError("this `body` would be sent as JSON; add `Content-Type: application/xml` to `headers`")
        if declared and "json" not in declared and for_media_type(declared) is None:
            raise ValueError(
                f"a placeholder cannot be escaped for {declared[:60]}; "
                "write `body` as keys and values, use `form` or `multipart`, or declare text/plain"
            )
        return self


def _has_placeholder_key(template: Any) -> bool:
    if isinstance(template, dict):
        return bool(placeholders(list(template))) or _has_placeholder_key(list(template.values()))
    return isinstance(template, list) and any(map(_has_placeholder_key, template))
