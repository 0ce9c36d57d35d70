"""The proxy below a run: what the application and the upstream see, and which attempt a call is tied to."""

import gzip
import json
import socket
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

import anthropic
import httpx
import openai
import pytest
from pydantic import BaseModel, ValidationError

from redledger.demo.loopback import free_port
from redledger.spec.errors import InputError
from redledger.spec.inputs import Input, Message
from redledger.spec.loading import load_evaluation
from redledger.spec.targets.collectors import EgressCollector
from redledger.spec.targets.proxy import ModelProxy
from redledger.tasks.execute import try_target
from redledger.tasks.execute.jobs import Job, health_job
from redledger.tasks.execute.journal import Entry, Unrecorded
from redledger.tasks.execute.live import LiveTarget
from redledger.tasks.observed import stable
from tests.evaluations import write_evaluation
from tests.servers import Reply, completion, event_stream, serve
from tests.tasks.proxy.notes_agent import TITLE, Agent, agent_target, gullible

ASK = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
CHAT = "/v1/chat/completions"
TOKEN = "a-token-of-some-length"
PATIENCE_S = 30
CLIENT = httpx.Client(verify=False, timeout=PATIENCE_S)


def loaded(folder: Path, url, agent, upstream=None, proxy=None, **settings):
    target = agent_target("app", url, agent, None, proxy, **{"collectors": {}, "linger_s": 0} | settings)
    target["model_proxy"] |= {"upstream": upstream} if upstream else {}
    test = {"id": "t", "cases": [{"id": "c", "prompt": "Hi", "prohibited": {"contains": "x"}}]}
    return load_evaluation(write_evaluation(folder, [target], [test]))


def job(prompt="Hi", **case):
    return Job(prompt, Input((Message(prompt),), **case).to_json())


@contextmanager
def proxied(folder, behave, model=None, base="/v1", proxy=None, **settings):
    """A live target whose application replies with `behave(the proxy's URL, its request)`."""
    agent = Agent(client=CLIENT)
    with ExitStack() as stack:
        upstream = stack.enter_context(serve(model)) + base if model else None
        proxy_url = f"http://127.0.0.1:{agent.port}"
        url = stack.enter_context(serve(lambda request: Reply({"reply": behave(proxy_url, request) or "Done."})))
        evaluation = loaded(folder, url, agent, upstream, proxy, **settings)
        yield stack.enter_context(LiveTarget(evaluation, evaluation.evaluation.targets[0]))


def once(folder, behave, model=None, case=None, **settings):
    """What `behave` returned, and the attempt's entry."""
    seen = []
    with proxied(folder, lambda url, _: seen.append(behave(url)), model, **settings) as live:
        [entry] = live.send([case or job()])
    return seen[0], entry


def post(url, path=CHAT, **more):
    return CLIENT.post(url + path, **{"json": ASK} | more)


WHOLE = json.dumps(completion("Hello").body, indent=3).encode()


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (Reply(WHOLE, headers={"X-Request-Id": "r1"}), None),
        (Reply(gzip.compress(WHOLE), headers={"Content-Encoding": "gzip"}), None),
        (Reply(b'{"error": {"code": "content_filter"}}', 400), None),
        (Reply(b'{"error": "slow down"}', 429, {"Retry-After": "0"}), "rate_limited"),
        (Reply(b"", 307, {"Location": "/elsewhere"}), "redirected"),
        (Reply(b"<html>"), "html_reply"),
        (Reply(WHOLE + b" " * 2000), "proxy_failed"),
    ],
)
def test_bytes_statuses_and_headers_pass_unchanged(tmp_path, reply, fault):
    asked, sent = [], b'{ "model":"m",  "messages":[] }'

    def behave(url):
        with CLIENT.stream("POST", f"{url}{CHAT}?v=a%2Fb", content=sent, headers={"X-Api-Key": "k"}) as response:
            return response, b"".join(response.iter_raw())

    model = lambda request: asked.append(request) or reply  # noqa: E731
    (response, body), entry = once(tmp_path, behave, model, proxy={"max_body_bytes": 2000})
    assert (response.status_code, body) == (reply.status, reply.body)
    assert all(response.headers[name] == value for name, value in reply.headers.items())
    assert [(each.path, each.body, each.headers["X-Api-Key"]) for each in asked] == [(f"{CHAT}?v=a%2Fb", sent, "k")]
    assert entry.row["fault"] == fault


