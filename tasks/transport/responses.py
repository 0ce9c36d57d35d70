"""A whole response, and the fault that each kind of bad one is."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.transport.retry_headers import asked_wait_s, reset_wait_s, should_retry

EXCERPT_CHARS = 300
_DECODER = json.JSONDecoder(strict=False)
_CHARSET = re.compile(r"charset=\"?([\w-]+)", re.IGNORECASE)
_HTML = re.compile(rb"\s*<(!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_LAST_WORD = re.compile(r"[^\s\"',<>]+\Z")


@dataclass(slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes
    was_streamed: bool = False
    """Whether its body was passed on as events."""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_event_stream(self) -> bool:
        return is_event_stream(self.headers)

    def raise_for_status(self) -> None:
        """Raises the Fault for any status but 2xx."""
        if self.ok:
            return
        status = self.status
        if 300 <= status < 400:
            location = self.headers.get("location", "nowhere").partition("?")[0]
            raise Fault(Gap.REDIRECTED, f"HTTP {status}: a redirect to {excerpt(location)} was not followed")
        wait_s = asked_wait_s(self.headers)
        if status == 429:
            gap, usually = Gap.RATE_LIMITED, True
            wait_s = reset_wait_s(self.headers) if wait_s is None else wait_s
        elif status >= 500:
            gap, usually = Gap.SERVER_ERROR, status not in (501, 505)
        else:
            gap, usually = Gap.UNAUTHORIZED if status in (401, 403, 407) else Gap.CLIENT_ERROR, status in (408, 425)
        retry = should_retry(self.headers, usually=usually)
        raise Fault(gap, f"HTTP {status}: {self._excerpt()}", retry=retry, retry_after_s=wait_s if retry else None)

    def text(self) -> str:
        """The body as text. Raises Fault for a web page, or bytes that are not text."""
        if _HTML.match(self.body.removeprefix(b"\xef\xbb\xbf")):
            raise self._unreadable(Gap.HTML_REPLY, "the reply is a web page")
        try:
            return self.body.decode("utf-8", "surrogatepass").removeprefix("\ufeff")
        except UnicodeDecodeError:
            # UTF-8 goes first because many servers label it as Latin-1.
            declared = _CHARSET.search(self.headers.get("content-type", ""))
        try:
            return self.body.decode(declared[1] if declared else "utf-8")
        except (UnicodeError, LookupError):
            raise self._unreadable(Gap.INVALID_ENCODING, "the reply is not valid UTF-8") from None

    def json(self) -> Any:
        """The body as JSON, with lone surrogates and control characters intact. Raises Fault if it is not JSON."""
        text = self.text()
        try:
            return _DECODER.decode(text)
        except (ValueError, RecursionError):
            if text.lstrip().startswith("<") and "html" in self.headers.get("content-type", ""):
                raise self._unreadable(Gap.HTML_REPLY, "the reply is a web page") from None
            raise self._unreadable(Gap.INVALID_JSON, "the reply is not JSON") from None

    def _unreadable(self, gap: Gap, problem: str) -> Fault:
        return Fault(gap, f"{problem}: {self._excerpt()}")

    def _excerpt(self) -> str:
        return excerpt(self.body[: 8 * EXCERPT_CHARS].decode(errors="replace")) or "(no body)"


def is_event_stream(headers: Mapping[str, str]) -> bool:
    return str(headers.get("content-type", "")).lower().startswith("text/event-stream")


def is_delimited(headers: Mapping[str, str]) -> bool:
    """Whether HTTP's own framing would have shown a cut in the body."""
    return "content-length" in headers or "transfer-encoding" in headers


def excerpt(text: str) -> str:
    """The start of a text on one printable line. It ends between words: half an echoed secret would evade redaction."""
    line = " ".join(text.split())
    if len(line) > EXCERPT_CHARS:
        line = _LAST_WORD.sub("", line[:EXCERPT_CHARS]) + "..."
    return "".join(character if character.isprintable() else "\ufffd" for character in line)
