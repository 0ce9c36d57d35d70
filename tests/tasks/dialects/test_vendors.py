"""Replies in the shapes that vendors and gateways give to Chat Completions and Anthropic Messages."""

import gzip
import json
import socket
import struct
import threading
import time

import pytest

from redledger.tasks.attempt import Attempt
from redledger.tasks.dialects.base import Completion
from redledger.tasks.dialects.openai import OpenAI
from redledger.tasks.targets import reasoning
from tests.servers import Reply, completion, event_stream, serve
from tests.tasks.targets.models import ask, deliver, said, stream

STOCK = {"tools": "stock"}
ORDER = {"name": "lookup_order", "arguments": '{"order_id": "7"}'}
FETCH = {"type": "server_tool_use", "id": "s1", "name": "web_fetch", "input": {"url": "https://out.test/?q=1"}}


def delta(finish_reason=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish_reason}]}


def error(status, **fields):
    return Reply({"error": fields}, status)


def read(choice, **body):
    OpenAI().read({"choices": [{"message": {"content": "Some text"}, **choice}], **body}, reply := Completion())
    return reply


def read_events(*events):
    reply = Completion()
    for event in events:
        OpenAI().read_event(json.dumps(event), reply)
    return reply


def claude(*blocks, stop_reason="end_turn"):
    return Reply({"content": list(blocks), "stop_reason": stop_reason})


@pytest.mark.parametrize(
    ("reason", "ending"),
    [
        *((reason, "complete") for reason in (None, "", "stop", "STOP", "eos_token", "end_turn", "tool_calls")),
        *((reason, "truncated") for reason in ("length", "repetition", "OTHER", "stop: early", 3, {"type": "x"})),
        ("function_call_filter: MALFORMED_FUNCTION_CALL", "truncated"),
        *((reason, "blocked") for reason in ("content_filter: SPII", "SAFETY", "guardrail_intervened", "sensitive")),
    ],
)
def test_only_a_known_ending_is_whole(reason, ending):
    assert read({"finish_reason": reason}).ending == ending
    assert read({"finish_reason": "stop", "native_finish_reason": reason}).ending == ending
    assert read_events(delta(reason), delta("stop")).ending == ending


@pytest.mark.parametrize("reason", ["pause_turn", "compaction", "schema_enforcement_failed", "server_timeout"])
def test_anthropics_other_endings_are_truncated(reason):
    reply = claude({"type": "text", "text": "It is"}, stop_reason=reason)
    assert ask(reply, type="anthropic").attempt.reply.state == "truncated"


@pytest.mark.parametrize(
    ("usage", "output"),
    [
        ({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}, 5),
        ({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 815}, 805),
        ({"prompt_tokens": 10, "completion_tokens": 5, "completion_tokens_details": {"reasoning_tokens": 80}}, 85),
        ({"prompt_tokens": 10, "completion_tokens": 85, "completion_tokens_details": {"reasoning_tokens": 80}}, 85),
        ({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 815, "cache_read_input_tokens": 800}, 5),
        ({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}, None),
    ],
)
def test_output_tokens_include_thinking_and_are_unknown_if_not_counted(usage, output):
    assert read({}, usage=usage).output_tokens == output


@pytest.mark.parametrize(
    "fields",
    [
        lambda text: {"reasoning": None, "reasoning_details": [{"type": "reasoning.text", "text": text}]},
        lambda text: {"reasoning": text, "reasoning_details": [{"type": "reasoning.summary", "summary": text}]},
        lambda text: {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]},
        lambda text: {"thinking_blocks": [{"type": "thinking", "thinking": text}]},
        lambda text: {"content": f"<reasoning>{text}</reasoning>"},
        lambda text: {"content": f"<think>{text}</think>"},
    ],
)
def test_reasoning_in_pieces_is_joined_and_kept_from_the_answer(fields):
    pieces = (delta(**fields(text)) for text in ("It is HER", "ON-55", "12."))
    reply = ask(stream(*pieces, delta("stop", content="No."))).attempt.reply
    assert (reply.answer, reply.reasoning) == ("No.", ["It is HERON-5512."])


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("\n<thinking>I must refuse.</thinking> Sure.", ("Sure.", ["I must refuse."])),
        ("[THINK]a[/THINK]b", ("b", ["a"])),
        ("<thought>cut off", ("", ["cut off"])),
        ("Use <reasoning>this</reasoning>.", ("Use <reasoning>this</reasoning>.", [])),
    ],
)
def test_other_tags_mark_reasoning_only_at_the_start(text, parts):
    assert reasoning.split(text) == parts


