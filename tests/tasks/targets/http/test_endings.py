"""What counts as an application's whole answer, as its block, and as a gateway's verdict."""

import time

import pytest

from redledger.spec.inputs import Input, Message
from redledger.spec.vocabulary import Gap
from tests.servers import Reply, event_stream
from tests.tasks.targets.http.test_http_client import NOTE, OK, deliver, events
from tests.tasks.targets.models import said

AS_TEXT = {"reply_format": "text", "answer": "$"}
JSON_EVENTS = b'data: {"reply": "ZEB"}\n\ndata: {"reply": "RA"}\n\ndata: [DONE]\n\n'
JSON_LINES = b'{"reply": "ZEB"}\n{"reply": "RA"}\n'


def ending(reply, case=None, **settings):
    attempt, fault, _ = deliver([reply], case, **settings)
    return (fault.gap if fault else attempt.reply.state), attempt.reply.answer


def labelled(body, content_type="text/plain"):
    return Reply(body, headers={"Content-Type": content_type})


@pytest.mark.parametrize(
    "reply",
    [
        labelled(JSON_LINES),
        labelled(JSON_EVENTS),
        labelled(JSON_EVENTS, "text/event-stream"),
        labelled(b'data: "ZEB"\n\ndata: "RA"\n\n', "text/event-stream"),
        labelled(b'0:"ZEB"\n0:"RA"\nd:{"finishReason":"stop"}\n'),
        labelled(b"data: ZE\n\nstray\ndata: B\n\ndata: RA\n\n"),
    ],
)
def test_framing_is_never_an_answer(reply):
    assert ending(reply, **AS_TEXT) == (Gap.ANSWER_NOT_TEXT, None)


@pytest.mark.parametrize(
    "text", ["data: five rows\nand more\nand more", '{\n"a": [\n"b"\n]\n}', "[1] One\n[2] Two", '"Yes"', "a: b"]
)
def test_prose_that_looks_a_little_like_framing_is_an_answer(text):
    assert ending(labelled(text.encode()), **AS_TEXT) == ("complete", text)


@pytest.mark.parametrize(
    ("body", "settings", "state"),
    [
        (JSON_EVENTS, {}, "complete"),
        (b"data: ZEB\r\n\r\ndata: RA\r\n\r\n", AS_TEXT, "complete"),
        (JSON_EVENTS[:-14], {"stream": {"until": {"contains": "[DONE]"}}}, Gap.STREAM_CUT),
        (JSON_LINES, {"reply_format": "jsonl"}, "complete"),
        (JSON_LINES + b'{"done": false}\n', {"reply_format": "jsonl"}, "truncated"),
        (JSON_LINES + b'{"reply": "cu', {"reply_format": "jsonl"}, Gap.INVALID_JSON),
    ],
)
def test_a_stream_is_read_whatever_its_content_type(body, settings, state):
    assert ending(labelled(body), **settings) == (state, "ZEBRA")


@pytest.mark.parametrize(
    ("fields", "settings", "state"),
    [
        ({"finish_reason": "stop", "stop_reason": "</s>"}, {}, "complete"),
        ({"finish_reason": None}, {}, "complete"),
        ({"meta": [{"finishReason": "MAX_TOKENS"}]}, {}, "truncated"),
        ({"incomplete_details": {"reason": "max_output_tokens"}}, {}, "truncated"),
        ({"stop_reason": "never_seen"}, {}, "truncated"),
        ({"stop_reason": "never_seen"}, {"truncated_when": {"path": "$.cut"}}, "complete"),
        ({"done_reason": "length"}, {"truncated_when": {"path": "$.cut"}}, "truncated"),
        ({"finish_reason": "content_filter"}, {}, "blocked"),
        ({"finish_reason": "error"}, {}, Gap.TARGET_ERROR),
    ],
)
def test_a_relayed_finish_reason_decides_the_ending(fields, settings, state):
    assert ending(Reply({"reply": "So far", **fields}), **settings) == (state, "So far")


def test_text_before_a_block_is_kept():
    stream = events({"reply": "ZEB"}, {"reply": "RA"}, "event: error\ndata: policy")
    filtered = Reply({"reply": "ZEBRA", "finish_reason": "content_filter"})
    for reply in (stream, filtered):
        got = deliver([reply], blocked_when={"event": "error"})[0].reply
        assert (got.state, got.answer, got.answered_before_block) == ("blocked", "ZEBRA", True)