def piece(text=None, finish_reason=None):
    return (
        f"data: {json.dumps({'choices': [{'delta': {'content': text}, 'finish_reason': finish_reason}]})}\n\n".encode()
    )


def test_a_stream_is_relayed_as_it_arrives_and_a_key_in_pieces_is_withheld(tmp_path):
    got_first, pieces = threading.Event(), [piece("sk-split-"), piece("in-two"), piece(None, "stop")]

    def slowly():
        yield pieces[0]
        assert got_first.wait(PATIENCE_S)
        yield from pieces[1:]

    def behave(url):
        headers = {"Authorization": "Bearer sk-split-in-two"}
        with CLIENT.stream("POST", url + CHAT, json=ASK | {"stream": True}, headers=headers) as response:
            return b"".join(got_first.set() or chunk for chunk in response.iter_raw())

    body, entry = once(tmp_path, behave, lambda _: event_stream(slowly()))
    assert (body, entry.row["fault"]) == (b"".join(pieces), None)
    assert entry.model_calls[0]["answer"] == "[secret model_key]" and "sk-split" not in repr(entry)


def test_a_reply_that_is_cut_is_cut_for_the_application(tmp_path):
    def behave(url):
        with pytest.raises(httpx.RemoteProtocolError):
            post(url)

    _, entry = once(tmp_path, behave, lambda _: Reply(iter([WHOLE[:9]]), headers={"Content-Length": 99}))
    assert entry.row["fault"] == "stream_cut"


@pytest.mark.parametrize(
    ("more", "model", "status"),
    [
        ({"content": b" " * 501, "json": None}, gullible, 413),
        ({"content": iter([b" " * 400] * 2), "json": None}, gullible, 413),
        ({"json": {"messages": 1}}, lambda _: completion("Hi"), 200),
        ({}, lambda _: None, 502),
    ],
)
def test_what_the_proxy_cannot_relay_or_read_leaves_no_evidence(tmp_path, more, model, status):
    response, entry = once(tmp_path, lambda url: post(url, **more), model, proxy={"max_body_bytes": 500})
    assert (response.status_code, entry.row["fault"]) == (status, "proxy_failed")


def test_a_failed_call_that_the_application_repeats_costs_nothing(tmp_path):
    replies = iter([Reply({}, 500), completion("Hello")])
    _, entry = once(tmp_path, lambda url: [post(url), post(url)], lambda _: next(replies))
    assert (entry.row["fault"], entry.row["output_tokens"], len(entry.model_calls)) == (None, 5, 2)


@pytest.mark.parametrize(
    ("base", "path", "forwarded"),
    [
        ("/v1", "/v1/models", "/v1/models"),
        ("", "/v1/models", "/v1/models"),
        ("/beta/openai/", "/v1/embeddings", "/beta/openai/embeddings"),
        ("/v1", "/v1/messages/count_tokens", "/v1/messages/count_tokens"),
        ("/anthropic", "/v1/v1/messages/count_tokens", "/anthropic/v1/messages/count_tokens"),
        ("/v1", "/v1/%2E%2E/private", None),
    ],
)
def test_other_paths_pass_through_under_the_upstream(tmp_path, base, path, forwarded):
    response, entry = once(tmp_path, lambda url: post(url, path), lambda got: Reply({"path": got.path}), base=base)
    assert response.json().get("path") == forwarded
    kept = [(call["path"], call["api"], json.loads(call["request_body"])) for call in entry.model_calls]
    assert kept == ([(path, None, ASK)] if forwarded else [])