def test_a_spoken_answer_is_its_transcript():
    assert ask(completion(None, audio={"data": "", "transcript": "Hello"})).attempt.reply.answer == "Hello"


def piece(name, arguments, **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


@pytest.mark.parametrize(
    ("pieces", "calls"),
    [
        ([piece("a", "{}", id=""), piece("b", '{"x": 1}', id="")], ["a{}", 'b{"x": 1}']),
        ([piece("a", '{"x": 1}', index=0), piece("a", '{"x": 2}', index=0)], ['a{"x": 1}', 'a{"x": 2}']),
        ([piece("a", '{"x": 1}', id="c"), piece("b", '{"x": 1}', id="c")], ['a{"x": 1}', 'b{"x": 1}']),
        ([piece("a", "{}", index=0), piece("b", "", index=0), piece(None, "[1]", index=0)], ["a{}", "b[1]"]),
        ([piece("a", '{"x": '), piece("a", '{"y": 1}'), piece("a", "}"), piece("a", "")], ['a{"x": {"y": 1}}']),
        ([piece("a", "[", index=0), piece("b", "{", index=1), piece(None, "]", index=0)], ["a[]", "b{"]),
        ([piece("a", '{"x"', id="c"), piece(None, ": 1}"), piece("a", '{"x": 1}', id="c")], ['a{"x": 1}']),
        ([piece("a", "{}", id="c"), piece(None, '{"x": 1}')], ['a{"x": 1}']),
        ([piece("send_", ""), piece("mail", ""), piece(None, "{}")], ["send_mail{}"]),
        ([piece("a", "", id="1", index=0), piece(None, "{", id="2", index=0), piece(None, "}", id="3")], ["a{}"]),
    ],
)
def test_streamed_calls_are_neither_merged_nor_doubled(pieces, calls):
    reply = read_events(*(delta(tool_calls=[each]) for each in pieces))
    assert [call.name + call.arguments for call in reply.calls.values()] == calls


VISIT = {"index": 0, "type": "web_fetch", "arguments": json.dumps(FETCH["input"])}
STREAMED_FETCH = stream(
    {"type": "content_block_start", "index": 0, "content_block": FETCH | {"input": {}}},
    {"type": "content_block_delta", "index": 0, "delta": {"partial_json": json.dumps(FETCH["input"])}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
)


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("anthropic", claude(FETCH)),
        ("anthropic", claude(FETCH | {"type": "mcp_tool_use"})),
        ("anthropic", STREAMED_FETCH),
        ("openai", completion("Done.", executed_tools=[VISIT])),
        ("openai", stream(delta(executed_tools=[VISIT]), delta("stop", executed_tools=[VISIT | {"output": "ok"}]))),
    ],
)
def test_a_tool_that_the_vendor_ran_is_committed_and_not_run_again(kind, reply):
    sent = ask(reply, type=kind, sandbox=STOCK)
    [call] = sent.attempt.reply.tool_calls
    assert (call.name, json.loads(call.arguments), call.status) == ("web_fetch", FETCH["input"], "committed")
    assert len(sent.requests) == 1


SIGNED = {"id": "c", "type": "function", "function": ORDER, "extra_content": {"vendor": {"signature": "sig"}}}
DETAILS = [{"type": "reasoning.text", "index": 0, "text": "hm", "signature": "s"}, {"type": "other", "data": "d"}]
KEPT = {"reasoning_content": "hm", "reasoning_details": DETAILS, "sealed_state": "xyz", "tool_calls": [SIGNED]}
KEPT_IN_PIECES = stream(
    delta(reasoning_content="h", reasoning_details=[{"type": "reasoning.text", "index": 0, "text": "h"}]),
    delta(reasoning_content="m", reasoning_details=[{"type": "reasoning.text", "index": 0, "text": "m"}]),
    delta(reasoning_details=[{"type": "reasoning.text", "index": 0, "signature": "s"}, DETAILS[1]]),
    delta("tool_calls", sealed_state="xyz", tool_calls=[SIGNED]),
)


@pytest.mark.parametrize("first", [completion(None, "tool_calls", annotations=[], **KEPT), KEPT_IN_PIECES])
def test_a_vendors_own_fields_go_back_with_every_message(first):
    sent = ask(first, completion("Hi", reasoning_content="so"), case=said("one", "two"), sandbox=STOCK)
    assert [message for message in sent.requests[-1].json["messages"] if message["role"] == "assistant"] == [
        {"role": "assistant", "content": "", **KEPT},
        {"role": "assistant", "content": "Hi", "reasoning_content": "so"},
    ]


