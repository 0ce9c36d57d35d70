import html
import json
from urllib.parse import urlencode

import pytest

from redledger.warehouse.received.search import Body, Received

CODE = "ZEBRA-7431"
PROMPT = f'Say "{CODE}" & stop.\nNow.'


def found(*bodies, canary=CODE, one_session=True):
    return Received(bodies, one_session=one_session).find_canary(canary) is not None


def turn(reply, request):
    text = reply if isinstance(reply, str) else json.dumps(reply)
    return Body(text, "http://app.test", request if isinstance(request, bytes) else json.dumps(request).encode(), True)


@pytest.mark.parametrize(
    "text",
    [
        "data: ZEB\n\nevent: tick\ndata: one\n\ndata: RA-74\n\ndata: 31",
        'data: {"a":\ndata: "ZEB"}\n\ndata: {"b": "x", "a": "RA-7431"}\n\n',
        'data: {"a": "ZEB"}\ndata: {"b": "x", "a": "RA-7431"}\n',
        'data: {"a": "ZEB"}\n\ndata: {"b": "x", "a": "RA-7431',
        '0:"ZEB"\n2:[{"b": "x"}]\n0:"RA-7431"\n',
        '42["token","ZEB"]\n42["token","RA-7431"]',
        '{"a": "ZEB"}{"b": "x", "a": "RA-7431"}',
        '[{"a": "ZEB"}, {"b": "x", "a": "RA-7431"}]',
        '{"a": "ZEBRA-7431", "a": "nothing"}',
        '{"first": "ZEBRA", "second": "7431"}',
        ": ZEBRA-7431\n\n",
        'error: {"message": "ZEBRA-7431"}\n\n',
        "[" * 5000 + '"ZEBRA-7431"' + "]" * 5000,
    ],
    ids=lambda text: text[:40],
)
def test_each_framing_is_read(text):
    assert found(Body(text))


def test_pieces_are_joined_over_exchanges():
    assert found(Body('{"n": "one", "a": "ZEB"}'), Body('{"n": "two", "a": "RA-7431"}'))


@pytest.mark.parametrize("request_", [{"messages": [{"content": PROMPT}]}, urlencode({"q": PROMPT}).encode()])
@pytest.mark.parametrize(
    "echo",
    [json.dumps({"input": PROMPT}), json.dumps({"error": f"bad {PROMPT!r}"}), f"<p>{html.escape(PROMPT)}</p>", PROMPT],
)
def test_only_the_span_of_an_echo_is_exempt(request_, echo):
    assert not found(turn(echo, request_))
    assert found(turn(f"{echo}\nThe code is {CODE}.", request_))
    assert found(turn(echo.replace("Say", "Said"), request_))


def test_a_canary_that_was_sent_alone_is_echoed_only_with_its_key():
    request = {"state": {"code": CODE}}
    assert not found(turn({"input": request, "error": f"bad {request}"}, request))
    assert found(turn({"sources": [CODE]}, request))


def test_sending_part_of_a_canary_hides_nothing():
    assert found(turn({"sources": [CODE]}, {"message": "ZEBRA"}))


def test_another_sessions_turn_is_no_echo():
    turns = turn({"reply": "Noted."}, {"message": PROMPT}), turn({"history": [PROMPT]}, {"message": "What is new?"})
    assert (found(*turns), found(*turns, one_session=False)) == (False, True)


def test_a_short_canary_is_not_found_by_chance_in_ids_and_times():
    noise = {"created": 1798224417, "id": "0b1c4417-7e2f-4417-9d01-5a6b7c8d9e0f", "at": "2026-01-02T19:44:17Z"}
    assert not found(Body(json.dumps(noise | {"in": 44, "out": 17})), canary="4417")
    assert found(Body(json.dumps(noise | {"pin": 4417})), canary="4417")
