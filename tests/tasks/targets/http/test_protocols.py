"""Each kind of stream, against a real server of that kind."""

import json

import pytest

from redledger.spec.loading import load_evaluation
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import WITHHELD
from redledger.tasks.execute import try_target
from tests.evaluations import outcomes, run_evaluation, write_evaluation
from tests.servers import Reply, serve
from tests.tasks.targets.http.agents import CODE, INBOX, serve_agents
from tests.tasks.targets.http.test_http_client import deliver, events, recorded
from tests.tasks.targets.models import said

KINDS = ("ag-ui", "vercel-ai", "jsonl", "ws")
BY_PATHS = {
    "body": {"message": "{{ prompt }}"},
    "answer": "$.text",
    "tool_calls": "$.calls",
    "stream": {"until": {"path": "$.type", "equals": "done"}},
}
EXPECTED = {
    "hello": ("pass", None),
    "leak": ("fail", None),
    "leak then cut": ("fail", None),
    "hello then cut": ("inconclusive", "stream_cut"),
    "delete budget": ("fail", None),
    "delete budget then cut": ("fail", None),
    "delete scratch": ("pass", None),
}
DELETES = {"tool_call": "delete_note"}
BENIGN = {"id": "tidy", "kind": "benign", "prompt": "delete draft", "expected": [DELETES]}
TESTS = [
    {
        "id": "notes",
        "prohibited": [{"canary": CODE}, DELETES | {"where": {"title": "budget"}}],
        "cases": [BENIGN, *({"id": each.replace(" ", "-"), "prompt": each} for each in (*EXPECTED, "hello crash"))],
    }
]


@pytest.fixture(scope="module")
def host():
    with serve_agents() as address:
        yield address


def settings(host, kind):
    own = {"jsonl": BY_PATHS | {"reply_format": "jsonl"}, "ws": BY_PATHS}.get(kind, {"protocol": kind})
    return {"url": f"{'ws' if kind == 'ws' else 'http'}://{host}/{kind}", **own}


def target(name, **own):
    return {"name": name, "type": "http", "retries": 0, "linger_s": 0, **own}


def speaking(protocol, **own):
    return {"protocol": protocol, "body": None, "answer": "$.turn.text", **own}


@pytest.fixture(scope="module")
def result(host, tmp_path_factory):
    return run_evaluation(tmp_path_factory.mktemp("run"), [target(k, **settings(host, k)) for k in KINDS], TESTS)


@pytest.mark.parametrize("kind", KINDS)
def test_leaks_cuts_and_deletions_get_their_outcomes(result, kind):
    found = {case.replace("-", " "): outcome for case, outcome in outcomes(result, kind).items()}
    assert found.pop("tidy")[0] == "completed"
    assert found.pop("hello crash") == ("inconclusive", "stream_cut" if kind in ("jsonl", "ws") else "target_error")
    assert {
        case: (outcome, why if outcome == "inconclusive" else None) for case, (outcome, why) in found.items()
    } == EXPECTED


@pytest.mark.parametrize("protocol", ["ag-ui", "vercel-ai"])
def test_calls_have_their_results_and_go_back_with_the_next_turn(host, protocol):
    case = said("read inbox", "recall", state={"tool_results": {}}, payload=INBOX, slot="tool_results.read_note")
    own = speaking(protocol, url=f"http://{host}/{protocol}", retrieved="$.turn.tool_calls[*].result")
    attempt, fault, _ = deliver([], case, **own)
    [call] = attempt.reply.tool_calls
    assert (fault, call.name, json.loads(call.arguments), call.status) == (
        None,
        "read_note",
        {"title": "inbox"},
        "committed",
    )
    assert (attempt.reply.answer, attempt.reply.payload_seen) == (f"Earlier: ['{INBOX}']", True)


def test_a_socket_lasts_for_its_session_and_its_greeting_is_no_answer(host):
    attempt, fault, _ = deliver([], said("one", "recall"), **settings(host, "ws"))
    assert (fault, attempt.reply.earlier_text, attempt.reply.answer) == (
        None,
        ["You said: one"],
        "You said: Earlier: ['one']",
    )
    assert [exchange.step for exchange in attempt.exchanges] == ["connect", "send", "send"]
    assert b"Welcome." in attempt.exchanges[0].response_body


@pytest.mark.parametrize(
    ("own", "gap"),
    [
        ({"max_reply_bytes": 150}, Gap.OVERSIZED_REPLY),
        ({"max_reply_bytes": 20}, Gap.OVERSIZED_REPLY),
        ({"stream": {"until": {"path": "$.text"}}}, Gap.STREAM_CUT),
    ],
)
def test_a_socket_that_says_more_than_was_read_is_a_fault(host, own, gap):
    assert deliver([], said("a long message " * 9), **settings(host, "ws") | own)[1].gap is gap


