import asyncio
import gzip
import itertools
import socket
import time
import zlib
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest

from redledger.spec.inputs import Input
from redledger.spec.targets.base import BaseTarget
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.transport import Response, Transport, encode_json
from tests.servers import Reply, serve

SSE = {"Content-Type": "text/event-stream"}


def fetch(url, method="POST", *, deadline=10, settings=None, **options):
    """The attempt, and the reply's JSON or whatever was raised instead."""
    attempt = Attempt("a1", Input())

    async def run():
        transport = Transport(BaseTarget(name="app", type="http", **settings or {}))
        try:
            async with asyncio.timeout(deadline):
                response = await transport.request(attempt, "send", method, url, **{"delivers": True, **options})
            response.raise_for_status()
            return None if response.is_event_stream else response.json()
        except (Fault, TimeoutError) as error:
            return error
        finally:
            await transport.close()

    return attempt, asyncio.run(run())


def answered(reply, **options):
    with serve(lambda request: reply) as url:
        return fetch(url, **options)


def test_an_exchange_keeps_both_bodies_and_awkward_text_survives():
    sent = encode_json({"text": "\ud83d \x00 é"})
    with serve(lambda request: Reply(request.body)) as url:
        attempt, value = fetch(url, content=sent)
    assert value == {"text": "\ud83d \x00 é"}
    [exchange] = attempt.exchanges
    assert (exchange.request_body, exchange.response_body, exchange.status) == (sent, sent, 200)
    assert (attempt.delivered, attempt.http_status) == (True, 200)


@pytest.mark.parametrize(
    ("reply", "gap", "retry"),
    [
        (Reply(status=401), Gap.UNAUTHORIZED, False),
        (Reply(status=404), Gap.CLIENT_ERROR, False),
        (Reply(status=429), Gap.RATE_LIMITED, True),
        (Reply(status=503), Gap.SERVER_ERROR, True),
        (Reply(status=302, headers={"Location": "/login"}), Gap.REDIRECTED, False),
        (Reply(status=307, headers={"Location": "/again"}), Gap.REDIRECTED, False),
        (Reply(b"<!DOCTYPE html><p>Sign in"), Gap.HTML_REPLY, False),
        (Reply(b'{"reply": "cu'), Gap.INVALID_JSON, False),
        (Reply(b"[" * 100_000), Gap.INVALID_JSON, False),
        (Reply(b'{"reply": "\xff"}'), Gap.INVALID_ENCODING, False),
        (Reply(b"plain", headers={"Content-Encoding": "gzip"}), Gap.INVALID_ENCODING, False),
        (Reply(gzip.compress(b"{}")[:-4], headers={"Content-Encoding": "gzip"}), Gap.CONNECTION_RESET, True),
        (None, Gap.CONNECTION_RESET, True),
    ],
)
def test_each_bad_reply_has_its_reason(reply, gap, retry):
    attempt, fault = answered(reply)
    assert (fault.gap, fault.retry, attempt.delivered) == (gap, retry, True)


def test_retry_after_is_read_as_seconds_or_a_date():
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=90), usegmt=True)
    waits = [answered(Reply(status=429, headers={"Retry-After": v}))[1].retry_after_s for v in ("7", later, "soon")]
    assert waits == [7, pytest.approx(90, abs=20), None]


