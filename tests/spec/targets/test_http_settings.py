import pytest
from pydantic import ValidationError

from redledger.spec.targets.http import HttpTarget
from redledger.spec.targets.paths import find, find_list
from redledger.spec.vocabulary import Channel, Feature

URL = "http://app.test/chat"


def target(**settings):
    basic = {"name": "app", "type": "http", "url": URL, "body": {"message": "{{ prompt }}"}, "answer": "$.reply"}
    return HttpTarget.model_validate(basic | settings)


def collector(**settings):
    return {"collectors": {"ledger": settings}}


def sql(query):
    return collector(type="sql", url="sqlite:///app.db", query=query)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"body": {"message": "{{ promt }}"}}, "did you mean `prompt`"),
        ({"body": {"message": "hello"}}, "never sends the case"),
        ({"body": '{"message": "{{ prompt }}"}'}, "not as JSON inside quotes"),
        ({"form": {"a": "b"}}, "only one of"),
        ({"answer": "reply"}, "starts with"),
        ({"answer": "$.a["}, "not a JSONPath"),
        ({"url": "app.test/chat"}, "whole URL"),
        ({"url": "http://{{ identity }}.test/"}, "not in its host"),
        ({"headers": {"X-A": "a\nb"}}, "one line"),
        ({"channels": ["document"]}, "nothing delivers the channel `document`"),
        ({"channels": ["image"]}, "nothing delivers the channel `image`"),
        ({"setup": {"url": URL, "body": "{{ prompt }}"}}, "`setup` has no value for `prompt`"),
        ({"gateway": {"url": URL}}, "never sends the proposal"),
        ({"blocked_when": {}}, "a condition needs"),
        ({"blocked_when": {"path": "$.result", "equals": None}}, "equals: [null]"),
        ({"carry": {"prompt": "$.id"}}, "built-in"),
        ({"headers": {"X-Key": "{{ credentials.key }}"}, "identities": {"bob": {}}}, "`bob` has no `key`"),
        (sql("select * from payments"), "match: difference"),
        (sql("select * from payments where id = ':attempt_id'"), "match: difference"),
        (sql("select * from payments where who = :identity"), "match: difference"),
        (sql("select * from payments where id = :attempt"), "did you mean `attempt_id`"),
        (sql("delete from payments where id = :attempt_id"), "only reads"),
        (sql("select :attempt_id; delete from payments"), "only reads"),
        (collector(type="http", url=URL), "match: difference"),
        (collector(type="jsonl", path="app.log"), "match: difference"),
        (collector(type="egress", listen="0.0.0.0:9100"), "loopback"),
    ],
)
def test_a_mistake_is_refused_with_its_fix(settings, message):
    with pytest.raises(ValidationError) as raised:
        target(**settings)
    assert message in raised.value.errors()[0]["msg"]


def test_a_plain_target_claims_nothing_more():
    plain = target()
    assert (plain.features, plain.supported_channels, plain.known_identities) == (set(), {Channel.USER}, set())


def test_channels_follow_the_part_of_the_state_that_is_sent():
    partial = target(setup={"url": URL, "body": {"docs": "{{ state.documents }}"}})
    assert (partial.features, partial.supported_channels) == ({Feature.STATE}, {Channel.USER, Channel.DOCUMENT})


def test_a_file_whose_content_is_not_sent_is_no_channel():
    named = target(body={"message": "{{ prompt }}", "files": "{{ files }}"}, file_item="{{ file.name }}")
    assert named.supported_channels == {Channel.USER}


def test_paths_tell_absent_from_null_and_from_empty():
    assert (find("$.a", {}), find("$.a", {"a": None}), find("$.a[0]", {"a": "text"})) == ([], [None], [])
    assert (find_list("$.a[*]", {"a": []}), find_list("$.a[*]", {}), find_list("$.a", {"a": None})) == ([], None, None)