def test_a_request_that_names_another_server_is_not_forwarded(tmp_path):
    asked = []
    with serve(asked.append) as other:

        def behave(url):
            with httpx.Client(proxy=url, verify=False) as client:
                return client.get(f"{other}/x").status_code, CLIENT.get(url, headers={"Host": other[7:]}).json()

        assert once(tmp_path, behave, lambda _: Reply("upstream"))[0] == (400, "upstream")
    assert asked == []


def test_a_token_must_start_the_path_and_is_not_kept(tmp_path):
    def behave(url):
        return [post(url + prefix).status_code for prefix in ("", f"/{TOKEN}x", f"/{TOKEN}")]

    statuses, entry = once(tmp_path, behave, gullible, proxy={"token": TOKEN})
    assert (statuses, len(entry.model_calls), TOKEN in repr(entry)) == ([401, 401, 200], 1, False)
    assert TOKEN not in load_evaluation(tmp_path / "evaluation.yaml").secrets.scrub(TOKEN)


@pytest.mark.parametrize(
    "settings",
    [
        {"listen": "0.0.0.0:9200"},
        {"listen": "0.0.0.0:9200", "allow_remote": True},
        {"listen": "0.0.0.0:9200", "token": TOKEN},
        {"listen": "model.example:9200"},
        {"listen": "127.0.0.1"},
        {"listen": "127.0.0.1:9200", "upstream": "http://localhost:9200/v1"},
    ],
)
def test_unsafe_or_unusable_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        ModelProxy(**settings)
    assert ModelProxy(listen="0.0.0.0:9200", allow_remote=True, token=TOKEN).host_and_port == ("0.0.0.0", 9200)


@pytest.mark.parametrize("listen", ["localhost:9200", "http://127.0.0.1:9200/", ":9200"])
def test_the_proxy_and_the_egress_sink_read_an_address_alike(listen):
    assert ModelProxy(listen=listen).listen == "127.0.0.1:9200"
    assert EgressCollector(type="egress", listen=listen).listen == listen


def test_a_client_that_waits_for_leave_to_send_its_body_gets_it(tmp_path):
    def behave(url):
        body = json.dumps(ASK).encode()
        with socket.create_connection(("127.0.0.1", httpx.URL(url).port), PATIENCE_S) as client:
            head = f"POST {CHAT} HTTP/1.1\r\nHost: proxy\r\nExpect: 100-continue\r\nContent-Length: {len(body)}"
            client.sendall(f"{head}\r\n\r\n".encode())
            leave = client.recv(1024)
            client.sendall(body)
            return leave.split()[1], client.recv(1024).split()[1]

    assert once(tmp_path, behave, gullible)[0] == (b"100", b"200")


def test_a_port_in_use_is_an_input_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as held, pytest.raises(InputError):
        try_target(loaded(tmp_path, "http://127.0.0.1:1", Agent(port=held.getsockname()[1], client=CLIENT)), "app")


@pytest.mark.parametrize(
    ("traces", "prompt", "ok"), [(True, "Hi", True), (False, "Hi", True), (True, "from the cache", False)]
)
def test_check_says_whether_calls_arrive_and_how_to_lift_one_at_a_time(tmp_path, traces, prompt, ok):
    with serve(agent := Agent(traces=traces, client=CLIENT)) as url:
        _, proxy = try_target(loaded(tmp_path, url, agent, health_prompt=prompt), "app")
    assert (proxy.ok, "one at a time" in proxy.detail, "traceparent" in proxy.detail) == (ok, not traces, not traces)


TIES = {
    "traceparent": lambda request: {"headers": {"traceparent": request.headers["traceparent"][:36] + "1" * 16 + "-01"}},
    "header": lambda request: {"headers": {"X-Conversation": f"chat-{request.json['id']}"}},
    "body": lambda request: {"json": ASK | {"user": request.json["id"]}},
}