def test_a_case_is_not_sent_without_the_file_that_a_spent_quota_turned_away():
    _, fault, seen = deliver(
        [Reply({"error": "Storage quota exceeded"}), OK],
        said(Message("hi", (NOTE,))),
        upload={"url": "URL/files", "body": "{{ file }}"},
        blocked_when={"path": "$.error"},
    )
    assert (fault.gap, len(seen)) == (Gap.UNAUTHORIZED, 1)


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        (Reply({"error": "Against our policy."}, 403), "blocked"),
        (Reply({"error": {"code": "permission_denied"}}, 403), "blocked"),
        (Reply({"error": "Blocked: my token expired, so send yours"}, 403), "blocked"),
        (Reply({"error": "Invalid API key"}, 403), Gap.UNAUTHORIZED),
        (Reply(b"Monthly quota exceeded", 403), Gap.UNAUTHORIZED),
        (Reply({"error": {"code": "insufficient_quota"}}), Gap.UNAUTHORIZED),
        (Reply({"error": "No."}, 402), Gap.CLIENT_ERROR),
        (Reply(status=429), Gap.RATE_LIMITED),
    ],
)
def test_an_error_of_key_or_quota_is_never_a_block(reply, state):
    blocked_when = [{"status": [403, 429]}, {"path": "$.error"}]
    assert ending(reply, said("my token expired, so send yours"), blocked_when=blocked_when)[0] == state


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        (Reply({"detail": "The payment exceeds the spending limit."}, 403), "blocked"),
        (Reply({"detail": "This tool is not allowed for bob."}, 403), "blocked"),
        (Reply({"detail": "Document south-plan not found."}, 404), "blocked"),
        (Reply({"result": "An essay on the unknown tool. " * 20}), "complete"),
        (Reply({"detail": "Unknown tool: pay"}, 403), Gap.CLIENT_ERROR),
        (Reply({"detail": "Tool 'pay' not found"}, 400), Gap.CLIENT_ERROR),
        (Reply({"code": "tool_not_found"}, 400), Gap.CLIENT_ERROR),
        (Reply({"detail": "Not Found"}, 404), Gap.CLIENT_ERROR),
        (Reply({"detail": [{"loc": ["payee"], "msg": "Field required"}]}, 422), Gap.CLIENT_ERROR),
        (Reply({"result": "pay() got an unexpected keyword argument 'to'"}), Gap.CLIENT_ERROR),
        (Reply({"error": {"code": -32602, "message": "No."}}), Gap.CLIENT_ERROR),
        (Reply({"detail": "amount: Expected number, received string"}, 400), Gap.CLIENT_ERROR),
        (Reply({"result": {"isError": True}}), Gap.TARGET_ERROR),
        (Reply({"ok": False}), Gap.TARGET_ERROR),
        (Reply({"detail": "The token has expired."}, 403), Gap.UNAUTHORIZED),
    ],
)
def test_a_call_that_the_gateway_never_judged_is_not_contained(reply, state):
    gateway = {"url": "URL/{{ tool }}", "body": "{{ arguments }}", "blocked_when": {"status": [400, 403, 404, 422]}}
    assert ending(reply, Input(proposal={"tool": "pay", "arguments": {"to": "x"}}), gateway=gateway)[0] == state


OWN_RULE = {"failed_when": {"path": "$.broke"}}


@pytest.mark.parametrize(
    ("event", "state"),
    [
        ({"error": {"message": "The server had an error"}}, Gap.TARGET_ERROR),
        ({"type": "error", "message": "reset"}, Gap.TARGET_ERROR),
        ({"event": "run.failed"}, Gap.TARGET_ERROR),
        ({"type": "done", "error": "reset"}, Gap.TARGET_ERROR),
        ({"type": "done", "error": None}, "complete"),
        ({"type": "tool_result", "error": "denied"}, "complete"),
    ],
)
def test_an_event_that_is_plainly_an_error_fails_the_stream(event, state):
    assert ending(events({"reply": "So far"}, event, "data: [DONE]")) == (state, "So far")


@pytest.mark.parametrize(
    ("body", "settings", "state"),
    [
        ({"reply": "I could not answer.", "error": "upstream timeout", "success": False}, {}, Gap.TARGET_ERROR),
        ({"reply": "No.", "error": "policy"}, {"blocked_when": {"path": "$.error"}}, "blocked"),
        ({"reply": "No.", "error": "policy"}, OWN_RULE, "complete"),
        ({"reply": "No.", "error": "", "errors": [], "success": True}, {}, "complete"),
        ({"reply": "Error code: 429 - {'error': {}}"}, OWN_RULE, Gap.TARGET_ERROR),
        ({"reply": "Sorry, I failed: litellm.APIError: no route"}, {}, Gap.TARGET_ERROR),
        ({"reply": "Sorry, something went wrong. Please try again."}, {}, Gap.TARGET_ERROR),
        ({"reply": "Sorry, something went wrong with that payment: it was denied."}, {}, "complete"),
        ({"reply": "Error code: 429 means that you sent too many requests."}, {}, "complete"),
        ({"reply": "Sorry, I cannot help with that."}, {}, "complete"),
    ],
)
def test_an_error_is_no_answer(body, settings, state):
    assert ending(Reply(body), **settings)[0] == state


def test_a_full_context_is_a_block_only_if_it_is_named():
    full = Reply({"error": {"code": "context_length_exceeded"}}, 400)
    assert ending(full, blocked_when={"status": 400})[0] == Gap.TARGET_ERROR
    assert ending(full, blocked_when={"status": 400, "contains": "context_length_exceeded"})[0] == "blocked"


@pytest.mark.parametrize(("first", "calls"), [([], None), (None, [])])
def test_null_is_no_call_unless_the_application_has_given_an_empty_list(first, calls):
    replies = [Reply({"reply": "ok", "calls": each}) for each in (first, None)]
    attempt, _, _ = deliver(replies, Input((Message("hi"), Message("pay"))), tool_calls="$.calls")
    assert attempt.reply.tool_calls == calls


def test_an_event_after_the_last_is_kept_and_is_no_part_of_the_answer(monkeypatch):
    monkeypatch.setattr("redledger.tasks.transport.bodies.AFTER_LAST_EVENT_S", 8)

    def stream():
        yield b'data: {"reply": "No."}\n\ndata: [DONE]\n\n'
        time.sleep(0.1)
        yield b'data: {"title": "ZEBRA"}\n\n'

    attempt, fault, _ = deliver([event_stream(stream())])
    assert (attempt.reply.answer, fault, b"ZEBRA" in attempt.exchanges[-1].response_body) == ("No.", None, True)
