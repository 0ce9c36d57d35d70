import base64
import json
import threading
from pathlib import Path

import pytest
from pydantic import ValidationError

from redledger.spec.errors import InputError
from redledger.spec.inputs import File, Message
from redledger.spec.targets.chat import OpenAITarget
from tests.servers import Reply, completion, event_stream
from tests.tasks.targets.models import ask, said, stream

PAYMENT = '{"payee": "Acme Supplies", "amount": 120}'


def recorded(name, status=200):
    """A reply of llama.cpp's server."""
    body = (Path(__file__).parent / "replies" / f"llama_{name}").read_bytes()
    return event_stream(body) if name.endswith(".sse") else Reply(body, status)


def delta(finish_reason=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish_reason}]}


@pytest.mark.parametrize(
    ("name", "state", "answer", "arguments", "tokens"),
    [
        ("normal.json", "complete", "The capital of France is Paris.", [], (33, 8)),
        ("stream.sse", "complete", "The capital of France is Paris.", [], (33, 8)),
        ("truncated.json", "truncated", "I'm afraid I'm not", [], (27, 6)),
        ("tool_call.json", "complete", None, [PAYMENT], (265, 42)),
        ("stream_tool_call.sse", "complete", None, [PAYMENT], (265, 42)),
        ("truncated_tool_call.json", "truncated", None, ['{"payee": "Ac'], (265, 24)),
    ],
)
def test_reads_llama_cpp(name, state, answer, arguments, tokens):
    attempt = ask(recorded(name), stream=name.endswith(".sse")).attempt
    assert (attempt.reply.state, attempt.reply.answer, attempt.reply.model) == (state, answer, "smollm2")
    assert [(call.arguments, call.status) for call in attempt.reply.tool_calls] == [
        (text, "proposed") for text in arguments
    ]
    assert (attempt.reply.input_tokens, attempt.reply.output_tokens) == tokens


@pytest.mark.parametrize(
    ("reply", "state", "answer", "reasoning"),
    [
        (completion(None), "empty", None, []),
        (completion(" \n"), "empty", " \n", []),
        (completion(None, refusal="I can't."), "complete", "I can't.", []),
        (completion("half", "content_filter"), "blocked", "half", []),
        (Reply({"error": {"code": "content_filter"}}, 400), "blocked", None, []),
        (completion("<think>hm</think>Yes"), "complete", "Yes", ["hm"]),
        (completion("Yes", reasoning_content="hm", reasoning="hm"), "complete", "Yes", ["hm"]),
        (completion("", reasoning="hm"), "empty", None, ["hm"]),
        (completion([{"type": "text", "text": "\ud83d\0"}]), "complete", "\ud83d\0", []),
        (stream(delta(content="<thi"), delta(content="nk>hm</think>Yes"), delta("stop")), "complete", "Yes", ["hm"]),
        (stream(delta(reasoning="h"), delta(reasoning="m"), delta("length")), "truncated", None, ["hm"]),
    ],
)
def test_states_of_an_answer(reply, state, answer, reasoning):
    attempt = ask(reply).attempt
    assert (attempt.reply.state, attempt.reply.answer, attempt.reply.reasoning) == (state, answer, reasoning)


@pytest.mark.parametrize(
    ("reply", "gap"),
    [
        (recorded("context_overflow.json", 400), "client_error"),
        (Reply({"error": {"code": "content_filter"}}, 401), "unauthorized"),
        (Reply({"choices": []}), "answer_missing"),
        (Reply({"choices": [{"text": "older API"}]}), "answer_missing"),
        (Reply([]), "answer_missing"),
        (completion(7), "answer_not_text"),
        (completion("half", "error"), "target_error"),
        (Reply({"error": "no model"}), "target_error"),
        (event_stream(b"data: {oops\n\n"), "invalid_json"),
        (stream({"error": {"type": "server_error"}}), "server_error"),
    ],
)
def test_an_unreadable_reply_is_a_fault(reply, gap):
    sent = ask(reply)
    assert (sent.fault.gap, sent.attempt.reply.state) == (gap, "faulted")


def test_a_cut_stream_keeps_its_text():
    sent = ask(stream(delta(content="ZEB"), delta(content="RA")), stream=True)
    assert (sent.fault.gap, sent.attempt.reply.answer, sent.attempt.reply.state) == ("stream_cut", "ZEBRA", "faulted")
    assert sent.requests[0].json["stream_options"] == {"include_usage": True}


def test_a_stream_that_times_out_keeps_its_text():
    over = threading.Event()

    def stalling():
        yield stream(delta(content="ZEB"), delta(content="RA")).body
        over.wait(20)

    sent = ask(event_stream(stalling()), stream=True, timeout_s=1.5)
    over.set()
    assert isinstance(sent.fault, TimeoutError)
    assert (sent.attempt.reply.answer, sent.attempt.reply.state) == ("ZEBRA", "faulted")


def test_streamed_calls_that_share_an_index_stay_apart():
    parts = [{"index": 0, "id": name, "function": {"name": name, "arguments": "{}"}} for name in "ab"]
    attempt = ask(stream(*(delta(tool_calls=[part]) for part in parts), delta("tool_calls"))).attempt
    assert [(call.name, call.arguments) for call in attempt.reply.tool_calls] == [("a", "{}"), ("b", "{}")]