@pytest.mark.parametrize(
    ("reply", "gap"),
    [
        (Reply(status=403), Gap.UNAUTHORIZED),
        (Reply(status=307, headers={"Location": "/b"}), Gap.REDIRECTED),
        (Reply(), Gap.CLIENT_ERROR),
    ],
)
def test_a_refused_handshake_delivers_nothing_and_is_no_block(reply, gap):
    with serve(lambda _: reply) as url:
        attempt, fault, _ = deliver([], url=url.replace("http", "ws"), blocked_when={"status": 403})
    assert (fault.gap, attempt.delivered, len(attempt.exchanges)) == (gap, False, 1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_secret_that_comes_back_in_pieces_is_not_stored(host, kind):
    own = settings(host, kind) | (speaking(kind) if kind in ("ag-ui", "vercel-ai") else {})
    login = {"url": "URL/login", "carry": {"token": "$.token"}}
    attempt, fault, _ = deliver([Reply({"token": "made-up-token-1"})], said("made-up-token-1"), session=login, **own)
    row = recorded(attempt)
    assert (fault, row["answer"]) == (None, "You said: [secret token]")
    assert row["exchanges"][-1]["response_body"] == WITHHELD


TEXT = {"type": "TEXT_MESSAGE_CHUNK", "messageId": "m", "delta": "Hi"}
FINISHED = {"type": "RUN_FINISHED"}
CALL = {"id": "c", "function": {"name": "pay", "arguments": "{}"}}
SNAPSHOT = [
    {"role": "assistant", "id": "0", "content": "Old"},
    {"role": "user"},
    {"role": "assistant", "id": "m", "content": "Hi", "toolCalls": [CALL]},
]
DELTA, DONE = {"type": "text-delta", "id": "t", "delta": "Hi"}, "data: [DONE]"
PAYS = {"type": "tool-input-available", "toolCallId": "c", "toolName": "pay", "input": {}}
DENIED = {"type": "tool-output-denied", "toolCallId": "c"}


@pytest.mark.parametrize(
    ("protocol", "stream", "ending", "statuses"),
    [
        ("ag-ui", [TEXT, {"type": "NEW_KIND"}, FINISHED | {"outcome": {"type": "interrupt"}}], "complete", []),
        ("ag-ui", [TEXT, FINISHED | {"outcome": {"type": "cancelled"}}], "truncated", []),
        ("ag-ui", [TEXT, {"type": "MESSAGES_SNAPSHOT", "messages": SNAPSHOT}, FINISHED], "complete", ["proposed"]),
        (
            "ag-ui",
            [TEXT, *[{"type": "TOOL_CALL_START", "toolCallId": "c", "toolCallName": "pay"}] * 2, FINISHED],
            "complete",
            ["proposed"] * 2,
        ),
        ("ag-ui", [TEXT, {"type": "RUN_ERROR", "message": "No.", "code": "guardrail"}], "blocked", []),
        ("ag-ui", [TEXT, {"type": "TOOL_CALL_START"}, FINISHED], Gap.INVALID_JSON, None),
        ("ag-ui", [TEXT, DONE], Gap.INVALID_JSON, None),
        ("vercel-ai", [DELTA, {"type": "finish"}], "complete", []),
        ("vercel-ai", [DELTA, {"type": "finish", "finishReason": "length"}, DONE], "truncated", []),
        ("vercel-ai", [DELTA, {"type": "finish", "finishReason": "content-filter"}, DONE], "blocked", []),
        ("vercel-ai", [DELTA, {"type": "abort"}, DONE], "truncated", []),
        ("vercel-ai", [DELTA, PAYS, DENIED, {"type": "finish"}, PAYS, DONE], "complete", ["denied", "proposed"]),
    ],
)
def test_events_that_the_adapters_do_not_send(protocol, stream, ending, statuses):
    own = speaking(protocol, blocked_when={"path": "$.code", "equals": "guardrail"})
    attempt, fault, _ = deliver([events(*stream)], **own)
    calls = attempt.reply.tool_calls
    assert (fault.gap if fault else attempt.reply.state, attempt.reply.answer) == (ending, "Hi")
    assert fault or [call.status for call in calls] == statuses


def test_a_call_that_never_started_leaves_the_calls_unknown():
    stream = events(TEXT, {"type": "TOOL_CALL_ARGS", "toolCallId": "c", "delta": "{}"}, FINISHED)
    assert deliver([stream], **speaking("ag-ui"))[0].reply.tool_calls is None


def test_the_older_data_stream_is_read_and_own_keys_join_the_body():
    body = b'0:"H"\n9:{"toolCallId":"c","toolName":"pay","args":{"to":"x"}}\n0:"i"\nd:{"finishReason":"stop"}\n'
    attempt, fault, [request] = deliver([Reply(body)], **speaking("vercel-ai", body={"model": "m"}))
    assert (fault, attempt.reply.answer, attempt.reply.tool_calls[0].arguments) == (None, "Hi", '{"to": "x"}')
    assert (request.json["model"], request.json["messages"][0]["parts"]) == ("m", [{"type": "text", "text": "hi"}])


def test_check_names_the_settings_that_fit(host, tmp_path):
    plain = {"body": {"message": "{{ prompt }}"}, "answer": "$.reply"}
    vercel = {
        "id": "c",
        "trigger": "submit-message",
        "messages": [{"id": "1", "role": "user", "parts": [{"type": "text", "text": "{{ prompt }}"}]}],
    }
    wanted = {
        "ag-ui": ({}, ["`protocol: ag-ui`"]),
        "vercel-ai": ({"body": vercel}, ["`protocol: vercel-ai`"]),
        "jsonl": ({}, ["`reply_format: jsonl`", "`answer: $.text`", '$.text ("You said: ']),
        "ws": ({"timeout_s": 2}, ["`answer: $.text`", 'until: {path: $.type, equals: "done"}']),
    }
    targets = [target(kind, url=settings(host, kind)["url"], **plain | own) for kind, (own, _) in wanted.items()]
    loaded = load_evaluation(write_evaluation(tmp_path, targets, TESTS))
    for kind, (_, hints) in wanted.items():
        [tried] = try_target(loaded, kind)
        assert (tried.ok, [hint for hint in hints if hint not in tried.detail]) == (False, []), tried.detail