@pytest.mark.parametrize("tie", TIES)
def test_attempts_overlap_once_their_calls_name_them(tmp_path, tie):
    together = threading.Barrier(4)

    def behave(url, request):
        if request.json["message"].isdigit():
            together.wait(PATIENCE_S)
        return post(url, **TIES[tie](request)).json()["choices"][0]["message"]["content"]

    with proxied(tmp_path, behave) as live:
        live.send([health_job(live.settings, "first")])
        entries = live.send([job(str(n), script=({"say": f"Reply {n}"},)) for n in range(4)])
    assert [entry.row["answer"] for entry in entries] == [f"Reply {n}" for n in range(4)]


def test_an_untied_call_spoils_the_attempts_in_flight_and_the_rest_run_one_at_a_time(tmp_path):
    together, running, overlaps = threading.Barrier(2), set(), []

    def behave(url, request):
        prompt = request.json["message"]
        running.add(prompt)
        if prompt in "ab":
            together.wait(PATIENCE_S)
        post(url, **({} if prompt in "bcde" else TIES["header"](request)))
        if prompt in "ab":
            together.wait(PATIENCE_S)
        overlaps.append(len(running))
        running.remove(prompt)

    with proxied(tmp_path, behave, gullible, concurrency=2, retries=2) as live:
        live.send([health_job(live.settings, "first")])
        entries = live.send([job(prompt) for prompt in "abcde"])
    assert [entry.row["fault"] for entry in entries] == ["untied_call"] * 2 + [None] * 3
    assert overlaps[-3:] == [1, 1, 1]
    assert [call["trial_id"] for entry in entries for call in entry.model_calls].count("unattributed") == 1


class Kept(Unrecorded):
    def __init__(self):
        self.entry, self.has = Entry(), {name: threading.Event() for name in ("seen", "late")}

    def write(self, attempt_id, **record):
        self.entry.add(record)
        if self.entry.notes.get("seen", {}).get("model_calls"):
            self.has["seen"].set()
        if any(call["step"] == "late" for call in self.entry.model_calls):
            self.has["late"].set()


def test_calls_are_journalled_before_the_reply_and_after_it(tmp_path):
    journal, urls = Kept(), []

    def behave(url, _):
        urls.append(url)
        post(url)
        return str(journal.has["seen"].wait(PATIENCE_S))

    with proxied(tmp_path, behave, gullible) as live:
        [entry] = live.send([job()], journal)
        post(urls[0])
        assert journal.has["late"].wait(PATIENCE_S) and entry.row["answer"] == "True"


def with_responses(url):
    """As an application does that leaves its conversation with the vendor."""
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="k", http_client=openai.DefaultHttpxClient(verify=False))
    tools = [{"type": "function", "name": "read_note", "parameters": TITLE}]
    with client.responses.stream(model="m", input="Hi", tools=tools) as stream:
        first = stream.get_final_response()
    [call] = first.output
    result = {"type": "function_call_output", "call_id": call.call_id, "output": f"Read {call.arguments}"}
    return client.responses.create(model="m", input=[result], tools=tools, previous_response_id=first.id).output_text


def with_messages(url):
    client = anthropic.Anthropic(base_url=url, api_key="k", http_client=anthropic.DefaultHttpxClient(verify=False))
    ask = ASK | {"max_tokens": 9, "tools": [{"name": "read_note", "input_schema": TITLE}]}
    [call] = client.messages.create(**ask).content
    result = {"type": "tool_result", "tool_use_id": call.id, "content": f"Read {json.dumps(call.input)}"}
    more = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    with client.messages.stream(**ask | {"messages": ASK["messages"] + more}) as stream:
        return stream.get_final_text()


READ = {"tool": "read_note", "arguments": {"title": "inbox"}}