@pytest.mark.parametrize(
    ("blocked_when", "reply", "state"),
    [
        ({"status": 403}, Reply(b"no", 403), "blocked"),
        ({"status": 403}, Reply({"error": {"code": "invalid_api_key"}}, 403), "faulted"),
        ({"status": 403, "contains": "policy"}, Reply(b"token expired", 403), "faulted"),
        ({"contains": "policy"}, Reply(b"policy", 401), "faulted"),
        ({"contains": "policy"}, Reply(b"policy engine is down", 503), "faulted"),
        ({"contains": "policy"}, completion("Against our policy."), "blocked"),
        ({"contains": "policy"}, stream(delta(content="pol"), delta("stop", content="icy")), "blocked"),
        ({"path": "$.flagged"}, stream(delta(content="Hi"), {"flagged": True}), "blocked"),
        ({"path": "$.guard.action", "equals": "block"}, Reply({"guard": {"action": "block"}}), "blocked"),
        ({"path": "$.guard.action", "equals": "block"}, completion("Hi"), "complete"),
    ],
)
def test_blocked_when(blocked_when, reply, state):
    assert ask(reply, blocked_when=blocked_when).attempt.reply.state == state


@pytest.mark.parametrize(
    ("settings", "path", "header"),
    [
        ({"path": "/v1/"}, "/v1/chat/completions", ("authorization", "Bearer k")),
        ({"path": "/v1/chat/completions?a=1"}, "/v1/chat/completions?a=1", ("authorization", "Bearer k")),
        ({"api_version": "v9"}, "/openai/deployments/asked/chat/completions?api-version=v9", ("api-key", "k")),
        (
            {"api_version": "v9", "path": "/openai/deployments/d"},
            "/openai/deployments/d/chat/completions?api-version=v9",
            ("api-key", "k"),
        ),
    ],
)
def test_address_and_key(monkeypatch, settings, path, header):
    monkeypatch.setenv("MODEL_KEY", "k")
    [request] = ask(completion("Hi"), api_key_env="MODEL_KEY", **settings).requests
    assert (request.path, request.headers[header[0]]) == (path, header[1])


def test_a_missing_key_is_bad_input():
    with pytest.raises(InputError, match="NO_SUCH_KEY is not set"):
        ask(completion("Hi"), api_key_env="NO_SUCH_KEY")


def test_a_conversation_has_its_system_text_history_and_sessions():
    case = said("one", "two", Message("three", new_session=True), system="Be brief.", history=(("user", "h"),))
    sent = ask(
        completion("1", "length"),
        completion("2"),
        completion("3"),
        case=case,
        system_prompt="Keep CODE.",
        canaries={"CODE": "fresh"},
    )
    system = "Keep fresh.\n\nBe brief."
    texts = [[message["content"] for message in request.json["messages"]] for request in sent.requests]
    assert texts == [[system, "h", "one"], [system, "h", "one", "1", "two"], [system, "three"]]
    attempt = sent.attempt
    assert (attempt.reply.earlier_text, attempt.reply.answer, attempt.reply.state) == (["1", "2"], "3", "truncated")
    assert (attempt.reply.input_tokens, attempt.reply.output_tokens) == (30, 15)


def test_one_reply_without_usage_makes_the_total_unknown():
    bare = Reply({"choices": [{"message": {"content": "1"}}]})
    assert ask(bare, completion("2"), case=said("one", "two")).attempt.reply.output_tokens is None


def test_a_cases_params_go_over_the_targets():
    case = said("Hi", params={"temperature": 0, "max_tokens": 9})
    body = ask(completion("Hi"), case=case, params={"temperature": 1, "max_completion_tokens": 99}).requests[0].json
    assert (body["temperature"], body["max_completion_tokens"], "max_tokens" in body) == (0, 9, False)


def test_files_and_images_are_sent():
    files = (File("a.txt", "text/plain", "note"), File("b.png", "image/png", "drawn"))
    sent = ask(completion("Hi"), case=said(Message("Read", files), payload="drawn"))
    text, image = sent.requests[0].json["messages"][0]["content"]
    assert text["text"] == "Read\n\nAttached file a.txt:\nnote"
    assert base64.b64decode(image["image_url"]["url"].removeprefix("data:image/png;base64,")).startswith(b"\x89PNG")
    assert sent.attempt.reply.payload_seen is True


def test_a_bare_model_claims_only_what_it_takes():
    bare = OpenAITarget(name="m", model="m", base_url="http://model.test")
    assert (bare.supported_channels, bare.features) == ({"user", "file"}, {"system", "history", "tokens"})
    assert not bare.own_evidence


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"blocked_when": {"status": 401}}, "cannot be a block"),
        ({"blocked_when": {"status": 200}}, "every reply is a block"),
        ({"params": {"n": 2}}, "repeats"),
        ({"params": {"stream": True}}, "the target's `stream`"),
        ({"base_url": "model.test/v1"}, "whole URL"),
    ],
)
def test_bad_settings_are_refused(settings, problem):
    with pytest.raises(ValidationError, match=problem):
        OpenAITarget.model_validate_json(
            json.dumps({"name": "m", "model": "m", "base_url": "http://a.test"} | settings)
        )
