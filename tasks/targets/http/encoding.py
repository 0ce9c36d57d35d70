"""A described request as a URL, headers and bytes."""

import base64
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import urlencode, urljoin

import httpx

from redledger.spec.inputs import File
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.escaping import FORM, for_media_type, verbatim
from redledger.spec.targets.http import HttpTarget
from redledger.spec.targets.requests import Request, handshake_url, origin_of, same_origin
from redledger.spec.targets.templates import (
    Values,
    as_text,
    only_placeholder,
    render,
    render_headers,
    render_text,
    render_url,
)
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.targets.attachments import content
from redledger.tasks.transport import encode_json

UPLOADS = "_uploads"
"""The key of the values that lists the turn's files."""


class Upload:
    """The value of `{{ file }}`."""

    def __init__(self, file: File) -> None:
        self.name, self.media_type, self.content = file.name, file.media_type, content(file)

    @cached_property
    def base64(self) -> str:
        return base64.b64encode(self.content).decode()

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"

    def get(self, part: str) -> Any:
        return getattr(self, part)


def filled_url(template: str, values: Values) -> str:
    try:
        return render_url(template, values)
    except LookupError as missing:
        raise Fault(
            Gap.CLIENT_ERROR, f"the request was not sent: `{missing.args[0]}` has no value for its URL"
        ) from None


def linked_url(link: str, base: str) -> str:
    """A link from a reply, which may not lead the credentials to another origin."""
    try:
        url = urljoin(base, link)
        if origin_of(url) == origin_of(base):
            return url
    except ValueError:
        pass
    raise Fault(Gap.REDIRECTED, "a link in the reply leads to another host or port, and was not followed")


def inherited_headers(target: BaseTarget, url: str, values: Values, *, is_main: bool = False) -> dict[str, str]:
    """The target's and the identity's headers, for a request to the target's own origin."""
    if not isinstance(target, HttpTarget) or not same_origin(url, target.url):
        return {}
    identity = target.identities.get(values["identity"])
    if identity:
        values = {**values, "credentials": identity.credentials}
    headers = render_headers(target.headers | identity.headers if identity else target.headers, values)
    if not is_main:
        # These describe the main request's body and reply.
        headers.pop("content-type", None)
        headers.pop("accept", None)
    return headers


def encode(target: HttpTarget, request: Request, values: Values) -> tuple[str, dict[str, str], bytes]:
    """The URL, headers and body of one of the target's requests."""
    if link := only_placeholder(request.url):
        url = linked_url(as_text(values.get(link)), handshake_url(filled_url(target.url, values)))
    else:
        url = filled_url(request.url, values)
    headers = inherited_headers(target, request.url, values, is_main=request is target)
    if request is not target:
        headers |= render_headers(request.headers, values)
    return url, headers, _body(request, values, headers, is_message=request is target and target.is_socket)


def _body(request: Request, values: Values, headers: dict[str, str], *, is_message: bool) -> bytes:
    if request.multipart is not None:
        encoded = httpx.Request("POST", "/", files=list(_parts(request.multipart, values)))
        headers["content-type"] = encoded.headers.get("content-type", "multipart/form-data")
        return encoded.read()
    declared = headers.get("content-type", "text/plain" if is_message else "json").lower()
    form = request.body if isinstance(request.body, dict) and declared.startswith(FORM) else request.form
    if form is not None:
        headers.setdefault("content-type", FORM)
        fields = [(name, text) for name, value in form.items() for text in _texts(render(value, values))]
        return urlencode(fields, errors="surrogatepass").encode()
    if request.body is None:
        return b""
    if isinstance(request.body, str) and "json" not in declared and not only_placeholder(request.body):
        return _utf8(render_text(request.body, values, for_media_type(declared) or verbatim))
    body = render(request.body, values)
    if isinstance(body, Upload):
        headers.setdefault("content-type", body.media_type)
        return body.content
    return _utf8(body) if isinstance(body, str) and "json" not in declared else encode_json(body)


def _texts(value: Any) -> list[str]:
    """A form field's values: none for null, and one for each item of a list of texts."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return value
    return [] if value is None else [as_text(value)]


def _parts(fields: dict[str, Any], values: Values) -> Iterator[tuple[str, tuple[str | None, bytes, str | None]]]:
    """Each part's field, file name, content and media type, in the order written."""
    for name, template in fields.items():
        if only_placeholder(template) in ("file", "files") and UPLOADS in values:
            for file in values[UPLOADS]:
                yield name, (file.name, file.content, " ".join(file.media_type.split()))
        else:
            yield from ((name, (None, _utf8(text), None)) for text in _texts(render(template, values)))


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