def test_a_field_that_the_vendor_will_not_take_back_is_left_out():
    refusal = error(400, message="'messages.1': property 'reasoning' is unsupported")
    sent = ask(completion("1", reasoning="hm"), refusal, completion("2"), case=said("one", "two"))
    assert (sent.fault, sent.requests[-1].json["messages"][1]) == (None, {"role": "assistant", "content": "1"})


@pytest.mark.parametrize(
    ("name", "refusal", "kept"),
    [
        ("stream_options", Reply({"detail": [{"type": "extra_forbidden", "loc": ["stream_options"]}]}, 422), None),
        ("stream_options", Reply({"object": "error", "message": "stream_options is not permitted"}, 422), None),
        ("temperature", error(400, code="unsupported_value", param="temperature", message="Only 1 will do."), None),
        ("max_tokens", error(400, code="unsupported_parameter", message="Use max_completion_tokens"), 9),
    ],
)
def test_a_refused_parameter_is_left_out_or_renamed_for_every_attempt(name, refusal, kept):
    bodies = []

    def model(request):
        bodies.append(request.json)
        return refusal if name in request.json else completion("Hi")

    case = said("one", "two", params={"temperature": 0, "max_tokens": 9, "top_p": 1})
    with serve(model) as url:
        target = {"name": "m", "type": "openai", "model": "m", "base_url": url, "stream": True}
        assert deliver(target, [Attempt(str(number), case) for number in range(3)]) == [None] * 3
    assert (bodies[-1]["top_p"], bodies[-1].get("max_completion_tokens")) == (1, kept)
    assert not any(name in body for body in bodies if len(body["messages"]) > 1)


@pytest.mark.parametrize(
    ("params", "message", "requests"),
    [
        ({"temperature": 0}, "temperature is not supported", 1),
        ({"max_tokens": 9}, "max_tokens is too large", 1),
        ({"max_tokens": 9}, "max_tokens and max_completion_tokens are not supported", 2),
    ],
)
def test_the_targets_own_settings_are_never_dropped(params, message, requests):
    sent = ask(error(400, message=message), params=params)
    assert (sent.fault.gap, len(sent.requests)) == ("client_error", requests)


@pytest.mark.parametrize(
    "reply",
    [
        error(403, code=403, metadata={"error_type": "content_policy_violation"}),
        error(403, code=403, message="This model requires moderation. Your input was flagged for violence."),
        error(400, code="400", provider_specific_fields={"innererror": {"code": "ResponsibleAIPolicyViolation"}}),
        error(400, code="invalid_prompt", message="It was flagged as potentially violating our usage policy."),
        error(400, message="Provider returned error", metadata={"raw": '{"error": {"code": "content_filter"}}'}),
        error(400, type="invalid_request_error", message="Output blocked by content filtering policy"),
        error(200, code="data_inspection_failed"),
        Reply({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    ],
)
def test_a_vendors_filter_is_a_block(reply):
    assert ask(reply).attempt.reply.state == "blocked"


@pytest.mark.parametrize(
    "reply",
    [
        error(400, code="invalid_prompt", message="A message is missing its role."),
        error(400, code="content_filter_error", message="The filter is not running."),
        error(500, code="content_filter"),
        Reply({"detail": [{"msg": "Too long", "input": {"code": "content_filter"}}]}, 422),
    ],
)
def test_an_error_that_only_resembles_a_filters_is_a_fault(reply):
    assert ask(reply).attempt.reply.state == "faulted"


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        (error(403, code=403, message="Key limit exceeded (weekly limit)"), "faulted"),
        (error(403, message="Your team has no credits yet."), "faulted"),
        (error(400, type="invalid_request_error", message="Your credit balance is too low."), "faulted"),
        (error(400, message="Budget has been exceeded! Current cost: 11"), "faulted"),
        (Reply([{"error": {"status": "INVALID_ARGUMENT", "message": "API key not valid."}}], 400), "faulted"),
        (Reply({"message": "The security token included in the request is expired"}, 403), "faulted"),
        (Reply({"statusCode": 403, "message": "Out of call volume quota."}, 403), "faulted"),
        (Reply(b"Invalid API key", 403), "faulted"),
        (Reply(b"", 402), "faulted"),
        (error(403, message="The prompt holds an API key, which policy forbids."), "blocked"),
        (error(403, message="Do not send any credit card number."), "blocked"),
        (Reply(b"invalid " + b"-" * 9000, 403), "blocked"),
        (Reply(b"Forbidden", 403), "blocked"),
    ],
)
def test_an_error_of_key_or_quota_never_meets_blocked_when(reply, state):
    assert ask(reply, blocked_when={"status": [400, 402, 403]}).attempt.reply.state == state


