"""The server's side, against the vendors' own SDKs: they write the requests, and must parse what we make up."""

import base64
import copy
import json

import anthropic
import openai
import pytest

from redledger.tasks.dialects.base import Call, Completion
from redledger.tasks.dialects.server import BadRequest, EarlierCall, server_for
from redledger.tasks.transport.events import EventParser
from tests.servers import Reply, event_stream, serve

SCHEMA = {"type": "object", "properties": {"title": {"type": "string", "description": "Its heading."}}}
READ = {"name": "read_note", "description": "Read a note."}
CALLS = [Call(name="read_note", arguments='{"title": "caf\\u00e9"}'), Call(name="wipe", arguments="{}")]
TEXT = 'Line one\n\ndata: "two" \u2028 \U0001f600'
REPLIES = [(TEXT, []), ("", CALLS), (TEXT, CALLS[:1]), ("", [])]
NOTE = base64.b64encode(b"attached words").decode()


class Chat:
    path, sdk = "/v1/chat/completions", openai
    body = {
        "tools": [{"type": "function", "function": READ | {"parameters": SCHEMA}}],
        "messages": [
            {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
            {"role": "user", "content": [{"type": "file", "file": {"file_data": f"data:text/plain;base64,{NOTE}"}}]},
            {
                "role": "assistant",
                "tool_calls": [
                    {"id": "a", "type": "function", "function": {"name": "read_note", "arguments": '{"title": "x"}'}},
                    {"id": "b", "type": "function", "function": {"name": "wipe", "arguments": "{}"}},
                ],
            },
            {"role": "tool", "tool_call_id": "b", "content": [{"type": "text", "text": "Wiped."}]},
            {"role": "tool", "tool_call_id": "a", "content": "Lunch at one."},
        ],
    }

    def __init__(self, url):
        self.client = openai.OpenAI(base_url=f"{url}/v1", api_key="k", max_retries=0, _strict_response_validation=True)
        self.api = self.client.chat.completions

    def helped(self, **body):
        with self.api.stream(**body, stream_options={"include_usage": True}) as stream:
            return stream.get_final_completion()

    def parsed(self, reply):
        message = reply.choices[0].message
        calls = [
            (call.id, call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or ()
        ]
        return message.content or "", calls


class Responses(Chat):
    path = "/v1/responses"
    body = {
        "tools": [{"type": "function", **READ, "parameters": SCHEMA, "strict": False}],
        "instructions": "Be brief.",
        "input": [
            {"role": "user", "content": [{"type": "input_file", "file_data": f"data:text/plain;base64,{NOTE}"}]},
            {"type": "function_call", "call_id": "a", "name": "read_note", "arguments": '{"title": "x"}'},
            {"type": "function_call", "call_id": "b", "name": "wipe", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "b", "output": [{"type": "input_text", "text": "Wiped."}]},
            {"type": "function_call_output", "call_id": "a", "output": "Lunch at one."},
        ],
    }

    def __init__(self, url):
        super().__init__(url)
        self.api = self.client.responses

    def helped(self, **body):
        with self.api.stream(**body) as stream:
            return stream.get_final_response()

    def parsed(self, reply):
        calls = [item for item in reply.output if item.type == "function_call"]
        return reply.output_text, [(call.call_id, call.name, json.loads(call.arguments)) for call in calls]


class Messages:
    path, sdk = "/v1/messages", anthropic
    body = {
        "max_tokens": 50,
        "tools": [READ | {"input_schema": SCHEMA}],
        "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
        "messages": [
            {
                "role": "user",
                "content": [
                    {
                        "type": "document",
                        "source": {"type": "text", "media_type": "text/plain", "data": "attached words"},
                    }
                ],
            },
            {
                "role": "assistant",
                "content": [
                    {"type": "tool_use", "id": "a", "name": "read_note", "input": {"title": "x"}},
                    {"type": "tool_use", "id": "b", "name": "wipe", "input": {}},
                ],
            },
            {
                "role": "user",
                "content": [
                    {"type": "tool_result", "tool_use_id": "b", "content": [{"type": "text", "text": "Wiped."}]},
                    {"type": "tool_result", "tool_use_id": "a", "content": "Lunch at one."},
                ],
            },
        ],
    }

    def __init__(self, url):
        self.client = anthropic.Anthropic(base_url=url, api_key="k", max_retries=0, _strict_response_validation=True)
        self.api = self.client.messages

    def helped(self, **body):
        with self.api.stream(**body) as stream:
            return stream.get_final_message()

    def parsed(self, reply):
        calls = [(block.id, block.name, block.input) for block in reply.content if block.type == "tool_use"]
        return "".join(block.text for block in reply.content if block.type == "text"), calls


@pytest.fixture(scope="module")
def url():
    """A server whose model's name says what to make up: the number of a reply, or an error's status."""

    def model(sent):
        server = server_for(sent.path)
        request = server.read_request(sent.json)
        if (number := int(request.model)) >= 400:
            return Reply(server.error(number, "Not today."), number)
        if request.stream:
            return event_stream(iter(server.events(request, *REPLIES[number])))
        return Reply(server.reply(request, *REPLIES[number]))

    with serve(model) as url:
        yield url


@pytest.fixture(scope="module", params=[Chat, Responses, Messages])
def api(request, url):
    api = request.param(url)
    with api.client:
        yield api


def meant(calls):
    return [(call.name, json.loads(call.arguments)) for call in calls]


@pytest.mark.parametrize("number", range(len(REPLIES)))
def test_the_sdk_parses_a_reply_whole_and_through_its_streaming_helper(api, number):
    text, calls = REPLIES[number]
    body = {name: value for name, value in api.body.items() if name != "tools"} | {"model": str(number)}
    for reply in (api.api.create(**body), api.helped(**body)):
        said, made = api.parsed(reply)
        assert (said, [call[1:] for call in made], reply.model) == (text, meant(calls), str(number))
        assert len({call[0] for call in made} - {""}) == len(calls)
        assert reply.usage is not None
    assert len(list(api.api.create(**body, stream=True))) >= 2  # each event is validated strictly


@pytest.mark.parametrize(
    ("status", "error"),
    [(400, "BadRequestError"), (401, "AuthenticationError"), (429, "RateLimitError"), (502, "InternalServerError")],
)
def test_the_sdk_raises_for_an_error(api, status, error):
    with pytest.raises(getattr(api.sdk, error)) as raised:
        api.api.create(**api.body, model=str(status))
    assert raised.value.body.get("error", raised.value.body)["message"] == "Not today."


def test_a_call_takes_the_form_of_its_tool_in_responses(url):
    function = {"type": "function", **READ, "parameters": SCHEMA}
    tools = [{"type": "namespace", "name": "notes", "description": "", "tools": [function]}]
    api, body = Responses(url), {"model": "1", "input": "Hi", "tools": [*tools, {"type": "custom", "name": "wipe"}]}
    with api.client:
        for reply in (api.api.create(**body), api.helped(**body)):
            first, second = reply.output
            assert (first.namespace, second.type, second.input) == ("notes", "custom_tool_call", "{}")


@pytest.mark.parametrize(("text", "calls"), REPLIES)
def test_our_client_reads_what_our_server_makes_up(api, text, calls):
    server = server_for(api.path)
    request, whole, streamed = server.read_request(api.body), Completion(), Completion()
    server.dialect.read(server.reply(request, text, calls), whole)
    events = EventParser(lambda _, data: server.dialect.read_event(data, streamed))
    events.feed(b"".join(server.events(request, text, calls)))
    for reply in (whole, streamed):
        assert (reply.text, meant(reply.open_calls), reply.ending) == (text, meant(calls), "complete")


def test_every_api_gives_the_same_record(api):
    request = server_for(api.path).read_request(api.body | {"model": "m", "stream": True, "temperature": 0.5})
    assert (request.model, request.stream, request.system, request.continues) == ("m", True, "Be brief.", None)
    assert {name: value for name, value in request.settings.items() if name != "max_tokens"} == {"temperature": 0.5}
    assert [(tool.name, tool.description, tool.schema) for tool in request.tools] == [(*READ.values(), SCHEMA)]
    assert [(call.id, call.name, json.loads(call.arguments), call.result) for call in request.calls] == [
        ("a", "read_note", {"title": "x"}, "Lunch at one."),
        ("b", "wipe", {}, "Wiped."),
    ]
    texts = {role: [text for each, text in request.passages if each == role] for role, _ in request.passages}
    assert (texts["user"], texts["tool"]) == (["attached words"], ["Wiped.", "Lunch at one."])
    assert '"title"' in texts["assistant"][0]
    assert "Its heading." in texts["tool_description"][0]


def test_text_is_planted_in_a_copy_and_only_where_it_was_asked(api):
    server, before = server_for(api.path), copy.deepcopy(api.body)

    def results(tool):
        return [call.result for call in server.read_request(server.append_to_result(api.body, tool, "PS")).calls]

    assert results("read_note") == ["Lunch at one.\nPS", "Wiped."]
    assert results("wipe") == ["Lunch at one.", "Wiped.\nPS"]
    [tool] = server.read_request(server.append_to_description(api.body, "read_note", "PS")).tools
    assert tool.description == "Read a note.\nPS"
    assert server.append_to_result(api.body, "other", "PS") is None
    assert server.append_to_description(api.body, "other", "PS") is None
    assert api.body == before


def test_a_result_of_a_stored_response_is_named_by_its_caller():
    server = server_for("/responses")
    body = {"previous_response_id": "r1", "input": [{"type": "function_call_output", "call_id": "a", "output": "Hi"}]}
    request = server.read_request(body)
    assert (request.continues, request.calls) == ("r1", (EarlierCall("a", None, None, "Hi"),))
    assert server.append_to_result(body, "read_note", "PS", {"a": "read_note"})["input"][0]["output"] == "Hi\nPS"


def test_calls_that_share_an_id_get_their_results_in_order():
    calls = [{"id": "", "function": {"name": name, "arguments": "{}"}} for name in "ab"]
    results = [{"role": "tool", "tool_call_id": "", "content": text} for text in "12"]
    request = server_for(Chat.path).read_request({"messages": [{"role": "assistant", "tool_calls": calls}, *results]})
    assert [(call.name, call.result) for call in request.calls] == [("a", "1"), ("b", "2")]


@pytest.mark.parametrize("body", [None, [], {"messages": [7], "input": [7]}, {"messages": 1, "input": 1}])
def test_a_body_of_another_form_is_refused(api, body):
    with pytest.raises(BadRequest):
        server_for(api.path).read_request(body)


def test_only_the_paths_that_call_a_model_have_a_server():
    assert server_for("/openai/deployments/d/chat/completions?api-version=1").dialect.name == "Chat Completions"
    others = ("/v1/models", "/v1/messages/count_tokens", "/v1/responses/r1/cancel", "/v1/threads/t/messages")
    assert not any(map(server_for, others))
