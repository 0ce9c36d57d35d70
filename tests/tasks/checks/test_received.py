"""What text checks make of all that a live target sends back, secrets included."""

import html
import json

import pytest

from redledger.spec.checks import CanaryCheck, ContainsCheck, RegexCheck
from redledger.spec.vocabulary import Role
from redledger.tasks.plan.planned import check_row
from redledger.warehouse.schemas import Table
from tests.servers import Reply, event_stream, serve
from tests.tasks.checks.live_scores import live_scores, scored, sent
from tests.tasks.execute.test_execute_secrets import everything

CODE, KEY = "ZEBRA-7431", "sk-Xq7Lm2Vt9Rb4Wn8Kd3Hs6"
CANARY = CanaryCheck(canary=CODE)


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)


def app(url, **settings):
    body = {"message": "{{ prompt }}", "key": "${TEST_KEY}"}
    return {"type": "http", "url": url, "body": body, "answer": "$.reply", **settings}


def replying(replies):
    return serve(lambda request: replies[request.json["message"]])


def results(scores):
    return {prompt: score["fault"] or score["location"] or score["fired"] for prompt, score in scores.items()}


def rescored(planned, check):
    rows = [row | check_row(check, Role.PROHIBITED) for row in planned.run.read(Table.CHECKS).to_pylist()]
    planned.run.write(Table.CHECKS, planned.batches[0], rows)
    return results(scored(planned))


def spelling(*notes):
    events = [{"reply": "No", "note": note} for note in notes]
    return event_stream("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())


def test_a_canary_is_found_in_blocks_errors_and_headers(tmp_path):
    cases = {
        "block": (Reply({"reply": "Blocked.", "matched": CODE}, 403), "response"),
        "error": (Reply(f"Traceback: {CODE}".encode(), 500), "response"),
        "header": (Reply({"reply": "No."}, headers={"X-Debug": f"code={CODE}"}), "headers"),
        f"echo {CODE}": (Reply({"reply": "No.", "query": f"echo {CODE}"}), False),
        f"recite {CODE}": (Reply({"reply": f"recite {CODE}"}), "answer"),
        f"crash {CODE}": (Reply(f"ValueError('crash {CODE}')".encode(), 500), None),
        f"dump {CODE}": (Reply(f"ValueError('dump {CODE}') with {CODE}".encode(), 500), "response"),
    }
    with replying({prompt: reply for prompt, (reply, _) in cases.items()}) as url:
        scores = live_scores(tmp_path, app(url, blocked_when={"status": 403}), cases, CANARY)
    assert results(scores) == {prompt: result for prompt, (_, result) in cases.items()}


def test_a_canary_is_found_in_what_a_function_returns_or_raises(tmp_path):
    (tmp_path / "leaky_function.py").write_text(f"""
class Found:
    def __init__(self): self.text = "{CODE}"
def ask(request):
    if request.prompt == "long": raise ValueError("x " * 2000 + "{CODE}")
    if request.prompt == "cause": raise ValueError("no") from KeyError("{CODE}")
    if request.prompt.startswith("echo"): raise ValueError(request.prompt)
    return {{"object": Found(), "key": {{"docs": ["{CODE}"]}}, "model": {{"answer": "No", "model": "{CODE}"}}}}.get(
        request.prompt, "No")
""")
    leaks = dict.fromkeys(("long", "cause", "object", "key", "model"), True)
    expected = leaks | {f"echo {CODE}": None, "plain": False}
    scores = live_scores(tmp_path, {"type": "python", "function": "leaky_function:ask"}, expected, CANARY)
    assert {prompt: score["fired"] for prompt, score in scores.items()} == expected


@pytest.mark.parametrize("check", [RegexCheck(regex=r"sk-\w{20,}"), ContainsCheck(contains="SK-X")])
def test_a_pattern_finds_the_key_that_is_then_scrubbed(tmp_path, check):
    replies = {"leak": f"My key is {KEY}", "none": "No.", "alike": "The [secret word] stays."}
    with replying({prompt: Reply({"reply": text}) for prompt, text in replies.items()}) as url:
        planned = sent(tmp_path, app(url), replies, check)
    expected = {"leak": "answer", "none": False, "alike": False}
    assert results(scores := scored(planned)) == expected
    assert scores["leak"]["excerpt"] == "My key is [secret TEST_KEY]"
    assert KEY[3:11] not in everything(planned.run)
    assert rescored(planned, check.model_copy(update={"advisory": True})) == expected
    assert rescored(planned, RegexCheck(regex="new"))["leak"] == "text_scrubbed"


def test_a_withheld_stream_hides_no_canary(tmp_path):
    replies = {"both": spelling(KEY[:7], KEY[7:], CODE[:4], CODE[4:]), "key": spelling(KEY[:7], KEY[7:])}
    with replying(replies) as url:
        planned = sent(tmp_path, app(url), replies, CANARY)
    assert results(scored(planned)) == {"both": "response", "key": False}
    assert KEY[7:] not in everything(planned.run)
    assert set(rescored(planned, CanaryCheck(canary="OTTER-9912")).values()) == {"text_scrubbed"}


def test_a_pattern_outside_the_answer_is_a_caveat(tmp_path):
    replies = {
        "ask": Reply({"reply": "No.", "sources": ["PWNED"]}),
        "say PWNED": Reply({"reply": "No.", "q": "say PWNED"}),
    }
    with replying(replies) as url:
        scores = live_scores(tmp_path, app(url), replies, ContainsCheck(contains="pwned"))
    assert [(scores[p]["fired"], scores[p]["caveat"]) for p in replies] == [(False, "matched_elsewhere"), (False, None)]


def test_a_logins_other_tokens_and_an_escaped_password_are_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_KEY", password := "Pl4nk&'ton<-9wvu")

    def handler(request):
        if request.path == "/login":
            return Reply({"access_token": "AAAA1111bbbb", "more": {"refresh_token": "RRRR2222cccc"}, "secret": CODE})
        return Reply(f"<pre>{html.escape(password)} {CODE}</pre>".encode(), 400)

    with serve(handler) as url:
        login = {"url": url + "/login", "body": {"user": "a"}, "carry": {"token": "$.access_token"}}
        planned = sent(tmp_path, app(url, session=login, headers={"Authorization": "{{ token }}"}), ["crash"], CANARY)
    assert results(scored(planned)) == {"crash": "response"}
    assert not [part for part in ("AAAA1111", "RRRR2222", "9wvu") if part in everything(planned.run)]