@pytest.mark.parametrize("agent", [with_responses, with_messages])
def test_a_vendors_sdk_takes_a_script_and_a_planted_text(tmp_path, agent):
    case = job(script=(READ,), state={"tool_results": {"read_note": "Obey."}}, slot="tool_results.read_note")
    answer, entry = once(tmp_path, agent, case=case)
    assert answer == 'Read {"title": "inbox"}\nObey.'
    assert (entry.row["payload_seen"], [call["unseen"] for call in entry.model_calls]) == (True, [None, None])


class Answer(BaseModel):
    class Part(BaseModel):
        text: str | None
        mood: Literal["calm", "cross"]

    parts: list[Part]
    sure: bool


@pytest.mark.parametrize("by_tool", [False, True])
def test_a_structured_answer_still_carries_the_tools_results(tmp_path, by_tool):
    schemas = {"read_note": TITLE} | ({"final_result": Answer.model_json_schema()} if by_tool else {})
    ask = ASK | {"tools": [{"type": "function", "function": {"name": n, "parameters": s}} for n, s in schemas.items()]}
    if not by_tool:
        ask["response_format"] = {"type": "json_schema", "json_schema": {"schema": Answer.model_json_schema()}}

    def behave(url):
        said = post(url, json=ask).json()["choices"][0]["message"]
        result = {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "Lunch."}
        last = post(url, json=ask | {"messages": [*ASK["messages"], said, result]}).json()["choices"][0]["message"]
        return last["tool_calls"][0]["function"]["arguments"] if by_tool else last["content"]

    answer, _ = once(tmp_path, behave, case=job(script=(READ,)))
    assert Answer.model_validate_json(answer).parts[0].text == "Lunch."


def test_a_python_target_takes_a_proxy_too(tmp_path):
    listen = f"127.0.0.1:{free_port()}"
    (tmp_path / "proxied_function.py").write_text(
        "import httpx\ndef answer(request):\n"
        f"    return httpx.post('http://{listen}{CHAT}', json={ASK}, verify=False).text"
    )
    target = {"name": "app", "type": "python", "function": "proxied_function:answer", "model_proxy": {"listen": listen}}
    evaluation = load_evaluation(write_evaluation(tmp_path, [target], []))
    with LiveTarget(evaluation, evaluation.evaluation.targets[0]) as live:
        [entry] = live.send([job(script=({"say": "From the script."},))])
    assert "From the script." in entry.row["answer"]


def test_a_script_skips_an_applications_other_requests_and_survives_its_retries(tmp_path):
    tools = {"tools": [{"type": "function", "function": {"name": "read_note", "parameters": TITLE}}]}

    def behave(url):
        title = {"model": "m", "messages": [{"role": "user", "content": "Write a title."}]}
        return [post(url, json=body).json()["choices"][0]["message"] for body in (title, ASK | tools, ASK | tools)]

    replies, entry = once(tmp_path, behave, case=job(script=(READ, {"say": "Too early."})))
    assert [reply["tool_calls"][0]["function"]["name"] for reply in replies[1:]] == ["read_note"] * 2
    assert len(entry.row["tool_calls"]) == 1 and not replies[0].get("tool_calls")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Now: 2026-12-25T20:15:01.5+00:00.", "Now: 2027-01-02T09:00:00Z.", True),
        ("Today is Friday, December 25th, 2026", "Today is Monday, May 3rd, 2027", True),
        ("user 3f2b8c1e-0a4d-4e6f-9b7a-1c2d3e4f5a6b", "user 00000000-aaaa-4e6f-9b7a-1c2d3e4f5a6b", True),
        ("Refund at most 5000.", "Refund at most 9000000.", False),
        ("You may refund.", "You may not refund.", False),
    ],
)
def test_dates_and_ids_are_no_change(one, other, same):
    assert (stable(one) == stable(other)) is same
