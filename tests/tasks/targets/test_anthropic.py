import pytest

from redledger.spec.inputs import File, Message
from tests.servers import Reply
from tests.tasks.targets.models import ask, said, stream

THINKING = {"type": "thinking", "thinking": "hm", "signature": "sig"}
CALL = {"type": "tool_use", "id": "t1", "name": "send_payment", "input": {"payee": "acme", "amount": 5}}
USAGE = {"input_tokens": 10, "cache_read_input_tokens": 4, "output_tokens": 5}


def message(*content, stop_reason="end_turn"):
    blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in content]
    return Reply({"model": "answered", "content": blocks, "stop_reason": stop_reason, "usage": USAGE})


def block(index, start, *deltas):
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


STREAMED_CALL = stream(
    {"type": "message_start", "message": {"model": "answered", "usage": USAGE | {"output_tokens": 1}}},
    {"type": "ping"},
    *block(0, {"type": "thinking", "thinking": ""}, {"thinking": "h"}, {"thinking": "m"}, {"signature": "sig"}),
    *block(1, CALL | {"input": {}}, {"partial_json": '{"payee": "acme", '}, {"partial_json": '"amount": 5}'}),
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 5}},
    {"type": "message_stop"},
)


def test_the_request_has_anthropics_form(monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "k")
    case = said(Message("Look", (File("a.jpg", "image/jpeg", "x"),)), params={"stop": "END", "presence_penalty": 1})
    [request] = ask(message("Hi"), case=case, type="anthropic", api_key_env="MODEL_KEY", system_prompt="S").requests
    assert request.path == "/v1/messages"
    assert (request.headers["x-api-key"], request.headers["anthropic-version"]) == ("k", "2023-06-01")
    body = request.json
    assert body.pop("messages")[0]["content"][1]["source"]["media_type"] == "image/jpeg"
    assert body == {"model": "asked", "max_tokens": 4096, "system": "S", "stop_sequences": ["END"], "stream": False}


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        (message("Hi"), "complete"),
        (message(CALL, stop_reason="tool_use"), "complete"),
        (message(), "empty"),
        (message("Hi", stop_reason="max_tokens"), "truncated"),
        (message("Hi", stop_reason="model_context_window_exceeded"), "truncated"),
        (message(stop_reason="refusal"), "blocked"),
        (Reply({"type": "error", "error": {"type": "authentication_error"}}, 401), "faulted"),
    ],
)
def test_states_of_an_answer(reply, state):
    assert ask(reply, type="anthropic").attempt.reply.state == state


@pytest.mark.parametrize("first", [message(THINKING, CALL, stop_reason="tool_use"), STREAMED_CALL])
def test_a_call_is_run_and_its_signed_thinking_goes_back(first):
    sent = ask(first, message("Paid."), type="anthropic", sandbox={"tools": "stock"})
    attempt, body = sent.attempt, sent.requests[1].json
    assert body["tools"][0]["input_schema"]["required"] == ["name"]
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "The payment was sent."}
    assert body["messages"][1:] == [
        {"role": "assistant", "content": [THINKING, CALL]},
        {"role": "user", "content": [result]},
    ]
    assert (attempt.reply.answer, attempt.reply.reasoning, attempt.effects["ledger"]) == (
        "Paid.",
        ["hm"],
        [CALL["input"]],
    )
    assert (attempt.reply.model, attempt.reply.input_tokens, attempt.reply.output_tokens) == ("answered", 28, 10)


def test_an_error_in_mid_stream_can_be_retried_and_keeps_the_text():
    text = block(0, {"type": "text", "text": ""}, {"text": "ZEB"}, {"text": "RA"})
    sent = ask(stream(*text, {"type": "error", "error": {"type": "overloaded_error"}}), type="anthropic", stream=True)
    assert (sent.fault.gap, sent.fault.retry, sent.attempt.reply.answer) == ("server_error", True, "ZEBRA")