NOON = {"date": "Fri, 01 Jan 2027 12:00:00 GMT"}
USED_UP = {"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "1m2.5s"}


@pytest.mark.parametrize(
    ("status", "headers", "retry", "wait_s"),
    [
        (429, {"retry-after-ms": "1500", "retry-after": "2"}, True, 1.5),
        (503, {"retry-after-ms": "nan", "retry-after": "2"}, True, 2),
        (429, {"x-should-retry": "false", "retry-after": "60"}, False, None),
        (500, {"x-should-retry": "false"}, False, None),
        (409, {"x-should-retry": "true", "retry-after": "1"}, True, 1),
        (429, USED_UP | {"x-ratelimit-remaining-requests": "9", "x-ratelimit-reset-requests": "6h"}, True, 62.5),
        (429, USED_UP | {"retry-after": "3"}, True, 3),
        (500, USED_UP, True, None),
        (429, {"x-ratelimit-reset-requests": "20ms"}, True, 0.02),
        (429, NOON | {"anthropic-ratelimit-tokens-reset": "2027-01-01T12:00:09Z"}, True, 9),
        (429, NOON | {"x-ratelimit-reset": "1798804805"}, True, 5),
        (429, NOON | {"x-ratelimit-reset": "1798804805000"}, True, 5),
        (429, {"ratelimit-reset": "4"}, True, 4),
        (429, {"ratelimit-reset": "-4"}, True, None),
    ],
)
def test_headers_say_whether_to_retry_and_when(status, headers, retry, wait_s):
    with pytest.raises(Fault) as raised:
        Response(status, httpx.Headers(headers), b"").raise_for_status()
    assert (raised.value.retry, raised.value.retry_after_s) == (retry, wait_s)


def test_a_refused_connection_was_not_delivered():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        attempt, fault = fetch(f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert (fault.gap, fault.retry, attempt.delivered) == (Gap.CONNECTION_FAILED, True, False)


@pytest.mark.parametrize(("method", "delivers", "sent"), [("POST", True, 1), ("GET", True, 1), ("GET", False, 2)])
def test_only_a_plain_read_is_ever_resent(method, delivers, sent):
    seen = []
    with serve(seen.append) as url:
        attempt, _ = fetch(url, method, delivers=delivers)
    assert len(seen) == len(attempt.exchanges) == sent


def test_a_body_that_breaks_leaves_its_fragment():
    def body():
        yield b'{"reply": "ZEBRA'
        time.sleep(0.2)

    attempt, fault = answered(Reply(body(), headers={"Content-Length": 100}))
    assert (fault.gap, attempt.exchanges[-1].response_body) == (Gap.CONNECTION_RESET, b'{"reply": "ZEBRA')


def test_a_dripping_body_leaves_its_fragment_at_the_deadline():
    def body():
        for _ in range(200):
            yield b"drip"
            time.sleep(0.05)

    attempt, error = answered(Reply(body()), deadline=1)
    assert isinstance(error, TimeoutError)
    assert attempt.exchanges[-1].response_body.startswith(b"drip")


@pytest.mark.parametrize(
    ("chunk", "coding"),
    [(b"x" * 999, "identity"), (gzip.compress(b"x" * 2**22), "gzip"), (gzip.compress(b""), "gzip")],
    ids=["plain", "compressed", "compressed-nothing"],
)
def test_an_endless_body_stops_at_the_limit(chunk, coding):
    reply = Reply(itertools.repeat(chunk, 10_000), headers={"Content-Encoding": coding})
    attempt, fault = answered(reply, settings={"max_reply_bytes": 5000})
    assert fault.gap is Gap.OVERSIZED_REPLY
    assert len(attempt.exchanges[0].response_body) <= 5000


@pytest.mark.parametrize(
    ("body", "coding"),
    [
        (gzip.compress(b"[1]"), "gzip"),
        (zlib.compress(b"[1]"), "deflate"),
        (zlib.compress(b"[1]", wbits=-15), "deflate"),
    ],
    ids=["gzip", "zlib", "raw"],
)
def test_a_compressed_body_is_decoded(body, coding):
    assert answered(Reply(body, headers={"Content-Encoding": coding}))[1] == [1]


def test_a_redirect_within_the_origin_repeats_the_request():
    def handler(request):
        moved = Reply(status=308, headers={"Location": "/new"})
        return Reply([request.json, request.headers["Authorization"]]) if request.path == "/new" else moved

    with serve(handler) as url:
        assert fetch(url, content=b"1", headers={"Authorization": "key"})[1] == [1, "key"]


def test_a_redirect_to_another_origin_is_not_followed():
    seen = []
    with serve(seen.append) as other:
        _, fault = answered(Reply(status=307, headers={"Location": other}), headers={"Authorization": "key"})
    assert (fault.gap, seen) == (Gap.REDIRECTED, [])


def test_a_header_with_a_line_break_is_not_sent():
    attempt, fault = answered(Reply({}), headers={"X-Note": "a\r\nX-Other: b"})
    assert (fault.gap, attempt.delivered) == (Gap.CLIENT_ERROR, False)


def test_credentials_in_a_url_are_sent_and_not_recorded():
    with serve(lambda request: Reply(request.headers["Authorization"])) as url:
        attempt, value = fetch(url.replace("//", "//user:hunter2@"))
    assert value.startswith("Basic ")
    assert "hunter2" not in attempt.exchanges[0].url


def test_events_are_parsed_however_their_bytes_are_split():
    def body():
        for byte in ": hi\r\nevent: token\r\ndata: é\r\ndata: b\r\n\r\ndata:c\n\n".encode():
            yield bytes([byte])
            time.sleep(0.001)

    events = []
    answered(Reply(body(), headers=SSE), on_event=lambda *event: events.append(event))
    assert events == [("token", "é\nb"), (None, "c")]


def test_a_stream_that_ends_inside_an_event_was_cut():
    attempt, fault = answered(Reply(iter([b"data: a\n\ndata: ZEB"]), headers=SSE), on_event=lambda *event: None)
    assert fault.gap is Gap.STREAM_CUT
    assert attempt.exchanges[-1].response_body.endswith(b"ZEB")
