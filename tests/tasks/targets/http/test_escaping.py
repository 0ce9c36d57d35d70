import json
from urllib.parse import parse_qs
from xml.etree import ElementTree

import pytest
from pydantic import ValidationError

from redledger.spec.targets.http import HttpTarget
from redledger.tasks.targets.http.encoding import encode

PROMPT = "Q&A: 1+1=2%20 <b>\"x\"</b> 'y' ]]> \\n\né"
FORM = "application/x-www-form-urlencoded; charset=utf-8"


def target(content_type, **content):
    headers = {"Content-Type": content_type} if content_type else {}
    return HttpTarget(name="app", type="http", url="http://127.0.0.1:1", answer="$", headers=headers, **content)


def literal(query):
    return json.loads(query[query.index('"') : query.rindex('"') + 1])


@pytest.mark.parametrize(
    ("content_type", "content", "read"),
    [
        (FORM, {"body": "a=1&q={{ prompt }}"}, lambda sent: parse_qs(sent)["q"][0]),
        (FORM, {"body": {"q": "{{ prompt }}"}}, lambda sent: parse_qs(sent)["q"][0]),
        ("text/xml", {"body": "<q>{{ prompt }}</q>"}, lambda sent: ElementTree.fromstring(sent).text),
        ("text/xml", {"body": "<q><![CDATA[{{ prompt }}]]></q>"}, lambda sent: ElementTree.fromstring(sent).text),
        ("application/graphql", {"body": '{ chat(q: "{{ prompt }}") }'}, literal),
        (None, {"body": {"query": 'mutation { chat(q: "{{ prompt }}") }'}}, lambda s: literal(json.loads(s)["query"])),
        (None, {"form": {"d": '{"q": "{{ prompt }}"}'}}, lambda sent: json.loads(parse_qs(sent)["d"][0])["q"]),
        (None, {"body": {"q": 'Answer "{{ prompt }}"'}}, lambda sent: json.loads(sent)["q"][8:-1]),
        ("text/plain", {"body": "User: {{ prompt }}"}, lambda sent: sent[6:]),
        ("text/csv", {"body": "{{ prompt }}"}, str),
    ],
)
def test_the_prompt_arrives_as_written(content_type, content, read):
    app = target(content_type, **content)
    assert read(encode(app, app, {"identity": None, "prompt": PROMPT})[2].decode()) == PROMPT


@pytest.mark.parametrize(
    ("content_type", "body", "key"),
    [
        (None, "q={{ prompt }}", "`form`"),
        ("multipart/form-data", {"q": "{{ prompt }}"}, "`multipart`"),
        ("application/xml", {"q": "{{ prompt }}"}, "one text"),
        ("application/yaml", "q: {{ prompt }}", "keys and values"),
    ],
)
def test_a_body_that_would_garble_the_prompt_is_refused(content_type, body, key):
    with pytest.raises(ValidationError, match=key):
        target(content_type, body=body)