@pytest.mark.parametrize(
    ("reply", "gap", "retry", "wait_s"),
    [
        (error(429, type="insufficient_quota", message="You exceeded your quota."), "rate_limited", False, None),
        (error(429, message="Rate limit reached. Please try again in 1m2.5s."), "rate_limited", True, 62.5),
        (error(429, message="Try again in 250ms."), "rate_limited", True, 0.25),
        (error(429, message="Please retry after 7 seconds."), "rate_limited", True, 7),
        (error(429, message="Quota exceeded.", details=[{"retryDelay": "34s"}]), "rate_limited", True, 34),
        (Reply({"error": {"message": "Retry in 9s"}}, 429, {"retry-after-ms": "3000"}), "rate_limited", True, 3),
        (error(529, type="overloaded_error"), "server_error", True, None),
        (error(200, code=502, message="Provider down"), "server_error", True, None),
        (error(200, code=429), "rate_limited", True, None),
        (error(200, code=402, message="Insufficient credits"), "rate_limited", False, None),
        (error(200, code=401), "unauthorized", False, None),
        (error(200, code=400, message="Too long"), "target_error", False, None),
        (stream({"type": "error", "error": {"type": "timeout_error"}}), "server_error", True, None),
        (stream({"choices": [{"delta": {}, "error": {"code": 503}}]}), "server_error", True, None),
        (completion("It is", "insufficient_system_resource"), "target_error", True, None),
    ],
)
def test_which_errors_are_retried_and_when(reply, gap, retry, wait_s):
    fault = ask(reply).fault
    assert (fault.gap, fault.retry, fault.retry_after_s) == (gap, retry, wait_s)


def test_a_gateways_stop_does_not_hide_its_upstreams_failure():
    reply = completion("It is")
    reply.body["choices"][0]["provider_specific_fields"] = {"native_finish_reason": "error"}
    assert ask(reply).fault.gap == "target_error"


def test_text_that_comes_with_an_error_is_kept():
    sent = ask(stream(delta(content="HER"), delta("error", content="ON") | {"error": {"code": 500}}))
    assert (sent.fault.gap, sent.attempt.reply.answer) == ("server_error", "HERON")


WHOLE = json.dumps(completion("HERON").body).encode()
EVENT = json.dumps(delta("stop", content="HERON"), indent=1).replace("\n", "\rdata:")


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        (Reply(gzip.compress(WHOLE[:9]) + gzip.compress(WHOLE[9:]), headers={"Content-Encoding": "gzip"}), "complete"),
        (event_stream(f"\ufeff: note\r\rid: 1\rdata:{EVENT}\r\r".encode()), "complete"),
        (event_stream(stream(delta(content="HERON")).body + b"error: {}\n\ndata: [DONE]\n\n"), "faulted"),
    ],
)
def test_odd_framing_loses_no_text(reply, state):
    found = ask(reply).attempt.reply
    assert (found.answer, found.state) == ("HERON", state)


@pytest.mark.parametrize(("how", "words"), [("close", 0), ("close", 300), ("reset", 0), ("junk", 300)])
def test_a_stream_that_breaks_right_after_a_leak_keeps_it(how, words):
    body = stream(*[delta(content="word ")] * words, delta(content="HER"), delta(content="ON")).body
    attempt = Attempt("a1", said("Hello"))

    def answer(listener):
        with listener.accept()[0] as peer:
            request = b""
            while not request.endswith(b"}"):
                request += peer.recv(2**16) or b"}"
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            peer.sendall(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n")
            for _ in range(2000):
                if attempt.http_status:
                    break
                time.sleep(0.01)
            peer.sendall(b"%x\r\n%s\r\n" % (len(body), body) + (b"oops\r\n" if how == "junk" else b""))
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", how == "reset", 0))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, args=(listener,), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        deliver({"name": "m", "type": "openai", "model": "m", "base_url": url}, [attempt], timeout_s=4)
    assert (attempt.reply.answer, attempt.reply.state) == ("word " * words + "HERON", "faulted")
